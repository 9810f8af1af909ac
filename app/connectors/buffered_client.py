"""Paho's client, made to read many messages with one system call."""

import io

from paho.mqtt import client as paho
from paho.mqtt.enums import MQTTErrorCode

READ_BYTES = 2**18


class BufferedClient(paho.Client):
    """For one connection only.

    Paho makes five system calls a message. After each it queues for the interpreter's lock again, which a
    busy twin holds for milliseconds.
    """

    _unread, _read_bytes = io.BytesIO(), 0

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        outcome = super().loop_read()
        while not outcome and self._unread.tell() < self._read_bytes:
            outcome = super().loop_read()
        return outcome

    def _sock_recv(self, bufsize: int) -> bytes:
        if self._unread.tell() == self._read_bytes:
            read = super()._sock_recv(READ_BYTES)
            self._unread, self._read_bytes = io.BytesIO(read), len(read)
        return self._unread.read(bufsize)
