"""The HTTP API for tokens and the log."""

import io
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, Response
from pydantic import Field

from app.access import needs
from app.api import body, query_options, reply
from twin.access.acting import Role, current
from twin.access.deeds import MAX_DEEDS, Deed
from twin.access.tokens import Token
from twin.export import write_csv
from twin.messages import Message, parse
from twin.twin import Twin


class TokenRequest(Message):
    name: str
    role: Role


class LogSearch(Message):
    search: str = Field("", max_length=200)
    limit: int = Field(MAX_DEEDS, ge=1, le=MAX_DEEDS)


def access_routes(twin: Twin) -> Blueprint:
    api = Blueprint("access", __name__, url_prefix="/api/v1")
    _token_routes(api, twin)
    _log_routes(api, twin)
    return api


def _token_routes(api: Blueprint, twin: Twin) -> None:
    @api.get("/me")
    def get_own_token() -> Response:
        """Tell the name and the role of the token that asks."""
        actor = current.get()
        return reply(actor and {"name": actor.name, "role": actor.role})

    @api.get("/tokens")
    @needs(Role.ADMIN)
    def get_tokens() -> Response:
        """List the named tokens, without their secrets."""
        return reply({"tokens": list(map(_token_json, twin.tokens.listed()))})

    @api.post("/tokens")
    @needs(Role.ADMIN)
    def make_token() -> Response:
        """Make a token. Only this reply holds its secret."""
        wanted = body(TokenRequest)
        token, secret = twin.tokens.make(wanted.name, wanted.role)
        return reply(_token_json(token) | {"token": secret})

    @api.delete("/tokens/<int:token_id>")
    @needs(Role.ADMIN)
    def revoke_token(token_id: int) -> Response:
        """Revoke a token, and close its sockets."""
        return reply(_token_json(twin.tokens.revoke(token_id)))


def _log_routes(api: Blueprint, twin: Twin) -> None:
    def found() -> list[Deed]:
        wanted = parse(LogSearch, query_options())
        return twin.deeds.search(wanted.search, twin.tags.naming, wanted.limit)

    @api.get("/log")
    def get_log() -> Response:
        """List who did what, newest first."""
        return reply({"log": [deed.model_dump() for deed in found()]})

    @api.get("/log.csv")
    def export_log() -> Response:
        """Download who did what, newest first."""
        zone, table = ZoneInfo(twin.production.tables.shop.time_zone), io.StringIO()
        rows = (
            (datetime.fromtimestamp(int(deed.time_s), zone).isoformat(), deed.who, deed.role, deed.words)
            for deed in found()
        )
        write_csv(table, ("time", "who", "role", "what"), rows)
        # Without the mark, Excel would not read it as UTF-8.
        content = table.getvalue().encode("utf-8-sig")
        return Response(content, mimetype="text/csv", headers={"Content-Disposition": "attachment"})


def _token_json(token: Token) -> dict[str, Any]:
    return token.model_dump(exclude={"digest"})
