"""Zones: false changes of still tags and the lateness of true entries, on simulated radio; and the cost."""

import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from benchmarks.report import Row
from twin.demo.radio import DEVICE_OFFSET_DB, RadioField
from twin.demo.site import LAB, fill_demo_site
from twin.levels import Level
from twin.messages import PositionMessage, ScanMessage
from twin.plan.options import PlanOptions
from twin.plan.places import Zone, ZoneKind
from twin.store import schema
from twin.store.assets import Assets
from twin.store.database import Database
from twin.store.records import Records
from twin.twin import Twin
from twin.watch.membership import Membership, Stay
from twin.watch.rules import Rule, RuleKind

SEED = 101
"""The hysteresis was tuned on seed 1."""
STILL, WALKING, SECONDS = 60, 10, 3600
WALKING_M_S, PAUSE_S = 1.0, (20, 90)
TRUE_STAY_S, TRUE_DEPTH_M = 20, 1.0
"""An entry is to be seen if the tag stays so long, and gets so far in."""
START_S = 1_800_000_000.0


class Recording(NamedTuple):
    truth: NDArray[np.float64]
    """(seconds, tags, 2), the still tags first."""
    tracked: NDArray[Any]
    """(seconds, tags), as rows of the asset table."""


def rooms(columns: int, rows: int, width_m: float = 15.6, depth_m: float = 9.2) -> list[Zone]:
    """They tile the floor, so every tag is near an edge."""
    wide_m, deep_m = width_m / columns, depth_m / rows
    boxes = [
        shapely.box(column * wide_m, row * deep_m, (column + 1) * wide_m, (row + 1) * deep_m)
        for column, row in product(range(columns), range(rows))
    ]
    return [
        Zone(id=number, name=f"Room {number}", outline=box.exterior.coords[:-1], kind=ZoneKind.AREA)
        for number, box in enumerate(boxes, 1)
    ]


def record(seed: int, seconds: int = SECONDS) -> Recording:
    """Tags in the demo's lab, each scanning once a second, through the twin's own locator and tracker."""
    rng, now_s = np.random.default_rng(seed), START_S
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "site") as database:
        radio = fill_demo_site(database, LAB, PlanOptions(), now_s)
        twin = Twin(database, lambda: now_s)
        still = twin.snapshot.floors.routes_on(0).random_points(rng, STILL)
        walks = np.stack([_walk(twin, rng, seconds) for _ in range(WALKING)], axis=1)
        truth = np.concatenate([np.broadcast_to(still, (seconds, STILL, 2)), walks], axis=1)
        offsets_db, tracked = rng.normal(0, DEVICE_OFFSET_DB, STILL + WALKING), []
        for positions in truth:
            now_s += 1
            twin.receive_scans(_scans(radio, radio.measure(radio.mean_dbm(positions), offsets_db, rng)))
            assets = twin.snapshot.assets
            tracked.append(assets.rows[np.argsort([int(tag) for tag in assets.ids])])
    return Recording(truth, np.stack(tracked))


def _walk(twin: Twin, rng: np.random.Generator, seconds: int) -> NDArray[np.float64]:
    routes = twin.snapshot.floors.routes_on(0)
    points = [tuple(routes.random_points(rng, 1)[0])]
    while len(points) < seconds:
        goal = tuple(routes.random_points(rng, 1)[0])
        way = shapely.LineString(routes.route(points[-1], goal).points)
        points += [way.interpolate(metres).coords[0] for metres in np.arange(0, way.length, WALKING_M_S)]
        points += [goal] * int(rng.integers(*PAUSE_S))
    return np.array(points[:seconds])


def _scans(radio: RadioField, dbm: NDArray[np.float64]) -> list[ScanMessage]:
    return [
        ScanMessage(
            tag=str(tag), rssi={name: each for name, each in zip(radio.names, scan, strict=True) if each < 0}
        )
        for tag, scan in enumerate(dbm.tolist())
    ]


def judged(recording: Recording, zones: list[Zone]) -> NDArray[np.bool_]:
    """(seconds, tags, zones)"""
    seconds, tags = recording.tracked.shape
    ids, membership = tuple(map(str, range(tags))), Membership()
    inside = np.zeros((seconds, tags, len(zones)), bool)
    for second, rows in enumerate(recording.tracked):
        crossed: list[Stay] = membership.crossings(Assets(ids, (Level(),), rows), zones, np.zeros(tags, bool))
        membership.cross(crossed)
        inside[second] = inside[second - 1]
        for tag, zone_id in crossed:
            inside[second, int(tag), zone_id - 1] ^= True
    return inside


