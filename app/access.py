"""Which role each route needs, and the logging of what each request did."""

import logging
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

import orjson
from flask import Flask, Response, g, request
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import Rule

from app.sign_in import Guard, lift_token_from_path
from layouts.pulses import CALLBACKS
from layouts.site import SiteInfo
from twin.access.acting import Role, current, require
from twin.access.deeds import Deeds
from twin.twin import Twin

View = TypeVar("View", bound=Callable[..., object])
log = logging.getLogger(__name__)


def needs(role: Role) -> Callable[[View], View]:
    """For a view that differs from the rule: reading needs a viewer, and all else an operator."""

    def mark(view: View) -> View:
        vars(view)["role"] = role
        return view

    return mark


def role_for(server: Flask, rule: Rule, method: str) -> Role:
    # A callback is refused where it would change something: see `changing`.
    reads = method in ("GET", "HEAD", "OPTIONS") or rule.rule == CALLBACKS
    usual = Role.VIEWER if reads else Role.OPERATOR
    return getattr(server.view_functions[rule.endpoint], "role", usual)


def guard(server: Flask, twin: Twin, site: SiteInfo, token: str) -> None:
    from app.api.sources import note_strangers  # here, as every file of routes imports `needs`

    @server.before_request
    def check_role() -> None:
        if (actor := current.get()) and request.url_rule:
            role = role_for(server, request.url_rule, request.method)
            require(role)
            g.deeds = []
            actor.note, actor.reporting = g.deeds.append, role == Role.DEVICE

    @server.after_request
    def log_deeds(response: Response) -> Response:
        _log(twin.deeds, g.get("deeds", []), succeeded=response.status_code < 400)
        return response

    guarded = note_strangers(Guard(server.wsgi_app, twin.tokens, token, site.simulated), twin.sources)
    # Any client may name a scheme and a prefix, as they shape only the addresses in its own answer.
    proxied = ProxyFix(lift_token_from_path(guarded), x_for=0, x_proto=1, x_prefix=1)
    server.wsgi_app = proxied  # type: ignore[method-assign]


def _log(deeds: Deeds, named: list[str], succeeded: bool) -> None:
    actor = current.get()
    if actor and not actor.reporting and (named or (actor.has_changed and succeeded)):
        try:
            deeds.add(actor, named or [_unnamed_change()])
        except Exception:  # it is done all the same, and the reply must say so
            log.exception("What %s did could not be logged.", actor.name)


def _unnamed_change() -> str:
    """By the route or the control. Neither the query nor a value is told, as they may be secret."""
    if request.path != CALLBACKS:
        return f"made a change by {request.method} {request.path}"
    controls = [each.rpartition(".")[0] for each in request.get_json().get("changedPropIds", [])[:1]]
    names = [" ".join(map(str, orjson.loads(each).values())) if "{" in each else each for each in controls]
    page = urlsplit(request.referrer or "/").path.removeprefix(request.script_root)
    return " with ".join([f"made a change on the page {page}", *names])
