"""The names of columns and states whose meaning is plain."""

import re
import unicodedata
from collections.abc import Sequence

from twin.production.events import State
from twin.tables import Heading


def _with(names: str, *endings: str) -> str:
    return " ".join(name + ending for name in names.split() for ending in endings)


_SECONDS, _MINUTES, _HOURS = (
    ("s", "sec", "secs", "seconds"),
    ("min", "mins", "minutes"),
    ("h", "hrs", "hours"),
)
_DURATION = "duration downtime stoptime stopduration"
_IDEAL = "idealcycle idealcycletime ict standardcycletime targetcycletime"
_COUNTS = ("", "count", "parts", "pieces", "pcs", "units", "qty", "quantity", "total")
_COUNTERS = ("counter", "cumulative")
_GOOD, _SCRAP = "good ok", "scrap scrapped reject rejects rejected bad nok defects defective"

_ROLE_NAMES = {
    "machine": _with(
        "machine asset equipment workcenter workcentre resource station device", "", "name", "id", "no"
    )
    + " line",
    "time": _with("start", "time", "", "timestamp", "datetime")
    + " started startedat begin from stopstart downtimestart timestamp ts datetime eventtime time",
    "date": "date startdate day",
    "end": _with("end", "time", "", "timestamp", "datetime")
    + " ended endedat finish finished to until stopend downtimeend",
    "end_date": "enddate",
    "duration_s": _with(_DURATION, *_SECONDS) + " holdss seconds",
    "duration_min": _with(_DURATION, *_MINUTES) + " minutes",
    "duration_h": _with(_DURATION, *_HOURS) + " hours",
    "duration": _DURATION,
    "state": "state machinestate status machinestatus execution",
    "reason": "reason stopreason downtimereason cause reasoncode fault",
    "order": _with("order workorder job productionorder", "", "id", "no", "number"),
    "product": _with("product article sku", "", "name", "id") + " partnumber partno",
    "step": "step operation",
    "made": _with("made produced total", *_COUNTS)
    + " items parts partcount pieces count quantity qty output",
    "good": _with(_GOOD, *_COUNTS) + " partsgood qtygood",
    "scrap": _with(_SCRAP, *_COUNTS) + " partsrejected qtyscrap",
    "made_counter": _with("made part parts total", *_COUNTERS) + " counter",
    "good_counter": _with(_GOOD, *_COUNTERS),
    "scrap_counter": _with(_SCRAP, *_COUNTERS),
    "power_kw": "powerkw kw avgpowerkw poweravgkw activepowerkw",
    "power_w": "powerw watts activepowerw",
    "ideal_cycle_s": _with(_IDEAL, *_SECONDS, ""),
    "ideal_cycle_min": _with(_IDEAL, *_MINUTES),
}
ROLE_NAMES = {role: names.split() for role, names in _ROLE_NAMES.items()}
"""For each role, its names, the plainest first."""
_ALL_NAMES = {name for names in ROLE_NAMES.values() for name in names}

_STATE_NAMES: dict[State, str] = {
    "unknown": "unknown unavailable nodata disconnected offline",
    "running": "running run active producing production inproduction working operating auto automatic "
    "execute up",
    "idle": "idle idling ready standby wait waiting feedhold optionalstop programstopped programcompleted "
    "programoptionalstop",
    "starved": "starved starving nomaterial waitingformaterial",
    "blocked": "blocked",
    "off": "off poweroff poweredoff switchedoff",
    "setup": "setup changeover toolchange",
    "down": "down downtime breakdown fault faulted failure failed error alarm stop stopped interrupted "
    "repair unplannedstop unplanneddowntime",
    "maintenance": "maintenance plannedmaintenance preventivemaintenance",
    "break": "break lunch lunchbreak mealbreak plannedstop planneddowntime",
}
_STATE_NAMED = {name: state for state, names in _STATE_NAMES.items() for name in names.split()}


def plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def key_of(heading: Heading) -> str:
    """With its unit, unless that only says how a moment is written."""
    name = plain(heading.name)
    is_moment = any(name in ROLE_NAMES[role] for role in ("time", "date", "end", "end_date"))
    return name if is_moment else name + heading.unit


def familiarity(headings: Sequence[Heading]) -> int:
    return len(_ALL_NAMES.intersection(map(key_of, headings)))


def state_named(text: str) -> State | None:
    return _STATE_NAMED.get(plain(text))
