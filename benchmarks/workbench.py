"""The radio workbench, on generated buildings and on the BLE office of Daniş et al. 2022."""

import csv
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, product

import numpy as np

from benchmarks.locating import OFFICE_PICTURE, Walk
from benchmarks.radio_sites import (
    KINDS,
    errors_m,
    even_grid,
    generated_plan,
    random_points,
    rows_and_columns,
    simulated_scans,
    simulated_survey,
    survey_of,
    wander,
    with_first_moved,
)
from benchmarks.report import DATA, Row, median_seconds
from models.locating.readings import Floats, Indices
from twin.demo.radio import RadioField
from twin.plan.model import Plan
from twin.plan.read import read_plan
from twin.radio.maps import error_map
from twin.radio.model import RadioModel
from twin.radio.reading import read_recording, read_survey
from twin.radio.survey import Fingerprints, Scan, Survey
from twin.radio.tracking import Tracker
from twin.radio.training import train
from twin.radio.workbench.health import Health
from twin.radio.workbench.next_spots import next_spots
from twin.radio.workbench.path_loss import AccessPoint, fit_path_loss
from twin.radio.workbench.planning import Planner
from twin.radio.workbench.predicted import predicted_survey

OFFICE = DATA / "radio" / "ble-office"
COUNTS = (4, 6, 8, 12)
SHADOWS = 3
"""Each layout is tried under this many draws of the shadowing."""


def run() -> list[Row]:
    survey = read_survey(OFFICE / "survey.csv")
    model = train(survey)
    return [
        *_planning_rows(),
        *_position_rows(model),
        *_predicted_rows(survey),
        *_health_rows(model),
        *_simulated_health_rows(),
        *_speed_rows(),
    ]


def office_receivers() -> list[AccessPoint]:
    with (OFFICE / "receivers.csv").open() as file:
        return [
            AccessPoint(row["receiver"], float(row["x"]), float(row["y"])) for row in csv.DictReader(file)
        ]


def office_walks() -> list[Scan]:
    """The nine walks one after the other, each by a tag of its own."""
    scans: list[Scan] = []
    for path in sorted((OFFICE / "walks").glob("*.csv")):
        walk = sorted(read_recording(path).scans, key=lambda scan: scan.time_s)
        shift_s = (scans[-1].time_s if scans else 0.0) - walk[0].time_s
        scans += [replace(scan, tag=path.stem, time_s=scan.time_s + shift_s) for scan in walk]
    return scans


def alarms(model: RadioModel, scans: list[Scan]) -> dict[tuple[str, str], int]:
    """The second at which each radio was first called dead, moved or new."""
    tracker, health = Tracker(model), Health()
    health.use(model)
    first_s: dict[tuple[str, str], int] = {}
    for second, group in groupby(scans, lambda scan: int(scan.time_s)):
        batch = list(group)
        health.hear(batch, tracker.update(batch), second)
        for radio in health.report(second):
            if radio.state not in ("ok", "unheard"):
                first_s.setdefault((radio.name, radio.state), second)
    return first_s


def located_error_m(plan: Plan, access_points: Floats, seed: int) -> float:
    """Of the real locator, surveyed and tested under shadows that no planner has seen."""
    field = RadioField(plan, access_points, seed)
    test = simulated_scans(field, random_points(plan, 1000, seed), seed + 1)
    return float(errors_m(train(simulated_survey(plan, field, seed + 2)), test).mean())


def scans_at(survey: Survey, rows: Indices) -> Survey:
    scans = Fingerprints(survey.fingerprints.transmitters, survey.fingerprints.rssi_dbm[rows])
    return Survey(scans, survey.xy[rows], survey.level[rows], survey.levels, survey.report)


def _planning_rows() -> Iterator[Row]:
    sites_m = []
    for kind in KINDS:
        for seed, count in enumerate(COUNTS):
            plan = generated_plan(kind, seed)
            layouts = (
                np.array(Planner(plan).propose([], count)),
                even_grid(plan, count),
                rows_and_columns(plan, count),
            )
            draws = range(SHADOWS * seed, SHADOWS * (seed + 1))
            sites_m.append(
                [np.mean([located_error_m(plan, points, 10 * draw) for draw in draws]) for points in layouts]
            )
        ours_m, grid_m, _ = np.mean(sites_m[-len(COUNTS) :], axis=0)
        yield Row(f"Planning, {kind}: error", f"{ours_m:.2f} m", f"{grid_m:.2f} m even grid")
    ours_m, grid_m, lattice_m = np.exp(np.log(sites_m).mean(axis=0))
    gain = float(1 - ours_m / grid_m)
    yield Row("Planning: less error than an even grid", f"{gain:.1%}", "", "15%", gain >= 0.15)
    yield Row("Planning: less error than plain rows and columns", f"{1 - ours_m / lattice_m:.1%}")


def _position_rows(model: RadioModel) -> Iterator[Row]:
    ours_m, loudest_m = [], []
    for receiver in office_receivers():
        fit = fit_path_loss(model, receiver.name)
        assert fit is not None
        loudest = model.places.xy[np.nanargmax(model.radio_map(receiver.name))]
        ours_m.append(np.hypot(fit.x - receiver.x, fit.y - receiver.y))
        loudest_m.append(np.hypot(*(loudest - (receiver.x, receiver.y))))
    for what, summary in (("mean", statistics.fmean), ("worst", max)):
        peer = f"{summary(loudest_m):.2f} m loudest place"
        yield Row(f"Office: receivers' positions, {what}", f"{summary(ours_m):.2f} m", peer)


