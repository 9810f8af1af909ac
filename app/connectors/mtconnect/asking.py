"""Asks an agent for one document. `http.client` follows no redirect, uses no proxy and inflates nothing."""

import contextlib
import functools
import http.client
import ssl
import time
from urllib.parse import quote, urlsplit

from app.connectors.mtconnect.streams import AgentError, NotMTConnect, Streams, read_streams

SILENT_S, WHOLE_REPLY_S = 5.0, 20.0
MAX_REPLY_BYTES = 8 * 2**20


class NoAnswer(Exception):
    """Its arguments are the link's state and the advice."""


def ask(base_url: str, request: str) -> Streams:
    """Raises `NoAnswer`, or `AgentError` with the agent's own complaint."""
    try:
        status, body = _get(base_url, request)
        return read_streams(body)
    except NotMTConnect as error:
        if status == http.HTTPStatus.OK:
            raise NoAnswer("not understood", f"{error} Check the port.") from None
        hint = (
            "Redirects are not followed: give the final address."
            if status // 100 == 3
            else "Check the address."
        )
        raise NoAnswer("refused", f"It answers with HTTP {status}. {hint}") from None
    except ssl.SSLCertVerificationError as error:
        raise NoAnswer("certificate not trusted", f"Its certificate fails: {error.verify_message}.") from None
    except (ssl.SSLError, http.client.HTTPException):
        advice = "Its answer is cut short, or not HTTP. Check the port, and http:// or https://."
        raise NoAnswer("not understood", advice) from None
    except OSError as error:
        raise NoAnswer(
            "not reachable", f"{error.strerror or 'No answer in time'}. Check the address."
        ) from None


def ask_unless_out_of_range(base_url: str, request: str) -> Streams | None:
    try:
        return ask(base_url, request)
    except AgentError as error:
        if error.code == "OUT_OF_RANGE":
            return None
        raise


def _get(base_url: str, request: str) -> tuple[int, bytes]:
    url, due_s = urlsplit(base_url), time.monotonic() + WHOLE_REPLY_S
    connection = (
        http.client.HTTPSConnection(url.netloc, timeout=SILENT_S, context=_trust())
        if url.scheme == "https"
        else http.client.HTTPConnection(url.netloc, timeout=SILENT_S)
    )
    with contextlib.closing(connection):
        connection.request("GET", f"{quote(url.path, '/%')}/{request}", headers={"Accept": "application/xml"})
        with connection.getresponse() as response:
            body = bytearray()
            while chunk := response.read1(2**16):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    advice = f"Its reply is over {MAX_REPLY_BYTES // 2**20} MB. Add its devices one by one."
                    raise NoAnswer("not understood", advice)
                if time.monotonic() > due_s:
                    raise TimeoutError
            return response.status, bytes(body)


@functools.cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()
