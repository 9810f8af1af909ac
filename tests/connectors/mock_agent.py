"""An MTConnect agent on loopback, with the buffer and the range checks of the reference agent."""

import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import escape, quoteattr

CONDITIONS = ("Normal", "Warning", "Fault", "Unavailable")


class Told(NamedTuple):
    device: str
    component: str
    group: str
    sequence: int
    item: str
    xml: str


def stamp(time_s):
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class MockAgent:
    def __init__(self, clock=time.time, version="2.3", buffer_size=64):
        self.clock, self.version, self.buffer_size = clock, version, buffer_size
        self.instance, self.told, self.asked = 1, [], []
        self.instead = None
        """A function that gives the status, the body and perhaps headers of every reply."""
        agent = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                agent.asked.append(self.path)
                status, body, *headers = agent.instead() if agent.instead else agent.answer(self.path)
                self.send_response(status)
                for header in [("Content-Length", len(body.encode())), *headers]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client may hang up on a reply that is too long
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def restart(self):
        self.instance, self.told = self.instance + 1, []

    def tell(self, kind, value="", device="Lathe", component="Path", item=None, ahead_s=0, **attributes):
        group = "Condition" if kind in CONDITIONS else "Events"
        item, sequence = item or ("system" if kind in CONDITIONS else kind), len(self.told) + 1
        attributes |= {"dataItemId": item, "sequence": sequence, "timestamp": stamp(self.clock() + ahead_s)}
        pairs = " ".join(f"{name}={quoteattr(str(text))}" for name, text in attributes.items())
        xml = f"<{kind} {pairs}>{escape(str(value))}</{kind}>"
        self.told.append(Told(device, component, group, sequence, item, xml))

    def answer(self, path):
        url, told = urlsplit(path), list(self.told)
        if url.path == "/current":
            return 200, self._streams(
                {(each.device, each.item): each for each in told}.values(), len(told) + 1
            )
        first, count = (int(parse_qs(url.query)[name][0]) for name in ("from", "count"))
        if not len(told) - self.buffer_size < first <= len(told) + 1 or count > self.buffer_size:
            error = '<Error errorCode="OUT_OF_RANGE">Out of range</Error>'
            if self.version >= "2.6":
                error = "<OutOfRange><ErrorMessage>Out of range</ErrorMessage></OutOfRange>"
            return 400, f"<MTConnectError><Header/><Errors>{error}</Errors></MTConnectError>"
        page = told[first - 1 :][:count]
        return 200, self._streams(page, first + len(page))

    def _streams(self, told, following):
        """By component and then by item, so not in the order of sequence."""
        body = ""
        for (device, component, group), same in groupby(sorted(told), lambda each: each[:3]):
            items = "".join(each.xml for each in sorted(same, key=lambda each: each.item))
            body += (
                f'<DeviceStream name={quoteattr(device)}><ComponentStream component="{component}">'
                f"<{group}>{items}</{group}></ComponentStream></DeviceStream>"
            )
        return (
            '<?xml version="1.0"?>'
            f'<MTConnectStreams xmlns="urn:mtconnect.org:MTConnectStreams:{self.version}">'
            f'<Header creationTime="{stamp(int(self.clock()))}" instanceId="{self.instance}" '
            f'bufferSize="{self.buffer_size}" nextSequence="{following}" lastSequence="{len(self.told)}"/>'
            f"<Streams>{body}</Streams></MTConnectStreams>"
        )
