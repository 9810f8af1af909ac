"""One spelling for each transmitter and one meaning for each reading, in files and live scans alike."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

WEAKEST_DBM = -150.0
"""Nothing is heard at or below this: LoRa, the most sensitive radio in use, stops near -148 dBm."""

NOT_HEARD_MARK = 100.0
"""What the public fingerprint sets write for a transmitter that was not heard."""

BLUETOOTH_UNAVAILABLE = 127.0

SNR_SUFFIX = " snr"
SNR_SHIFT_DB = -80.0
"""Puts every ratio from LoRa's -20 dB to Wi-Fi's best among the signal strengths, below zero."""

MAC_ADDRESS = (
    r"[0-9a-f]{12}"
    r"|[0-9a-f]{1,2}(?:[:\-_. ][0-9a-f]{1,2}){5}"  # macOS drops each leading zero
    r"|[0-9a-f]{4}(?:[:\-_. ][0-9a-f]{4}){2}"
    r"|[0-9a-f]{6}[:\-][0-9a-f]{6}"
)
_NAMES_A_MAC = re.compile(rf"(?:rssi?[_ ])?({MAC_ADDRESS})(?:[_ ]rssi?)?")


@lru_cache(maxsize=65_536)
def transmitter_key(name: str) -> str:
    """A MAC address as aa:bb:cc:dd:ee:ff; any other name trimmed and case-folded."""
    text = unicodedata.normalize("NFC", name.strip().casefold())
    if not (match := _NAMES_A_MAC.fullmatch(text)):
        return text
    digits = "".join(group.zfill(2) for group in re.split(r"[:\-_. ]", match[1]))
    return bytes.fromhex(digits).hex(":")


def heard_dbm(value: float) -> float | None:
    """One live reading in dBm, or None where the value is a way of saying "not heard"."""
    if value in (NOT_HEARD_MARK, BLUETOOTH_UNAVAILABLE) or not 0 < abs(value) < -WEAKEST_DBM:
        return None
    return -float(abs(value))


def heard_readings(rssi: Mapping[str, float | None]) -> dict[str, float]:
    """A live scan, cleaned. Every reading passes here, so the usual one is spared a call."""
    return {
        transmitter_key(name): dbm
        for name, value in rssi.items()
        if value and (dbm := value if WEAKEST_DBM < value < 0.0 else heard_dbm(value))
    }


def heard_snr(snr: Mapping[str, float | None]) -> dict[str, float]:
    return {transmitter_key(name): db for name, db in snr.items() if db is not None and math.isfinite(db)}


def snr_name(transmitter: str) -> str:
    return transmitter + SNR_SUFFIX


def is_snr(name: str) -> bool:
    return name.endswith(SNR_SUFFIX)


def snr_readings(snr_db: Mapping[str, float] | None) -> dict[str, float]:
    """SNRs dressed as readings, to merge into a scan. A model without SNR features ignores them."""
    return {snr_name(name): db + SNR_SHIFT_DB for name, db in (snr_db or {}).items() if math.isfinite(db)}
