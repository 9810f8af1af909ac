"""What the name of a column says about it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from twin.radio.names import MAC_ADDRESS, transmitter_key
from twin.tables import Heading
from twin.tables.header import UNITS

_ROLE_NAMES = {
    "x": "x xpos posx xcoord coordx locx ecoord easting east longitude lon lng long",
    "y": "y ypos posy ycoord coordy locy ncoord northing north latitude lat",
    "floor": "floor floorlevel storey story etage level lvl",
    "building": "building bldg block",
    "place": "place point rp refpoint referencepoint location loc position space room zone label spot"
    " class target area",
    "time": "timestamp datetime unixtime epoch unix time ts scantime sampletime receivedat createdat t",
    "date": "date day",
    "scan": "scan fingerprint fp sample packet fcnt",
    "tag": "tag asset badge tracker",
    "device": "device phone smartphone deveui dev",
    "receiver": "receiver rx gateway gw anchor scanner reader sensor bssid ap wap accesspoint station",
    "transmitter": "transmitter tx mac apmac beacon node address addr source uuid ssid essid",
    "rssi": "rssi rss signal signalstrength signallevel strength rssidbm dbm rxpower rsrp rssival power",
}
_ROLES = {
    name: (role, rank) for role, names in _ROLE_NAMES.items() for rank, name in enumerate(names.split())
}
_QUALIFIER = re.compile(
    r"id|no|nr|num|number|name|index|value|pos|position|coords?|coordinates?|loc|location|axis|label|eui"
    r"|true|truth|ground|gt|real|actual|ref|map|local|address|mac|mean|avg|wifi|ble|unix|epoch|iso"
)
_OWNER_OF_POSITION = re.compile(r"^(?:point|rp|grid|world|pose|robot|tag|user|device|phone)(?=[xy]$)")
_UNITS_OF_ROLE = {
    "x": ("m", "cm", "mm", "km", "in", "ft", "px", "deg"),
    "y": ("m", "cm", "mm", "km", "in", "ft", "px", "deg"),
    "time": ("h", "min", "s", "ms", "us", "ns", "utc"),
    "rssi": ("db", "dbm", "%"),
}

_RADIO_WORD = re.compile(
    r"ap|wap|mac|bssid|rssi?|dbm|signal|i?beacon|sensor|rx|tx|receiver|transmitter|gateway|gw|anchor|router"
    r"|node|wifi|wlan|ble|bt|lora|zigbee|esp"
)
_RADIO_QUANTITY = re.compile(r"snr|sinr|noise|rsrq|lqi|count|cnt|channel|freq(uency)?|std(ev)?")
_DEPARTMENT_RADIO = re.compile(r"(ap|beacon|gw|gateway|anchor|receiver) (quality|power|roll|pressure)\b")
_QUANTITY = re.compile(
    r"quality|num|total|var(iance)?|sigma|err(or)?|accuracy"
    r"|dist(ance)?|range|rtt|tof|aoa|power|txpower|gain|offset|threshold|loss|pathloss"
    r"|heading|yaw|pitch|roll|azimuth|bearing|angle|orientation|direction|compass|speed|velocity"
    r"|(acc|accel|gyro?|mag|magnetic|grav|rot|vel)[xyzw]?|alt(itude)?|height|elevation|depth"
    r"|temp(erature)?|humidity|pressure|lux|batt(ery)?|volt(age)?|age|duration|interval|seq(uence)?"
    r"|time(stamp)?|lat(itude)?|lon(gitude)?"
)
_BOOKKEEPING = re.compile(
    r"(user|scene|session|run|trial|sample|row|record|operator|person|walk|step|scan)?(id|index|idx|no|nr|times)?"
    r"|unnamed|relativeposition|[xyz]"
)
_SUMMARY = re.compile(r"mean|avg|average|median|min|max|best|strongest|weakest|sum")
_NOT_A_PLACE = re.compile(
    r"user|session|run|trial|operator|person|walk|note|comment|remark|status|valid|[xyz]|sf|bw"
)
_MEASURE = re.compile(r"(?i)snr|rssi?|signal|(?<![a-z])dbm?(?![a-z])")
_MAC_INSIDE = re.compile(rf"(?i)(?<![0-9a-z])(?:{MAC_ADDRESS})(?![0-9a-z])")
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


class Role(NamedTuple):
    part: str
    rank: int
    """Among the names for that part: x comes before longitude."""
    unit: str = ""


def words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    """The part that a column of this name plays, if any."""
    parts = words(name)
    unit = UNITS.get(parts[-1], "") if len(parts) > 1 else ""
    # The last word of x_m is a unit, but that of "RSSI M" is a transmitter.
    if unit and (found := _look_up(parts[:-1])) and unit in _UNITS_OF_ROLE.get(found[0], ()):
        return Role(*found, unit)
    return Role(*found) if (found := _look_up(parts)) else None


def _look_up(parts: list[str]) -> tuple[str, int] | None:
    joined = "".join(parts)
    bare = "".join(part for part in parts if not _QUALIFIER.fullmatch(part))
    unsuffixed = re.sub(r"(?:id|no|name|number|address|coordinate|position)$", "", joined)
    spellings = joined, bare, unsuffixed, _OWNER_OF_POSITION.sub("", bare)
    return next((_ROLES[spelling] for spelling in spellings if spelling in _ROLES), None)


def hint_of(name: str, unit: str) -> Hint:
    parts = words(_MAC_INSIDE.sub(" ", name))
    rest = [part for part in parts if not _RADIO_WORD.fullmatch(part)]
    mentions_radio = len(rest) < len(parts)
    if unit not in ("", "db", "dbm") or _names_a_quantity(parts):
        return Hint.OTHER
    if len(rest) > 1 and rest[-1] in ("x", "y", "z", "id"):  # AP1_x is where AP1 hangs
        return Hint.OTHER
    is_numbered = bool(rest) and all(re.fullmatch(r"\d+|[a-w]", part) for part in rest)
    if _MAC_INSIDE.search(name) or (mentions_radio and is_numbered):
        return Hint.TRANSMITTER
    if rest and all(map(_SUMMARY.fullmatch, rest)):
        return Hint.OTHER
    if mentions_radio or unit == "dbm":
        return Hint.RADIO
    is_bookkeeping = any(map(_BOOKKEEPING.fullmatch, parts)) and not _is_free_text(parts)
    return Hint.OTHER if not parts or is_bookkeeping else Hint.NONE


def _names_a_quantity(parts: list[str]) -> bool:
    if any(map(_RADIO_QUANTITY.fullmatch, parts)):
        return True
    hangs_in_a_department = bool(_DEPARTMENT_RADIO.match(" ".join(parts)))
    return any(map(_QUANTITY.fullmatch, parts)) and not (hangs_in_a_department or _is_free_text(parts))


def _is_free_text(parts: list[str]) -> bool:
    """A network may be called anything, such as "My Time Capsule": one known word in it means nothing."""
    known = _RADIO_WORD, _QUANTITY, _BOOKKEEPING, _SUMMARY, _QUALIFIER
    return sum(part.isalpha() and not any(kind.fullmatch(part) for kind in known) for part in parts) >= 2


def is_snr(name: str) -> bool:
    parts = words(name)
    return "snr" in parts and not any(re.fullmatch(r"std(ev)?|var|min|max|limit|margin", p) for p in parts)


def is_ssid(name: str) -> bool:
    return "".join(words(name)).removeprefix("wifi").removesuffix("name") in ("ssid", "essid", "network")


def subject_of(name: str, loosely: bool) -> str:
    """Whose measurement a column holds: "rx 1" for "RSSI_Rx1" and "Rx1 SNR", or loosely just "1"."""
    if address := _MAC_INSIDE.search(name):
        return transmitter_key(address[0])
    parts = [part for part in words(_MEASURE.sub(" ", name)) if not (loosely and _RADIO_WORD.fullmatch(part))]
    return " ".join(parts)


def could_name_places(name: str) -> bool:
    parts = words(name)
    return not _names_a_quantity(parts) and not any(map(_NOT_A_PLACE.fullmatch, parts))


def familiarity(headings: Sequence[Heading]) -> int:
    """Points for coordinates, for signal strengths, and for anything else that a survey has."""
    roles = {role.part for name, _ in headings if (role := role_of(name))}
    has_signals = "rssi" in roles or any(
        not role_of(name) and hint_of(name, unit) in (Hint.TRANSMITTER, Hint.RADIO) for name, unit in headings
    )
    return 2 * len(roles & {"x", "y"}) + 2 * has_signals + bool(roles & {"time", "floor", "device", "tag"})
