"""Paho's client, made quick enough for ten thousand messages a second.

Paho makes five system calls for a message, and after each it queues for the interpreter's lock again. It
then spends as long on decoding a scan as the twin does on locating it, so a flood would starve the twin.
"""

from collections.abc import Callable

from paho.mqtt import client as paho
from paho.mqtt.enums import MQTTErrorCode

READ_BYTES = 2**18
PLAIN_PUBLISH = 0x30
"""The first byte of a message of QoS 0 that was not retained."""


class BufferedClient(paho.Client):
    """For one connection only."""

    on_plain: Callable[[list[tuple[bytes, bytes]]], None] | None = None
    """Is given topics and payloads of the plainest messages. `on_message` gets all others, in order."""
    _read, _at = b"", 0

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        while not (outcome := super().loop_read()):
            is_between_packets = not self._in_packet["command"]
            if self.on_plain and is_between_packets and (messages := self._plain_messages()):
                self.on_plain(messages)
            if self._at >= len(self._read):
                break
        return outcome

    def _sock_recv(self, bufsize: int) -> bytes:
        if self._at >= len(self._read):
            self._read, self._at = super()._sock_recv(READ_BYTES), 0
        start, self._at = self._at, self._at + bufsize
        return self._read[start : self._at]

    def _plain_messages(self) -> list[tuple[bytes, bytes]]:
        """Those next in the buffer that are whole, under 16 kB and without properties (MQTT 5, 3.3)."""
        read, messages, no_properties = self._read, [], b"\0" if self.protocol == paho.MQTTv5 else b""
        while self._at + 5 <= len(read):
            kind, low, high = read[self._at : self._at + 3]
            start, size = (self._at + 2, low) if low < 128 else (self._at + 3, low - 128 + 128 * high)
            topic_end = start + 2 + 256 * read[start] + read[start + 1]
            payload_start, end = topic_end + len(no_properties), start + size
            is_plain = kind == PLAIN_PUBLISH and read[topic_end:payload_start] == no_properties
            if not (is_plain and size < 128**2 and payload_start <= end <= len(read)):
                break
            messages.append((read[start + 2 : topic_end], read[payload_start:end]))
            self._at = end
        return messages
