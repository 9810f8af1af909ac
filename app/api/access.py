"""The HTTP API for tokens and the log."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, Response
from pydantic import Field

from app.access import needs
from app.api.attachments import attachment
from app.api.core import reply
from app.api.inputs import Body, Query, Routes
from app.api.replies import Shape, downloads, replies
from twin.access.acting import Role, current
from twin.access.deeds import MAX_DEEDS, Deed
from twin.access.tokens import Token
from twin.export import csv_file
from twin.messages import Message
from twin.twin import Twin

TOKEN = Shape("Token", Token, without={"digest"})


class TokenRequest(Message):
    name: str
    role: Role


class LogSearch(Message):
    search: str = Field("", max_length=200)
    limit: int = Field(MAX_DEEDS, ge=1, le=MAX_DEEDS)


def access_routes(twin: Twin) -> Blueprint:
    api = Routes("access")
    _token_routes(api, twin)
    _log_routes(api, twin)
    return api


def _token_routes(api: Routes, twin: Twin) -> None:
    @api.get("/me")
    @replies(name=str, role=Role)
    def get_own_token() -> Response:
        """Tell the name and the role of the token that asks."""
        actor = current.get()
        return reply(actor and {"name": actor.name, "role": actor.role})

    @api.get("/tokens")
    @needs(Role.ADMIN)
    @replies(tokens=[TOKEN])
    def get_tokens() -> Response:
        """List the named tokens, without their secrets."""
        return reply({"tokens": list(map(_token_json, twin.tokens.listed()))})

    @api.post("/tokens")
    @needs(Role.ADMIN)
    @replies(Shape("NewToken", TOKEN, token=str))
    def make_token(wanted: Body[TokenRequest]) -> Response:
        """Make a token. Only this reply holds its secret."""
        token, secret = twin.tokens.make(wanted.name, wanted.role)
        return reply(_token_json(token) | {"token": secret})

    @api.delete("/tokens/<int:token_id>")
    @needs(Role.ADMIN)
    @replies(TOKEN)
    def revoke_token(token_id: int) -> Response:
        """Revoke a token, and close its sockets."""
        return reply(_token_json(twin.tokens.revoke(token_id)))


def _log_routes(api: Routes, twin: Twin) -> None:
    def found(wanted: LogSearch) -> list[Deed]:
        return twin.deeds.search(wanted.search, twin.tags.naming, wanted.limit)

    @api.get("/log")
    @replies(log=[Deed])
    def get_log(wanted: Query[LogSearch]) -> Response:
        """List who did what, newest first."""
        return reply({"log": [deed.model_dump() for deed in found(wanted)]})

    @api.get("/log.csv")
    @downloads("text/csv")
    def export_log(wanted: Query[LogSearch]) -> Response:
        """Download who did what, newest first."""
        zone = ZoneInfo(twin.production.tables.shop.time_zone)
        rows = (
            (datetime.fromtimestamp(int(deed.time_s), zone).isoformat(), deed.who, deed.role, deed.words)
            for deed in found(wanted)
        )
        return attachment("log.csv", csv_file(("time", "who", "role", "what"), rows))


def _token_json(token: Token) -> dict[str, Any]:
    return token.model_dump(exclude={"digest"})
