"""The default locator and the tracker on public surveys, beside MKNN and Sørensen kNN.

Surveys by Torres-Sospedra et al. 2014 (uji), Lohan et al. 2017 and 2020 (tut3, tut6), Moreira et al. 2020
(dsi1), Bi et al. 2022 (cetc331, hcxy) and Daniş et al. 2022 (ble-office). Errors are in each file's units.
"""

import multiprocessing
import resource
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.knn_peers import mknn, sorensen_knn, strengths
from benchmarks.report import DATA, Row, median_seconds
from models.locating.readings import Floats
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.radio.model import RadioModel
from twin.radio.reading import read_recording, read_survey
from twin.radio.survey import Fingerprints, Scan, Survey
from twin.radio.tracking import Tracker, track
from twin.radio.training import train

RADIO = DATA / "radio"
WALKS = RADIO / "ble-office" / "walks"
OFFICE_PICTURE = PlanOptions(metres_per_pixel=0.0296, origin_px=(22, 9), x_axis="down", y_axis="right")
FILES = {
    "uji": ("trainingData.csv.gz", "validationData.csv.gz"),
    **dict.fromkeys(("tut3", "tut6", "dsi1", "cetc331", "hcxy"), ("train.csv.gz", "test.csv.gz")),
}


def run() -> list[Row]:
    rows = list(_fitting_rows(RADIO / "uji" / FILES["uji"][0]))
    error_ratios = []
    for name, files in FILES.items():
        survey, test = (read_survey(RADIO / name / file) for file in files)
        model = train(survey)
        error_ratios.append(_score(name, model, survey, test.fingerprints, test.xy, rows))
        if name == "uji":
            rows += [*_uji_rows(model, test), _one_scan(model, survey, test)]

    survey = read_survey(RADIO / "ble-office" / "survey.csv")
    model = train(survey)
    walks = [Walk.read(path) for path in sorted(WALKS.glob("*.csv"))]
    seconds = [walk.by_second(model.transmitters) for walk in walks]
    scans = Fingerprints(model.transmitters, csr_array(np.vstack([dbm for dbm, _ in seconds])))
    error_ratios.append(
        _score("ble-office", model, survey, scans, np.vstack([xy for _, xy in seconds]), rows)
    )

    ratio = statistics.geometric_mean(error_ratios)
    rows.append(Row("Seven sets: error against MKNN", f"{ratio:.2f}x", "1x", "0.67x", ratio <= 0.67))
    return [*rows, *_walk_rows(model, walks), _crowd(model, survey)]


def _fitting_rows(path: Path) -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
        fresh_process.apply(_read_and_fit, (path,))  # compiles the kernels, which happens once a machine
        fit_s, peak_gb = fresh_process.apply(_read_and_fit, (path,))
    yield Row("uji: read and fit", f"{fit_s:.1f} s", "", "10 s", fit_s <= 10)
    yield Row("uji: peak memory", f"{peak_gb:.2f} GB", "", "1 GB", peak_gb <= 1)

    survey = read_survey(path)
    again = np.tile(np.arange(len(survey.xy)), 10)
    scans = Fingerprints(survey.fingerprints.transmitters, survey.fingerprints.rssi_dbm[again])
    moved_xy = np.vstack([survey.xy + 0.7 * copy for copy in range(10)])
    tenfold = Survey(scans, moved_xy, survey.level[again], survey.levels, survey.report)
    growth = median_seconds(partial(train, tenfold), 1) / median_seconds(partial(train, survey), 3)
    yield Row("uji: ten times the rows and places", f"{growth:.1f}x the time", "", "about 10x", growth <= 13)


def _read_and_fit(path: Path) -> tuple[float, float]:
    fit_s = median_seconds(lambda: train(read_survey(path)), 1)
    return fit_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB


def _mean_error(found: Floats, true_xy: Floats) -> float:
    return float(np.nanmean(np.hypot(*(found - true_xy).T)))


