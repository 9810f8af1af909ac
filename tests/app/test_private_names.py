"""Where a library has no public way, we replace a private name. If an upgrade renamed it, ours would be left
unused without a word. pyproject.toml holds those libraries to the versions that pass here."""

import importlib
import inspect

import pytest

from app.connectors.buffered_client import BufferedClient
from app.sockets.relay import Queue, Subscriber
from app.sockets.transport import PacedWebSocket, TextPacket
from app.web.admission import AdmittingServer, Connection
from app.web.server import Gateway

REPLACED = {
    BufferedClient: ["loop_read", "_sock_recv"],
    Queue: ["_get_redis_module"],
    Subscriber: ["_listen", "_handle_emit"],
    PacedWebSocket: ["_handle_events", "_thread"],
    TextPacket: ["decode", "json", "uses_binary_events"],
    AdmittingServer: ["process_conn", "ConnectionClass", "keep_alive_conn_limit"],
    Connection: ["communicate"],
    Gateway: ["respond", "start_response"],
}


@pytest.mark.parametrize("ours", REPLACED)
def test_each_library_still_has_what_we_replace(ours):
    theirs = next(base for base in ours.__mro__ if not base.__module__.startswith("app."))
    assert [name for name in REPLACED[ours] if not (name in vars(ours) and hasattr(theirs, name))] == []


def test_dash_still_makes_the_search_that_we_spare_it():
    assert "get_caller_name()" in inspect.getsource(importlib.import_module("dash.dash").Dash.__init__)
