"""Which access points and receivers are alive, and which have died, moved or appeared since the survey."""

import math
import random
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from models.locating.readings import Floats
from twin.radio.model import WEAKEST_DBM, RadioModel
from twin.radio.survey import Scan
from twin.radio.tracking import Positions
from twin.radio.workbench.witness import Witness

State = Literal["ok", "unheard", "dead", "moved", "new"]

RATE_MEMORY_S = 60.0
SILENT_S = 60.0

VISIT_S = 5.0
"""A tag is listened to this long, so that single readings from fixed receivers add up to a whole scan."""
MOST_VISITS = 100
"""Only this many tags are listened to at once, which bounds the work however many there are."""
LOST_VISIT_S = 150.0

DEAD_MISSES = 10
SPOT_M = 2.0
"""A tag that stands in a dip repeats one misfit for hours, so each spot of this size has one vote."""
FEWEST_SPOTS, MOST_SPOTS = 12, 30
LOUDEST_VOTE_DB = 12.0
"""Right under an access point or beside a wall, a healthy signal can be far off the map."""
MOVED_DB, MOVED_RATIO = 4.5, 2.0
"""A moved radio misfits by this much, and by this many times as much as the usual radio of the site."""
BACK_SHARE = 0.6
"""It is cleared only below this share of that limit, so that the verdict does not flicker."""

STEADY_S, STEADY_READINGS = 300.0, 10
STRANGER_GONE_S = 120.0
MOST_STRANGERS, MOST_LISTED = 2000, 50
SWEEP_S = 10.0


@dataclass(frozen=True)
class RadioHealth:
    name: str
    last_heard_s: float | None
    """A time on the clock of `now_s`."""
    per_minute: float
    state: State
    words: str


@dataclass(slots=True)
class _Radio:
    first_heard_s: float = math.inf
    last_heard_s: float | None = None
    readings: int = 0
    recent_readings: float = 0.0
    misses: set[int] = field(default_factory=set)
    """The visits since it was last heard in which it was due, by their readings: phones repeat old scans."""
    misfit_db: dict[tuple[int, int, int], float] = field(default_factory=dict)
    """By spot, the most recent last."""

    def hear(self, readings: int, now_s: float) -> None:
        self.recent_readings = self._faded(now_s) + readings
        self.first_heard_s, self.last_heard_s = min(self.first_heard_s, now_s), now_s
        self.readings += readings
        self.misses.clear()

    def silence_s(self, now_s: float) -> float:
        return math.inf if self.last_heard_s is None else max(now_s - self.last_heard_s, 0.0)

    def per_minute(self, now_s: float) -> float:
        known_s = max(now_s - self.first_heard_s, VISIT_S)
        return 60 * self._faded(now_s) / (RATE_MEMORY_S * -math.expm1(-known_s / RATE_MEMORY_S))

    def is_steady(self, now_s: float) -> bool:
        heard_for_s = now_s - self.silence_s(now_s) - self.first_heard_s
        return heard_for_s >= STEADY_S and self.readings >= STEADY_READINGS

    def misfit(self, spot: tuple[int, int, int], db: float) -> None:
        self.misfit_db[spot] = (self.misfit_db.pop(spot, db) + db) / 2
        if len(self.misfit_db) > MOST_SPOTS:
            del self.misfit_db[next(iter(self.misfit_db))]

    def usual_misfit_db(self) -> float | None:
        sizes_db = [min(abs(db), LOUDEST_VOTE_DB) for db in self.misfit_db.values()]
        return statistics.fmean(sizes_db) if len(sizes_db) >= FEWEST_SPOTS else None

    def _faded(self, now_s: float) -> float:
        return self.recent_readings * math.exp(-self.silence_s(now_s) / RATE_MEMORY_S)


@dataclass(slots=True)
class _Visit:
    since_s: float
    total_dbm: dict[str, float] = field(default_factory=dict)
    readings: Counter[str] = field(default_factory=Counter)

    def hear(self, name: str, dbm: float) -> None:
        self.total_dbm[name] = self.total_dbm.get(name, 0.0) + dbm
        self.readings[name] += 1

    def mean_dbm(self) -> dict[str, float]:
        return {name: total / self.readings[name] for name, total in self.total_dbm.items()}


