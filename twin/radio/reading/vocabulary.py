"""What the name of a column says about it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from twin.tables import Heading
from twin.tables.header import UNITS

_ROLE_NAMES = {
    "x": "x xpos posx xcoord coordx locx ecoord easting east longitude lon lng long",
    "y": "y ypos posy ycoord coordy locy ncoord northing north latitude lat",
    "floor": "floor storey story etage level lvl",
    "building": "building bldg block",
    "place": "place point rp refpoint referencepoint location loc position space room zone label spot",
    "time": "time timestamp datetime ts t epoch unix unixtime epochtime unixtimestamp receivedat scantime",
    "date": "date day",
    "scan": "scan fingerprint fp sample",
    "tag": "tag asset badge tracker",
    "device": "device phone smartphone deveui dev",
    "receiver": "receiver rx gateway gw anchor scanner reader sensor bssid ap wap accesspoint station",
    "transmitter": "transmitter tx mac apmac beacon node address addr source uuid ssid essid",
    "rssi": "rssi rss signal signalstrength signallevel strength rssidbm dbm rxpower rsrp rssival power",
}
_ROLES = {
    name: (role, rank) for role, names in _ROLE_NAMES.items() for rank, name in enumerate(names.split())
}
_QUALIFIERS = frozenset(
    ["id", "no", "nr", "num", "number", "name", "index", "value", "pos", "position", "coord", "coords", "coordinate", "loc", "location", "axis", "true", "truth", "ground", "gt", "real", "actual", "ref", "map", "local", "label", "address", "mac", "mean", "avg", "wifi", "ble", "unix", "epoch"]
)

_RADIO_WORDS = frozenset(
    ["ap", "wap", "mac", "bssid", "rssi", "rss", "dbm", "beacon", "ibeacon", "sensor", "rx", "receiver", "gateway", "gw", "anchor", "router", "node", "tx", "transmitter", "wifi", "wlan", "ble", "bt", "lora", "zigbee", "esp", "signal"]
)
_QUANTITY = re.compile(
    r"snr|sinr|noise|rsrq|lqi|quality|count|cnt|num|total|channel|freq(uency)?|std(ev)?|var(iance)?|sigma"
    r"|dist(ance)?|range|rtt|tof|aoa|power|txpower|gain|offset|threshold|loss|pathloss|err(or)?|accuracy"
    r"|heading|yaw|pitch|roll|azimuth|bearing|angle|orientation|direction|compass|speed|velocity"
    r"|(acc|accel|gyro?|mag|magnetic|grav|rot|vel)[xyzw]?|alt(itude)?|height|elevation|depth"
    r"|temp(erature)?|humidity|pressure|lux|batt(ery)?|volt(age)?|age|duration|interval|seq(uence)?"
    r"|time(stamp)?|lat(itude)?|lon(gitude)?"
)
_BOOKKEEPING = re.compile(
    r"(user|scene|session|run|trial|sample|row|record|operator|person|walk|step|scan)?(id|index|idx|no|nr|times)?"
    r"|unnamed|relativeposition|[xyz]"
)
_SUMMARIES = frozenset(["mean", "avg", "average", "median", "min", "max", "best", "strongest", "weakest", "sum"])
_MAC_INSIDE = re.compile(
    r"(?i)(?:[0-9a-f]{1,2}[:\-_. ]){5}[0-9a-f]{1,2}|(?:[0-9a-f]{4}[.:\-]?){2}[0-9a-f]{4}"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")

GEOGRAPHIC_NAMES = ("longitude", "lon", "lng", "long")


class Hint(Enum):
    """How far a name goes towards saying that its column holds signal strengths."""

    TRANSMITTER = auto()
    """A MAC address, AP12, RSSI A."""
    RADIO = auto()
    """It mentions radio, as "wifi kitchen" and "wifi enabled" both do."""
    NONE = auto()
    OTHER = auto()
    """It names something else: a heading, an index, Rx1 SNR."""


def words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


def unit_of(name: str, stated: str) -> str:
    """The unit in brackets, or else the one that ends a name such as x_cm."""
    _, *rest = words(name) or [""]
    return stated or (UNITS.get(rest[-1], "") if rest else "")


@lru_cache(maxsize=4096)
def role_of(name: str) -> tuple[str, int] | None:
    """The part that a column of this name plays, and its rank among the names for that part."""
    parts = words(name)
    if len(parts) > 1 and parts[-1] in UNITS:
        parts.pop()
    joined = "".join(parts)
    bare = "".join(part for part in parts if part not in _QUALIFIERS)
    unsuffixed = re.sub(r"(?:id|name|number|address|coordinate|position)$", "", joined)
    return next((_ROLES[spelling] for spelling in (joined, bare, unsuffixed) if spelling in _ROLES), None)


def hint_of(name: str, unit: str) -> Hint:
    has_mac = bool(_MAC_INSIDE.search(name))
    parts = words(_MAC_INSIDE.sub(" ", name))
    if unit not in ("", "db", "dbm") or any(_QUANTITY.fullmatch(part) for part in parts):
        return Hint.OTHER
    radio = [part for part in parts if part in _RADIO_WORDS]
    rest = [part for part in parts if part not in _RADIO_WORDS]
    if len(rest) > 1 and rest[-1] in ("x", "y", "z", "id"):  # AP1_x is where AP1 hangs
        return Hint.OTHER
    if has_mac or (radio and rest and all(part.isdigit() or len(part) == 1 for part in rest)):
        return Hint.TRANSMITTER
    if rest and all(part in _SUMMARIES for part in rest):
        return Hint.OTHER
    if radio or unit == "dbm":
        return Hint.RADIO
    return Hint.OTHER if not parts or any(map(_BOOKKEEPING.fullmatch, parts)) else Hint.NONE


def familiarity(headings: Sequence[Heading]) -> int:
    """Points for coordinates, for signal strengths, and for anything else that a survey has."""
    roles = {role[0] for name, _ in headings if (role := role_of(name))}
    has_signals = "rssi" in roles or any(
        not role_of(name) and hint_of(name, unit) in (Hint.TRANSMITTER, Hint.RADIO) for name, unit in headings
    )
    return 2 * len(roles & {"x", "y"}) + 2 * has_signals + bool(roles & {"time", "floor", "device", "tag"})
