"""One spelling for each transmitter and one meaning for each reading, in files and live scans alike."""

import re
from functools import lru_cache

WEAKEST_DBM = -150.0
"""Nothing is heard at or below this: LoRa, the most sensitive radio in use, stops near -148 dBm."""

NOT_HEARD_MARK = 100.0
"""What the public fingerprint sets write for a transmitter that was not heard."""

_MAC_ADDRESS = re.compile(
    r"[0-9a-f]{12}"
    r"|[0-9a-f]{1,2}(?:[:\-_. ][0-9a-f]{1,2}){5}"  # macOS drops each leading zero
    r"|[0-9a-f]{4}(?:[:\-_. ][0-9a-f]{4}){2}"
    r"|[0-9a-f]{6}[:\-_. ][0-9a-f]{6}"
)


@lru_cache(maxsize=65_536)
def transmitter_key(name: str) -> str:
    """A MAC address as aa:bb:cc:dd:ee:ff; any other name trimmed and case-folded."""
    text = name.strip().casefold()
    if not _MAC_ADDRESS.fullmatch(text):
        return text
    digits = "".join(group.zfill(2) for group in re.split(r"[:\-_. ]", text))
    return bytes.fromhex(digits).hex(":")


def heard_dbm(value: float) -> float | None:
    """One live reading in dBm, or None where the value is a way of saying "not heard"."""
    # 127 is Bluetooth's "not available", so no unsigned value from 100 up is a magnitude.
    dbm = -value if 0 < value < NOT_HEARD_MARK else value
    return float(dbm) if WEAKEST_DBM < dbm < 0 else None
