"""A TraCI connection that asks for many values in one message.

The protocol allows any number of commands in a message, but traci sends one and waits. Its parser also
costs more than SUMO's work, so these replies are decoded here.
"""

import socket
import struct
from functools import lru_cache
from typing import Any

from traci import constants as tc
from traci.connection import Connection
from traci.exceptions import FatalTraCIError
from traci.storage import Storage

from twin.errors import InputError
from twin.traffic.pipeline.getters import Ask
from twin.traffic.pipeline.orders import Address

CONNECT_S = 5.0
SILENCE_S = 600.0
"""SUMO ends when its client leaves, so one that is only held up, as by sumo-gui's pause, is waited for."""
MAX_REPLY_BYTES = 128 * 2**20
OLDEST_API = 21
STATUS_BYTES = 7

_integer, _double, _point = (struct.Struct(form).unpack_from for form in ("!i", "!d", "!dd"))


class Wire(Connection):  # type: ignore[misc]
    def __init__(self, address: Address) -> None:
        socket.setdefaulttimeout(CONNECT_S)  # traci makes the socket itself, and this process has no other
        try:
            super().__init__(address.host, address.port, None, None, False)
        except (socket.gaierror, UnicodeError):
            raise InputError(f"No computer is called “{address.host}”. Check the host's name.") from None
        except OSError:
            raise InputError(
                f"Nothing answers at {address}. Start SUMO there with --remote-port {address.port}."
            ) from None
        self._socket.settimeout(SILENCE_S)
        try:
            api, name = self.getVersion()
        except Exception:  # a stranger's reply can break the parser in any way
            raise InputError(f"What answers at {address} is not SUMO. Check the port.") from None
        if api < OLDEST_API:
            raise InputError(f"{name} at {address} is too old. Use a current SUMO.")

    def read(self, *asks: Ask) -> list[Any]:
        request = b"".join(
            [
                _command(getter.command, getter.variable, each)
                for getter, ids in asks
                for each in (("",) if ids is None else ids)
            ]
        )
        reply = b""
        if request:
            self._socket.sendall(struct.pack("!i", len(request) + 4) + request)
            reply = self._reply()
        answers, at = [], 0
        for _, ids in asks:
            values, at = _decode(reply, at, 1 if ids is None else len(ids))
            answers.append(values[0] if ids is None else values)
        return answers

    def _recvExact(self) -> Storage:  # noqa: N802
        """In place of traci's own, which would believe any length."""
        return Storage(self._reply())

    def _reply(self) -> bytes:
        length = _integer(self._take(4))[0] - 4
        if not 0 < length <= MAX_REPLY_BYTES:
            raise FatalTraCIError("The reply is not TraCI.")
        return self._take(length)

    def _take(self, count: int) -> bytes:
        parts = []
        while count:
            parts.append(self._socket.recv(min(count, 2**18)))
            if not parts[-1]:
                raise ConnectionError
            count -= len(parts[-1])
        return b"".join(parts)


@lru_cache(maxsize=2**16)
def _command(command: int, variable: int, name: str) -> bytes:
    text = name.encode()
    body = struct.pack("!BBi", command, variable, len(text)) + text
    return (bytes([len(body) + 1]) if len(body) < 255 else struct.pack("!Bi", 0, len(body) + 5)) + body


def _decode(reply: bytes, at: int, count: int) -> tuple[list[Any], int]:
    """Each answer is a status and then: length, command, variable, id, the value's type, the value."""
    values: list[Any] = []
    for _ in range(count):
        if reply[at] != STATUS_BYTES:
            raise FatalTraCIError(_text(reply, at + (3 if reply[at] else 7))[0])
        at += STATUS_BYTES
        if length := reply[at]:
            value = at + 8 + reply[at + 6]
        else:
            length = _integer(reply, at + 1)[0]
            value = at + 12 + _integer(reply, at + 7)[0]
        at += length
        kind = reply[value - 1]
        if kind == tc.TYPE_DOUBLE:
            values.append(_double(reply, value)[0])
        elif kind == tc.POSITION_2D:
            values.append(_point(reply, value))
        elif kind == tc.TYPE_INTEGER:
            values.append(_integer(reply, value)[0])
        elif kind == tc.TYPE_STRING:
            values.append(reply[value + 4 : at].decode())
        else:
            values.append(_texts(reply, value))
    return values, at


def _text(reply: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + _integer(reply, at)[0]
    return reply[at + 4 : end].decode(), end


def _texts(reply: bytes, at: int) -> tuple[str, ...]:
    count, texts = _integer(reply, at)[0], []
    at += 4
    for _ in range(count):
        text, at = _text(reply, at)
        texts.append(text)
    return tuple(texts)