class Health:
    """One thread feeds it. Any thread may ask for a report."""

    def __init__(self) -> None:
        self._witness: Witness | None = None
        self._known: dict[str, _Radio] = {}
        self._strangers: dict[str, _Radio] = {}
        self._visits: dict[str, _Visit] = {}
        self._moved_db: dict[str, float] = {}
        self._filtered_out: frozenset[str] = frozenset()
        self._swept_s = -math.inf
        self._random = random.Random(0)

    def use(self, model: RadioModel) -> None:
        """Judge by this model from now on. What was held against the last one is forgotten."""
        heard = self._strangers | self._known
        known = {name: heard.pop(name, _Radio()) for name in model.radios}
        for radio in known.values():
            radio.misses, radio.misfit_db = set(), {}
        self._witness, self._known, self._strangers = Witness(model), known, heard
        self._visits, self._moved_db, self._filtered_out = {}, {}, frozenset(model.filtered_out)

    def hear(self, scans: Sequence[Scan], positions: Positions | None, now_s: float) -> None:
        if abs(now_s - self._swept_s) >= SWEEP_S:
            self._sweep(now_s)
            self._find_moved()
        for name, readings in Counter(chain.from_iterable(scan.rssi_dbm for scan in scans)).items():
            radio = self._known.get(name) or self._strangers.get(name)
            if radio is None and len(self._strangers) < MOST_STRANGERS:
                radio = self._strangers[name] = _Radio()
            if radio is not None:
                radio.hear(readings, now_s)
        if self._witness and positions:
            self._listen(scans)
            self._end_visits(self._witness, positions, now_s)

    def report(self, now_s: float) -> list[RadioHealth]:
        """Every radio of the model, then the new ones. Without a model, those that are heard most."""
        known, moved_db = self._known, self._moved_db
        verdicts = [
            (name, radio, *_verdict(radio, moved_db.get(name), now_s)) for name, radio in known.items()
        ]
        strangers = sorted(self._strangers.copy().items(), key=lambda pair: -pair[1].readings)
        present = [(name, radio) for name, radio in strangers if radio.silence_s(now_s) < STRANGER_GONE_S]
        for name, radio in present[:MOST_LISTED]:
            if not known:
                verdicts.append((name, radio, "ok", "Heard. There is no survey to compare it with yet."))
            elif name in self._filtered_out:
                verdicts.append((name, radio, "ok", "Heard. The live model's filters leave it out."))
            elif radio.is_steady(now_s):
                verdicts.append(
                    (name, radio, "new", "Heard steadily, yet not in the survey. Survey to use it.")
                )
        return [
            RadioHealth(name, radio.last_heard_s, radio.per_minute(now_s), state, words)
            for name, radio, state, words in verdicts
        ]

    def _sweep(self, now_s: float) -> None:
        """Passers-by make room. In a flood of names, so do all that were heard only once."""
        fewest = 2 if len(self._strangers) >= MOST_STRANGERS else 1
        self._strangers = {
            name: radio
            for name, radio in self._strangers.items()
            if radio.silence_s(now_s) < STRANGER_GONE_S and radio.readings >= fewest
        }
        self._visits = {
            tag: visit for tag, visit in self._visits.items() if abs(now_s - visit.since_s) < LOST_VISIT_S
        }
        self._swept_s = now_s

    def _find_moved(self) -> None:
        """Only the worst is named at a time. It has cast doubt on the others, so they start afresh."""
        misfits_db = {
            name: db for name, radio in self._known.items() if (db := radio.usual_misfit_db()) is not None
        }
        trusted_db = [db for name, db in misfits_db.items() if name not in self._moved_db]
        limit_db = max(MOVED_DB, MOVED_RATIO * statistics.median(trusted_db or [0.0]))
        moved_db = {
            name: misfits_db[name] for name in self._moved_db if misfits_db[name] > BACK_SHARE * limit_db
        }
        worst = max(misfits_db.keys() - moved_db, key=misfits_db.__getitem__, default=None)
        if worst is not None and misfits_db[worst] > limit_db:
            moved_db[worst] = misfits_db[worst]
            for name in self._known.keys() - moved_db:
                self._known[name].misfit_db = {}
        self._moved_db = moved_db

    def _listen(self, scans: Sequence[Scan]) -> None:
        for scan in scans:
            if visit := self._visits.get(scan.tag):
                for name, dbm in scan.rssi_dbm.items():
                    if name in self._known and WEAKEST_DBM < dbm < 0:
                        visit.hear(name, dbm)

    def _end_visits(self, witness: Witness, positions: Positions, now_s: float) -> None:
        for row, tag in enumerate(positions.tags):
            visit = self._visits.get(tag)
            if visit and now_s - visit.since_s >= VISIT_S:
                del self._visits[tag]
                self._weigh(witness, visit.mean_dbm(), positions.xy[row], int(positions.level[row]))
        idle = [tag for tag in positions.tags if tag not in self._visits]
        for tag in self._random.sample(idle, min(len(idle), MOST_VISITS - len(self._visits))):
            self._visits[tag] = _Visit(now_s)

    def _weigh(self, witness: Witness, heard_dbm: dict[str, float], xy: Floats, level: int) -> None:
        testimony = witness.testify(heard_dbm, xy, level, self._moved_db)
        for name in testimony.missed:
            if len(misses := self._known[name].misses) < DEAD_MISSES:
                misses.add(hash(frozenset(heard_dbm.items())))
        for name, db in testimony.misfit_db.items():
            self._known[name].misfit((level, int(xy[0] // SPOT_M), int(xy[1] // SPOT_M)), db)


def _verdict(radio: _Radio, moved_db: float | None, now_s: float) -> tuple[State, str]:
    if radio.silence_s(now_s) >= SILENT_S:
        if len(radio.misses) >= DEAD_MISSES:
            return (
                "dead",
                "Silent, though tags were where the survey heard it well. Check its power and network.",
            )
        return "unheard", "Not heard lately, but too few tags have been near it to tell why."
    if moved_db is not None:
        return "moved", (
            f"Its signal is {moved_db:.0f} dB or more off the survey in many places. "
            "If it was moved, turned or covered, put it back or survey around it again."
        )
    return "ok", "Heard, and nothing speaks against the survey."
