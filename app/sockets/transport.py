"""Flask-SocketIO, set up so that no client can make it hold more and more."""

import time
from contextlib import suppress
from typing import Any, NoReturn
from wsgiref.types import StartResponse, WSGIEnvironment

import engineio.json
import orjson
import simple_websocket
from engineio.async_drivers._websocket_wsgi import SimpleWebSocketWSGI
from flask import Flask
from flask_socketio import SocketIO
from socketio.packet import BINARY_EVENT, CONNECT, DISCONNECT, EVENT, Packet

MAX_MESSAGE_BYTES = 16 * 2**20
PING_S, PING_TIMEOUT_S = 10, 20
CATCH_UP_S = 0.002
UNREADABLE = {"event": None, "error": "That packet is not a Socket.IO event in valid JSON."}


class FastJson:
    """orjson, called as the standard module is."""

    @staticmethod
    def dumps(content: object, **_: object) -> str:
        return orjson.dumps(content, default=list, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    @staticmethod
    def loads(text: str | bytes) -> Any:
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError:  # Python's clients send NaN, and should hear in which field
            orjson.dumps(content := engineio.json.loads(text))  # but half a character stays refused
            return content


class Unreadable(Exception):
    """A packet breaks the protocol."""


class TextPacket(Packet):  # type: ignore[misc]
    json = FastJson
    uses_binary_events = False  # or each frame would be searched for bytes

    def decode(self, encoded_packet: str) -> int:
        try:
            attachments: int = super().decode(encoded_packet)
        except (ValueError, TypeError, RecursionError):
            raise Unreadable from None
        named = isinstance(self.data, list) and self.data and isinstance(self.data[0], str)
        if self.packet_type in (CONNECT, DISCONNECT) or (self.packet_type in (EVENT, BINARY_EVENT) and named):
            return attachments
        raise Unreadable


class PacedWebSocket(simple_websocket.Server):
    """Reads no faster than its messages are handled, so that TCP holds back a sender that is too quick."""

    def _handle_events(self) -> bool:
        while self.connected and len(self.input_buffer) > 1:
            time.sleep(CATCH_UP_S)
        return super()._handle_events()

    def _thread(self) -> None:
        try:
            super()._thread()
        finally:
            self.event.set()  # after a message that is too big, its reader may have missed the end


class WebSocketDriver(SimpleWebSocketWSGI):  # type: ignore[misc]
    def __call__(self, environ: WSGIEnvironment, _: StartResponse) -> NoReturn:
        self.ws = PacedWebSocket(environ, receive_bytes=2**16, max_message_size=MAX_MESSAGE_BYTES)
        try:
            self.app(self)
        finally:
            self.ws.connected = False
        raise ConnectionError  # tells the HTTP server that the connection is used up

    def close(self) -> None:
        with suppress(OSError, simple_websocket.ConnectionClosed):  # one that has stalled takes no goodbye
            self.ws.close()


def socket_server(application: Flask, **options: object) -> Any:
    """Adds Socket.IO to the application. Its handlers run without a Flask request, which is dear."""
    server = SocketIO(
        application,
        async_mode="threading",
        async_handlers=False,  # in order, and without a thread for each message
        serializer=TextPacket,
        max_http_buffer_size=MAX_MESSAGE_BYTES,
        ping_interval=PING_S,
        ping_timeout=PING_TIMEOUT_S,
        **options,
    ).server
    server.eio._async = server.eio._async | {"websocket": WebSocketDriver}

    @server.eio.on("message")  # type: ignore[untyped-decorator]
    def read(transport_id: str, packet: str) -> None:
        try:
            server._handle_eio_message(transport_id, packet)
        except Unreadable:  # it cannot be acknowledged, so only hanging up ends the sender's wait
            if transport := server.eio.sockets.get(transport_id):
                server.eio.send(transport_id, TextPacket(data=["refused", UNREADABLE]).encode())
                transport.close(wait=False)

    return server
