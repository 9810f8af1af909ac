"""The guard in front of everything: a token on each request, and no requests from other sites."""

import hashlib
import hmac
import os
import secrets
from collections.abc import Callable, Iterable
from typing import TypeVar
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import orjson
import platformdirs
from flask import Flask
from werkzeug import Request, Response
from werkzeug.http import dump_cookie
from werkzeug.utils import redirect

from layouts.site import SiteInfo
from twin.access.acting import Role
from twin.twin import Twin

View = TypeVar("View", bound=Callable[..., object])

TOKEN_VARIABLE = "FLOORTWIN_TOKEN"
COOKIE_LASTS_S = 400 * 24 * 3600  # the most that browsers allow
HEADERS = [
    # Dash and Plotly need inline code. What this policy is for is that no page reaches another host.
    (
        "Content-Security-Policy",
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]
SIGN_IN_PAGE = """<!doctype html><html lang="en"><title>Floortwin</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 system-ui; max-width: 26rem; margin: 20vh auto; padding: 1rem"><main>
<h1>Floortwin</h1><p>This twin needs its token. Open the link that was printed when it started,
or paste the token here.</p>
<form><label>Token <input name="token" type="password" autofocus></label> <button>Open</button></form>"""


def operator_token() -> str:
    """The token from the environment, or else the one made on this user's first run."""
    if token := os.environ.get(TOKEN_VARIABLE):
        return token
    path = platformdirs.user_config_path("floortwin", ensure_exists=True) / "token"
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(24))
    return path.read_text().strip()


def needs(role: Role) -> Callable[[View], View]:
    """For a view that differs from the rule: reading needs a viewer, and all else an operator."""

    def mark(view: View) -> View:
        vars(view)["role"] = role
        return view

    return mark


def guard(server: Flask, twin: Twin, site: SiteInfo, token: str) -> None:
    from app.sources_api import note_strangers  # here, as every file of routes imports `needs`

    server.wsgi_app = note_strangers(Guard(server.wsgi_app, token), twin.sources)  # type: ignore[assignment]


class Guard:
    """Wraps the whole application, so that no page, callback, route or socket can be forgotten."""

    def __init__(self, application: WSGIApplication, token: str) -> None:
        self._application, self._token = application, token
        self._cookie = hmac.new(token.encode(), b"cookie", hashlib.sha256).hexdigest()
        # Browsers share cookies between ports, so twins with different tokens need different names.
        self._cookie_name = f"floortwin-{hashlib.sha256(self._cookie.encode()).hexdigest()[:8]}"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ, populate_request=False, shallow=True)
        answer, added = self._answer(request), HEADERS
        if answer is None and request.path.startswith("/socket.io"):
            # Python's Socket.IO client sends its headers only with the first of its polls.
            added = [*HEADERS, ("Set-Cookie", self._signed_in_cookie(request))]
        return (answer or self._application)(
            environ, lambda status, headers, *error: start_response(status, headers + added, *error)
        )

    def _answer(self, request: Request) -> Response | None:
        """A reply of the guard's own, or None to let the request in."""
        if request.path == "/healthz":
            return None
        if _from_another_site(request):
            return _refusal(403, "Requests from other sites are refused.")
        opens_page = request.method == "GET" and not request.path.startswith(("/api/", "/socket.io"))
        if _same(request.args.get("token"), self._token):
            return self._sign_in(request) if opens_page else None
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(bearer.strip(), self._token):
            return None
        if _same(request.cookies.get(self._cookie_name), self._cookie):
            return None
        refusal = _refusal(401, "Send the token as “Authorization: Bearer TOKEN”.")
        if opens_page:
            refusal = Response(SIGN_IN_PAGE, 401, mimetype="text/html")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _sign_in(self, request: Request) -> Response:
        """Swap the token in the address for a cookie, so that it leaves the screen and the history."""
        query = urlencode([(key, value) for key, value in request.args.items() if key != "token"])
        response = redirect("/" + request.path.lstrip("/\\") + (f"?{query}" if query else ""))
        response.headers["Set-Cookie"] = self._signed_in_cookie(request)
        return response

    def _signed_in_cookie(self, request: Request) -> str:
        over_tls = request.headers.get("X-Forwarded-Proto", request.scheme) == "https"
        return dump_cookie(
            self._cookie_name, self._cookie, COOKIE_LASTS_S, httponly=True, samesite="Lax", secure=over_tls
        )


def _from_another_site(request: Request) -> bool:
    if origin := request.headers.get("Origin"):
        return origin.partition("://")[2].lower() != request.headers.get("Host", "").lower()
    follows_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not follows_a_link


def _same(given: str | None, secret: str) -> bool:
    return given is not None and hmac.compare_digest(given.encode(), secret.encode())


def _refusal(status: int, reason: str) -> Response:
    return Response(orjson.dumps({"error": reason}), status, mimetype="application/json")
