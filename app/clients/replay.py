"""Sends a recording to a running twin, as its devices would."""

import bisect
import time
from collections.abc import Sequence

from app.clients.remote import RemoteTwin
from twin.radio.survey import Scan

SEND_EVERY_S = 0.1
MOST_SCANS_A_POST = 500
LONGEST_PAUSE_S = 10.0
PATIENCE_S = 60.0


def replay(scans: Sequence[Scan], url: str, speed: float) -> int:
    """Returns how many fixes the twin made. `url` may be the start link, with its token."""
    due_s = _schedule(scans, speed)
    started_s = time.time()
    # Scans keep their spacing, which the tracker relies on, and the last is stamped as it is sent.
    shift_s = started_s + due_s[-1] - scans[-1].time_s
    sent = fixes = 0
    with RemoteTwin(url, PATIENCE_S) as twin:
        while sent < len(scans):
            time.sleep(max(0.0, started_s + due_s[sent] - time.time()))
            until = min(bisect.bisect_right(due_s, due_s[sent] + SEND_EVERY_S), sent + MOST_SCANS_A_POST)
            batch = [
                {"tag": s.tag, "time": s.time_s + shift_s, "rssi": s.rssi_dbm} for s in scans[sent:until]
            ]
            fixes += twin.post("scans", {"scans": batch})["located"]
            sent = until
    return fixes


def _schedule(scans: Sequence[Scan], speed: float) -> list[float]:
    """Seconds from the start at which each scan is sent. Nobody wants to wait out a night."""
    due_s = [0.0]
    for index in range(1, len(scans)):
        due_s.append(due_s[-1] + min(scans[index].time_s - scans[index - 1].time_s, LONGEST_PAUSE_S) / speed)
    return due_s