def contained(
    x: NDArray[np.float64], y: NDArray[np.float64], zones: list[Zone], by_m: float = 0.0
) -> NDArray[np.bool_]:
    return np.stack([shapely.contains_xy(zone.area.buffer(-by_m), x, y) for zone in zones], axis=-1)


def scores(recording: Recording, zones: list[Zone], inside: NDArray[np.bool_]) -> list[str]:
    x, y = recording.truth.transpose(2, 0, 1)
    truly, deeply = contained(x, y, zones), contained(x, y, zones, TRUE_DEPTH_M)
    # Every entry and every exit of a still tag is false, but for its first entry into its own room.
    changes = np.diff(inside[:, :STILL], axis=0, prepend=False).sum(axis=(0, 2))
    per_h = (changes - (inside & truly)[:, :STILL].any(axis=(0, 2))) * 3600 / len(inside)
    late_s = []
    for tag, zone in product(range(STILL, STILL + WALKING), range(len(zones))):
        edges = np.flatnonzero(np.diff(truly[:, tag, zone], prepend=False, append=False))
        for begin, end in edges.reshape(-1, 2):
            if begin and end - begin >= TRUE_STAY_S and deeply[begin:end, tag, zone].sum() >= TRUE_STAY_S:
                seen = np.flatnonzero(inside[begin:end, tag, zone])
                late_s.append(seen[0] if len(seen) else np.nan)
    return [
        f"{per_h.mean():.2f} (worst tag {per_h.max():.0f}; {np.mean(per_h < 1):.0%} have none)",
        "{:.0f} s, {:.0f} s".format(*np.nanpercentile(late_s, (50, 90))),
        f"{np.isnan(late_s).sum()} of {len(late_s)}",
        f"{(inside & truly)[:, :STILL].any(axis=2).mean():.0%}",
        f"{(inside & ~truly)[:, :STILL].any(axis=2).mean():.0%}",
    ]


def core_share(assets: int = 10_000, steps: int = 40) -> float:
    """All walk at 1 m/s through 200 zones of 20 by 20 m, each with a rule, and report once a second."""
    rng, now_s, used_s = np.random.default_rng(0), START_S, 0.0
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "site") as database:
        for zone in rooms(20, 10, 400, 200):
            Records(database, schema.zones, Zone).add(zone)
        twin = Twin(database, lambda: now_s)
        for zone in twin.snapshot.floors.zones[1:]:
            twin.zones.add_rule(Rule(kind=RuleKind.TOO_LONG, zone_id=zone.id, limit=600))
        twin.zones.add_rule(Rule(kind=RuleKind.SILENT, limit=60))
        at, heading = rng.uniform(0, (400, 200), (assets, 2)), rng.uniform(0, 7, assets)
        for step in range(-4, steps):
            now_s += 0.5
            at += 0.5 * np.column_stack([np.cos(heading), np.sin(heading)])
            reporting = list(enumerate(at.tolist()))[step % 2 :: 2]
            twin.receive_positions(
                [PositionMessage(id=str(n), x=x, y=y, radius_m=2) for n, (x, y) in reporting]
            )
            began_s = time.thread_time()
            twin.zones.step()
            used_s += (time.thread_time() - began_s) * (step >= 0)
    return used_s / (steps * 0.5)


def run() -> Iterator[Row]:
    recording = record(SEED)
    titles = (
        "false changes an hour, still tag",
        "entry seen after (median, 90%)",
        "entries missed",
        "still tag counted in its own room",
        "still tag counted in another room",
    )
    for name, zones in (("3 rooms of 5 x 9 m", rooms(3, 1)), ("8 rooms of 4 x 5 m", rooms(4, 2))):
        plain = contained(recording.tracked["x"], recording.tracked["y"], zones)
        ours, peers = scores(recording, zones, judged(recording, zones)), scores(recording, zones, plain)
        for title, our, peer in zip(titles, ours, peers, strict=True):
            target = ("under 1", float(our.split()[0]) < 1) if title == titles[0] else ()
            yield Row(f"{name}: {title}", our, f"no hysteresis: {peer}", *target)
    yield Row("10,000 walking assets, 200 zones and rules", f"{core_share():.1%} of a core")