def _predicted_rows(survey: Survey) -> Iterator[Row]:
    """Samples are taken where `next_spots` asks, or at the nearest place that the survey has."""
    plan, receivers, test = (
        read_plan(OFFICE / "plan.png", OFFICE_PICTURE),
        office_receivers(),
        _walked_seconds(),
    )
    places, place = np.unique(survey.xy, axis=0, return_inverse=True)
    order: list[int] = []
    while len(order) < 20:
        distance_m = np.hypot(*(places - next_spots(None, 0, plan, places[order], 1)[0]).T)
        distance_m[order] = np.inf
        order.append(int(distance_m.argmin()))
    for sampled in ([], order[:5], order, list(range(len(places)))):
        measured = scans_at(survey, np.flatnonzero(np.isin(place, sampled))) if sampled else None
        model = train(predicted_survey(plan, receivers, measured))
        ours = f"{errors_m(model, test).mean():.2f} m, promised {model.expected.mean_m:.2f} m"
        peer = f"{errors_m(train(measured), test).mean():.2f} m samples alone" if measured else ""
        yield Row(f"Office: predicted, {len(sampled)} places sampled", ours, peer)


def _walked_seconds() -> Survey:
    """Each second of the walks as one scan, at the position that the camera saw."""
    walks = [Walk.read(path) for path in sorted((OFFICE / "walks").glob("*.csv"))]
    names = tuple(receiver.name for receiver in office_receivers())
    dbm, xy = map(np.vstack, zip(*(walk.by_second(names) for walk in walks), strict=True))
    return survey_of(names, dbm, xy)


def _health_rows(model: RadioModel) -> Iterator[Row]:
    walks, names = office_walks(), model.radios
    false_alarms = len(alarms(model, walks))
    yield Row("Office walks: false alarms", str(false_alarms), "", "0", false_alarms == 0)

    since_s = 120
    killed = [
        alarms(model, [scan for scan in walks if scan.time_s < since_s or name not in scan.rssi_dbm])
        for name in names
    ]
    yield _noticed("Office walks: a receiver dies", killed, [{(name, "dead")} for name in names], since_s)

    def swapped(scan: Scan, new_name: dict[str, str]) -> Scan:
        return replace(scan, rssi_dbm={new_name.get(name, name): dbm for name, dbm in scan.rssi_dbm.items()})

    pairs = list(zip(names[:6], names[6:], strict=True))
    moved = [alarms(model, [swapped(scan, {a: b, b: a}) for scan in walks]) for a, b in pairs]
    expected = [{(a, "moved"), (b, "moved")} for a, b in pairs]
    yield _noticed("Office walks: two receivers change places", moved, expected, 0)


def _simulated_health_rows() -> Iterator[Row]:
    false_alarms, moved = 0, []
    for kind, count in product(KINDS, (6, 12)):
        plan = generated_plan(kind, count)
        field = RadioField(plan, even_grid(plan, count))
        model = train(simulated_survey(plan, field))
        false_alarms += len(alarms(model, wander(plan, field, 1800)))
        moved.append(alarms(model, wander(plan, with_first_moved(plan, field), 600)))
    yield Row("Eight sites, half an hour each: false alarms", str(false_alarms), "", "0", false_alarms == 0)
    yield _noticed("Eight sites: an access point moves 10 m", moved, [{("ap01", "moved")}] * len(moved), 0)


def _noticed(
    what: str, raised: list[dict[tuple[str, str], int]], expected: list[set[tuple[str, str]]], since_s: int
) -> Row:
    after_s = [
        ours[alarm] - since_s for ours, due in zip(raised, expected, strict=True) for alarm in due & set(ours)
    ]
    wrong = sum(len(set(ours) - due) for ours, due in zip(raised, expected, strict=True))
    named = f"{len(after_s)} of {sum(map(len, expected))} named"
    return Row(what, f"{named} after {statistics.median(after_s or [0]):.0f} s, {wrong} wrongly")


def _speed_rows() -> Iterator[Row]:
    plan = read_plan(DATA / "plans" / "factory_furnished.dxf")
    field, planner = RadioField(plan), Planner(plan)
    survey = simulated_survey(plan, field)
    model, health = train(survey), Health()
    health.use(model)
    dbm = survey.fingerprints.rssi_dbm.toarray().tolist()
    heard = [{name: value for name, value in zip(field.names, row, strict=True) if value} for row in dbm]
    crowd = [Scan(str(tag), 0.0, heard[tag % len(heard)]) for tag in range(10_000)]
    positions, seconds = Tracker(model).update(crowd), iter(range(100))

    jobs: dict[str, Callable[[], object]] = {
        "forecast for 34 access points": partial(planner.predict, field.access_points.tolist()),
        "propose 8": partial(planner.propose, [], 8),
        "error map": partial(error_map, model, 0, plan),
        "next spots": partial(next_spots, model, 0, plan, survey.xy),
        "health of 10,000 scans": lambda: health.hear(crowd, positions, next(seconds)),
    }
    for what, job in jobs.items():
        yield Row(f"Factory: {what}", f"{median_seconds(job) * 1e3:.0f} ms")
