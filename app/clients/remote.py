"""A running twin, as a command on any machine reaches it."""

import os
import time
from contextlib import suppress
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

import orjson
import requests

from app.start_token import operator_token
from layouts.site import GUIDE_PATH
from twin.errors import Busy, InputError, Unavailable

ANSWER_WITHIN_S = 30


def api_address(url: str) -> str:
    """From a twin's address or its start link, which is the guide's while the site is new."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in ("http", "https"):
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(GUIDE_PATH)}/api/v1"
    raise InputError("That is not an address of a twin. Give one such as http://127.0.0.1:8050.")


def new_session() -> requests.Session:
    session = requests.Session()
    session.verify = os.environ.get("SSL_CERT_FILE") or True  # the broker's client reads it by itself
    return session


class RemoteTwin:
    """`url` may be the start link, with its token. A twin that is busy is asked again for `patience_s`."""

    def __init__(self, url: str, patience_s: float) -> None:
        self._api, self._patience_s, self._session = api_address(url), patience_s, new_session()
        token = parse_qs(urlsplit(url).query).get("token", [None])[0] or operator_token()
        self._session.headers.update({"Authorization": f"Bearer {token}", "Content-Type": "application/json"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def get(self, route: str) -> bytes:
        return self._ask("GET", route, None)

    def post(self, route: str, content: object) -> Any:
        return orjson.loads(self._ask("POST", route, orjson.dumps(content)))

    def _ask(self, method: str, route: str, body: bytes | None) -> bytes:
        """Raises `Unavailable` where a later try may succeed."""
        address, give_up_s = f"{self._api}/{route}", time.monotonic() + self._patience_s
        while True:
            try:
                response = self._session.request(method, address, data=body, timeout=ANSWER_WITHIN_S)
                if response.ok and not response.headers.get("Content-Type", "").startswith("text/html"):
                    return response.content
                reason = response.json()["error"]
            except requests.exceptions.SSLError:
                words = f"TLS to {address} has failed. If its CA is a private one, name it in SSL_CERT_FILE."
                raise InputError(words) from None
            except (requests.RequestException, KeyError, TypeError):
                raise Unavailable(
                    f"No twin answers at {address}. Is it running, and is --url right?"
                ) from None
            if response.status_code == requests.codes.unauthorized:
                raise InputError(
                    "The twin refused the token. Set FLOORTWIN_TOKEN, or give the start link as --url."
                )
            if not (pause_s := response.headers.get("Retry-After", "")).isdecimal():
                raise InputError(f"The twin refused: {reason}")
            if time.monotonic() + int(pause_s) > give_up_s:
                raise Busy(f"The twin cannot keep up: {reason}")
            time.sleep(int(pause_s))