def _score(
    name: str, model: RadioModel, survey: Survey, scans: Fingerprints, true_xy: Floats, rows: list[Row]
) -> float:
    """Adds the set's rows, and returns our error as a share of MKNN's on the scans that got a fix."""
    fixes = model.locate(scans)
    fixed = fixes.level >= 0
    error = np.hypot(*(fixes.xy - true_xy).T)[fixed]
    manhattan, sorensen = (
        _mean_error(peer(survey, scans)[fixed], true_xy[fixed]) for peer in (mknn, sorensen_knn)
    )
    ours, peers = float(error.mean()), f"MKNN {manhattan:.2f}, Sørensen {sorensen:.2f}"
    promised, covered = model.expected.mean_m, float(np.mean(error <= fixes.radius_m[fixed]))
    rows += [
        Row(f"{name}: mean error", f"{ours:.2f}", peers, "lower", ours < min(manhattan, sorensen)),
        Row(f"{name}: promised error", f"{promised:.2f}", "", "within 30%", abs(promised / ours - 1) <= 0.3),
        Row(f"{name}: inside the radius", f"{covered:.1%}", "", "85–95%", 0.85 <= covered <= 0.95),
    ]
    return ours / manhattan


def _one_scan(model: RadioModel, survey: Survey, test: Survey) -> Row:
    known, dense = (strengths(one.fingerprints, survey).toarray() for one in (survey, test))
    knn = KNeighborsRegressor(3, metric="manhattan", weights="distance", algorithm="brute").fit(
        known, survey.xy
    )
    ours, peer = [], []
    for row in range(0, len(dense), 20):
        scan = _as_dict(test.fingerprints.transmitters, test.fingerprints.rssi_dbm[[row]])
        ours.append(median_seconds(partial(model.locate_scans, [scan]), 3))
        peer.append(median_seconds(partial(knn.predict, dense[[row]]), 3))
    ours_s, peer_s = statistics.median(ours), statistics.median(peer)
    speed = f"{ours_s * 1e3:.3f} ms, {peer_s / ours_s:.0f}x"
    return Row("uji: locating one scan", speed, f"{peer_s * 1e3:.1f} ms", "30x", peer_s >= 30 * ours_s)


def _as_dict(names: tuple[str, ...], row: csr_array) -> dict[str, float]:
    return {names[column]: float(dbm) for column, dbm in zip(row.indices, row.data, strict=True)}


def _uji_rows(model: RadioModel, test: Survey) -> Iterator[Row]:
    scans = test.fingerprints
    fixes = model.locate(scans)
    error = _mean_error(fixes.xy, test.xy)
    pairs = zip(fixes.level, test.level, strict=True)
    right = statistics.mean(found >= 0 and model.levels[found] == test.levels[true] for found, true in pairs)
    yield Row("uji: validation error", f"{error:.2f}", "", "6.0", error <= 6.0)
    yield Row("uji: building and floor right", f"{right:.1%}", "", "95%", right >= 0.95)

    switched_on = np.random.default_rng(0).permutation(len(scans.transmitters)) % 2
    quieter = scans.rssi_dbm.copy()
    quieter.data -= 10
    for what, rssi_dbm, most in [
        ("half the access points off", csr_array(scans.rssi_dbm * switched_on), 1.6),
        ("a phone that reads 10 dB low", quieter, 1.1),
    ]:
        found = model.locate(replace(scans, rssi_dbm=rssi_dbm))
        ratio = _mean_error(found.xy, test.xy) / error
        ours = f"{ratio:.2f}x the error, {np.mean(found.level >= 0):.1%} fixed"
        yield Row(f"uji: {what}", ours, "", f"{most}x", ratio <= most)


