"""Recorded people, who walk as they did whatever the robot does."""

import cmath
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from models.driving.body import Body
from models.driving.clearance import OPEN_FLOOR, Floats
from models.driving.scenes import Scene
from models.driving.walkers import COLUMNS, PERSON_M, SCORED_AFTER_S, Manner
from twin.errors import InputError
from twin.unpacking import read_at_most, reading, text_of

PERIOD_S = 0.1
TRIP_M = 8.0
CLEAR_START_M = 1.2
"""Nobody is this near the robot at the moment when it appears."""
USUAL_STEP_S = 0.4
"""Between a person's rows in the ETH and UCY recordings, whatever their frame numbers."""
LONGEST_GAP_S = 2.0
"""A person who is missing for longer has left, and comes back as a new track."""
LONGEST_S = 86_400.0
MAX_BYTES = 200_000_000
LAYOUT = "frame, person, x, z, y, vx, vz, vy"


@dataclass(frozen=True)
class Recording:
    ticks: np.ndarray
    """For each row, in periods. Ascending."""
    rows: Floats
    """x, y, vx, vy, and the track's age in seconds."""

    def at(self, tick: int) -> Floats:
        first, after = self.ticks.searchsorted((tick, tick + 1))
        return self.rows[first:after]

    def trip(self, random: np.random.Generator) -> tuple[Scene, "Replay"]:
        """In any direction, centred where somebody will be when the robot is about half way."""
        for _ in range(10_000):
            row = random.integers(len(self.rows))
            tick = max(int(self.ticks[row]) - round(random.uniform(2, 7) / PERIOD_S), int(self.ticks[0]))
            middle, half = complex(*self.rows[row, :2]), cmath.rect(TRIP_M / 2, random.uniform(0, math.tau))
            people = self.at(tick)
            if (np.abs(people[:, 0] + 1j * people[:, 1] - (middle - half)) >= CLEAR_START_M).all():
                way, nobody = np.array([middle - half, middle + half]), np.empty((0, COLUMNS))
                scene = Scene(OPEN_FLOOR, way, cmath.phase(half), nobody, Manner(), arrival_m=PERSON_M)
                return scene._replace(period_s=PERIOD_S), Replay(self, tick)
        raise InputError("The crowd leaves a robot no room to start. Are its positions in metres?")


class Replay:
    def __init__(self, recording: Recording, tick: int) -> None:
        self._recording, self._tick = recording, tick

    def present(self) -> Floats:
        return self._recording.at(self._tick)

    def walk_on(self, robot: Body) -> Floats:
        self._tick += 1
        people = self.present()
        return people[people[:, 4] >= SCORED_AFTER_S - 1e-9]


def read_tracks(path: Path) -> Recording:
    """A file laid out as zara01.txt."""
    table = _read_table(path)
    frames, people, places = table[:, 0], table[:, 1], table[:, 2] + 1j * table[:, 4]
    times_s = _frame_seconds(path, table) * (frames - frames.min())
    if times_s.max() > LONGEST_S:
        raise InputError(f"{path}: the frames span more than a day. The columns must be {LAYOUT}.")
    return recording_of(times_s, people, places)


def recording_of(times_s: Floats, people: Floats, places: np.ndarray) -> Recording:
    """Rows are in order of person, then time. People walk straight from each place to the next."""
    breaks = np.flatnonzero((np.diff(people) != 0) | (np.diff(times_s) > LONGEST_GAP_S)) + 1
    all_ticks, all_rows = [], []
    for track_s, track in zip(np.split(times_s, breaks), np.split(places, breaks), strict=True):
        ticks = np.arange(math.ceil(track_s[0] / PERIOD_S - 1e-6), int(track_s[-1] / PERIOD_S + 1e-6) + 1)
        at = np.interp(ticks * PERIOD_S, track_s, track)
        velocity = np.diff(at, prepend=at[:1]) / PERIOD_S
        all_ticks.append(ticks)
        age_s = ticks * PERIOD_S - track_s[0]
        all_rows.append(np.column_stack([at.real, at.imag, velocity.real, velocity.imag, age_s]))
    order = np.argsort(np.concatenate(all_ticks), kind="stable")
    return Recording(np.concatenate(all_ticks)[order], np.concatenate(all_rows)[order])


def _read_table(path: Path) -> Floats:
    """Sorted by person, then frame."""
    with reading(str(path)):
        lines = text_of(read_at_most(path, MAX_BYTES)).split("\n")
    rows: dict[tuple[float, float], list[float]] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = [float(cell) for cell in line.replace(",", " ").split()]
        except ValueError:
            row = []
        if len(row) != 8 or not all(abs(value) < 1e12 for value in row):
            raise InputError(f"{path}, line {number}: expected eight numbers: {LAYOUT}.")
        if rows.setdefault((row[1], row[0]), row) != row:
            raise InputError(f"{path}, line {number}: person {row[1]:g} is in frame {row[0]:g} twice.")
    return np.array([rows[key] for key in sorted(rows)]).reshape(-1, 8)


def _frame_seconds(path: Path, table: Floats) -> float:
    """Frame numbers have no unit, but a stride over the velocity in its row is a time."""
    changes = np.diff(table, axis=0)
    same = changes[:, 1] == 0
    if not same.any():
        raise InputError(f"{path}: nobody is in more than one frame. The columns must be {LAYOUT}.")
    frames, strides_m = changes[same, 0], np.hypot(changes[same, 2], changes[same, 4])
    speeds_m_s = np.hypot(table[:-1, 5], table[:-1, 7])[same]
    usual_s = USUAL_STEP_S / float(np.median(frames))
    walking = (speeds_m_s > 0.3) & (strides_m > 0)
    if not walking.any():
        return usual_s
    told_s = float(np.median(strides_m[walking] / speeds_m_s[walking] / frames[walking]))
    return usual_s if math.isclose(told_s, usual_s, rel_tol=0.03) else told_s


def read_thor(path: Path, at_once: bool = False) -> Recording:
    """THÖR-MAGNI's table lists run after run, and in each helmet after helmet. Every run starts at time 0.

    They are replayed in turn, or else all at once as one dense crowd.
    """
    table = pl.read_csv(path)
    times_s, helmets = table["Time"].to_numpy(writable=True), table["ag_id"].to_numpy()
    firsts = np.flatnonzero((np.diff(times_s, prepend=math.inf) < 0) | (helmets != np.roll(helmets, 1)))
    people, run_s = np.zeros(len(table)), 0.0
    worn: set[str] = set()
    for person, rows in enumerate(np.split(np.arange(len(table)), firsts[1:])):
        if helmets[rows[0]] in worn and not at_once:
            worn, run_s = set(), math.ceil(times_s[: rows[0]].max())
        worn.add(helmets[rows[0]])
        people[rows], times_s[rows] = person, times_s[rows] + run_s
    return recording_of(times_s, people, table["x"].to_numpy() + 1j * table["y"].to_numpy())
