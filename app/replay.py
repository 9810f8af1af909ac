"""Sends a recording to a running twin, as its devices would."""

import bisect
import time
from collections.abc import Sequence
from urllib.parse import parse_qs, urlsplit

import orjson
import requests

from app.access import operator_token
from twin.errors import InputError
from twin.radio.survey import Scan

SEND_EVERY_S = 0.1
MOST_SCANS_A_POST = 500
LONGEST_PAUSE_S = 10.0


def replay(scans: Sequence[Scan], url: str, speed: float) -> int:
    """Returns how many fixes the twin made. `url` may be the start link, with its token."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
    except ValueError:
        raise InputError(f"{url} is not an address. Give one such as http://127.0.0.1:8050.") from None
    token = parse_qs(parts.query).get("token", [None])[0] or operator_token()
    endpoint = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/api/v1/scans"

    due_s = _schedule(scans, speed)
    started_s = time.time()
    # Scans keep their spacing, which the tracker relies on, and the last is stamped as it is sent.
    shift_s = started_s + due_s[-1] - scans[-1].time_s
    sent = fixes = 0
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {token}"
        while sent < len(scans):
            time.sleep(max(0.0, started_s + due_s[sent] - time.time()))
            until = min(bisect.bisect_right(due_s, due_s[sent] + SEND_EVERY_S), sent + MOST_SCANS_A_POST)
            batch = [
                {"tag": s.tag, "time": s.time_s + shift_s, "rssi": s.rssi_dbm} for s in scans[sent:until]
            ]
            fixes += _post(session, endpoint, orjson.dumps({"scans": batch}))
            sent = until
    return fixes


def _schedule(scans: Sequence[Scan], speed: float) -> list[float]:
    """Seconds from the start at which each scan is sent. Nobody wants to wait out a night."""
    due_s = [0.0]
    for index in range(1, len(scans)):
        due_s.append(due_s[-1] + min(scans[index].time_s - scans[index - 1].time_s, LONGEST_PAUSE_S) / speed)
    return due_s


def _post(session: requests.Session, endpoint: str, body: bytes) -> int:
    try:
        response = session.post(endpoint, body, headers={"Content-Type": "application/json"}, timeout=30)
        answer = response.json()
    except requests.RequestException:
        raise InputError(f"No twin answers at {endpoint}. Is it running, and is --url right?") from None
    if response.status_code == requests.codes.unauthorized:
        raise InputError("The twin refused the token. Set FLOORTWIN_TOKEN, or give the start link as --url.")
    if not response.ok:
        raise InputError(f"The twin refused the scans: {answer.get('error')}")
    return int(answer["located"])