@dataclass(frozen=True)
class Walk:
    """Single readings of one tag, and where a camera saw it."""

    scans: list[Scan]
    time_s: Floats
    xy: Floats

    @classmethod
    def read(cls, path: Path) -> "Walk":
        truth = pl.read_csv(path).sort("time")
        return cls(read_recording(path).scans, truth["time"].to_numpy(), truth["x", "y"].to_numpy())

    def sped_up(self, times: int) -> "Walk":
        """With as many readings a second as before."""
        kept = np.sort(np.random.default_rng(0).permutation(len(self.scans))[::times])
        scans = [replace(self.scans[at], time_s=self.scans[at].time_s / times) for at in kept]
        return Walk(scans, self.time_s / times, self.xy)

    def true_xy(self, time_s: Floats) -> Floats:
        return np.column_stack([np.interp(time_s, self.time_s, axis) for axis in self.xy.T])

    def by_second(self, receivers: tuple[str, ...]) -> tuple[Floats, Floats]:
        """Each second's mean readings, as the survey has them, and the position at its end."""
        heard: defaultdict[int, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for scan in self.scans:
            for receiver, dbm in scan.rssi_dbm.items():
                heard[int(np.ceil(scan.time_s))][receiver].append(dbm)
        means = [[statistics.fmean(second[name] or [0.0]) for name in receivers] for second in heard.values()]
        return np.array(means), self.true_xy(np.array(list(heard), float))


def _walk_errors(
    model: RadioModel, walks: list[Walk], plan: Plan | None = None
) -> tuple[float, float, float]:
    """The mean error when tracked, the share inside the radius, and the mean error of unsmoothed fixes."""
    tracked, radius_m, unsmoothed = [], [], []
    for walk in walks:
        followed = track(model, walk.scans, lambda floor: plan)
        rows = np.array([(row.time_s, row.x, row.y, row.radius_m) for row in followed])
        tracked += np.hypot(*(rows[:, 1:3] - walk.true_xy(rows[:, 0])).T).tolist()
        radius_m += rows[:, 3].tolist()
        dbm, true_xy = walk.by_second(model.transmitters)
        fixes = model.locate(Fingerprints(model.transmitters, csr_array(dbm)))
        unsmoothed += np.hypot(*(fixes.xy - true_xy).T).tolist()
    covered = float(np.less_equal(tracked, radius_m).mean())
    return statistics.fmean(tracked), covered, statistics.fmean(unsmoothed)


def _walk_rows(model: RadioModel, walks: list[Walk]) -> Iterator[Row]:
    error, covered, raw = _walk_errors(model, walks)
    yield Row("Nine walks: tracked", f"{error:.2f} m", f"{raw:.2f} m unsmoothed", "1.45 m", error <= 1.45)
    yield Row("Nine walks: inside the radius", f"{covered:.1%}", "", "85–95%", 0.85 <= covered <= 0.95)
    walled, _, _ = _walk_errors(model, walks, read_plan(WALKS.parent / "plan.png", OFFICE_PICTURE))
    yield Row(
        "Nine walks, on their plan", f"{walled:.2f} m", f"{error:.2f} m without", "no worse", walled <= error
    )
    error, _, raw = _walk_errors(model, [walk.sped_up(4) for walk in walks])
    yield Row("Nine walks, 4x as fast", f"{error:.2f} m", f"{raw:.2f} m unsmoothed", "no worse", error <= raw)


def _crowd(model: RadioModel, survey: Survey, tags: int = 10_000) -> Row:
    names, rssi_dbm = survey.fingerprints.transmitters, survey.fingerprints.rssi_dbm
    heard = [_as_dict(names, rssi_dbm[[row]]) for row in range(2000)]
    seconds = iter(
        [[Scan(str(tag), second, heard[(tag + second) % 2000]) for tag in range(tags)] for second in range(5)]
    )
    tracker = Tracker(model)
    core = median_seconds(lambda: tracker.update(next(seconds)), 5)
    return Row(f"Tracking {tags:,} tags at 1 Hz", f"{core:.0%} of a core", "", "50%", core <= 0.5)
