"""Each kernel of the locator against the same idea in plain, dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from models.locating import interpolation, likelihood, radio_map
from models.locating.blend import blend
from models.locating.interpolation import kriging_weights, signatures_of
from models.locating.likelihood import ANYWHERE, SHORTLIST, SURVEYED, Shortlist, shortlist
from models.locating.places import cell_numbers, summarise
from models.locating.radio_map import smooth_map
from models.locating.radius import fit_radius
from models.locating.readings import Readings
from models.locating.redundancy import transmitter_weights
from models.locating.smoothing import Spots, smoothing_weights, spots_of
from tests.models import hall

FLOOR_DBM = -90.0
TRANSMITTERS = 9
WEIGHT = np.linspace(0.6, 1.4, TRANSMITTERS)


def sparse_scans(random, count):
    dbm = random.uniform(-95, -15, (count, TRANSMITTERS))
    heard = random.random(dbm.shape) < random.uniform(0.05, 0.9)
    heard[np.arange(count), random.integers(TRANSMITTERS, size=count)] = True
    return dbm * heard


@st.composite
def sites(draw):
    """Places on up to three levels, and four scans to locate among them."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    count = draw(st.integers(1, 40))
    place = np.arange(count).repeat(2)
    xy, level = random.uniform(0, 30, (count, 2)), random.integers(3, size=count)
    places = summarise(csr_array(sparse_scans(random, len(place))), xy[place], level[place], place)
    return places, sparse_scans(random, 4)


def readings(dbm):
    return Readings.from_matrix(csr_array(dbm))


def plain_likelihood(scan, places, spots):
    """For each spot: the score, and the offset. The map is dense here, so this checks its tiles too."""

    def misfit(residual_db, noisiness=1):
        gaussian = residual_db**2 / (2 * radio_map.NOISE_DB**2 * noisiness)
        return 1 / (1 / (gaussian + 1e-30) + 1 / likelihood.WORST_MISFIT)

    smooth = smoothing_weights(spots, 0.5).toarray()
    place_rate, place_dbm = places.heard_rate.toarray(), places.mean_dbm.toarray()
    heard, rate = scan < 0, smooth @ place_rate
    mean_dbm, square = (smooth @ (place_rate * place_dbm**power) / rate.clip(min=1e-300) for power in (1, 2))
    disagreement = (square - mean_dbm**2).clip(min=0) + 0.01
    noisiness = 1 + radio_map.LOCAL_NOISE_SHARE * (disagreement / np.average(disagreement, weights=rate) - 1)
    mean_dbm -= radio_map.CENSORED_PULL * (1 - rate) * (mean_dbm - FLOOR_DBM)

    counts = rate * heard * WEIGHT
    belief = np.array([[likelihood.LIKE_DEVICE], [likelihood.UNLIKE_DEVICE]])
    offsets_db = (counts * (scan - mean_dbm)).sum(axis=1) / (counts.sum(axis=1) + belief)
    per_square = 0.5 / radio_map.NOISE_DB**2
    costs = per_square * belief * offsets_db**2 + [[0], [likelihood.UNLIKE_COST]]
    residuals = per_square * (counts * (scan - mean_dbm - offsets_db[..., None]) ** 2).sum(axis=2)
    kind = (costs + residuals).argmin(axis=0)
    offset_db = kind.choose(offsets_db)

    expected = np.log1p(rate / radio_map.STRAY_RATE) - np.log(noisiness) / 2
    expected -= misfit(scan - offset_db[:, None] - mean_dbm, noisiness)
    unexpected = -likelihood.UNEXPECTED_WEIGHT * misfit((scan - FLOOR_DBM).clip(min=0))
    missed = radio_map.MISS_WEIGHT * np.log1p(-radio_map.SURE_RATE * rate)
    score = np.where(heard, np.where(rate > 0, expected, unexpected), missed) @ WEIGHT - kind.choose(costs)
    return np.where(counts.any(axis=1), score, -np.inf), offset_db


@given(sites())
def test_the_shortlists_are_the_top_of_the_dense_likelihood(site):
    places, scans = site
    spots = spots_of(places)
    best = shortlist(readings(scans), smooth_map(places, spots, WEIGHT, 0.5, FLOOR_DBM))
    for row, scan in enumerate(scans):
        score, offset_db = plain_likelihood(scan, places, spots)
        for kind, among in ((ANYWHERE, score), (SURVEYED, score[: spots.places])):
            top = np.sort(among[np.isfinite(among)])[::-1][:SHORTLIST]
            listed = best.spot[row, kind][best.spot[row, kind] >= 0]
            assert among[listed] == pytest.approx(top, abs=1e-3)
            assert best.log_likelihood[row, kind, : len(top)] == pytest.approx(top - top[:1], abs=1e-3)
            assert best.offset_db[row, kind, : len(top)] == pytest.approx(offset_db[listed], abs=1e-3)
        assert best.heard[row] == np.sum((scan < 0) & (places.heard_rate.sum(axis=0) > 0))


@given(sites())
def test_kriging_weights_solve_the_textbook_system(site):
    places, scans = site
    signatures = signatures_of(places, WEIGHT, FLOOR_DBM)
    strength = csr_array(
        (signatures.strength, signatures.transmitter, signatures.starts), places.mean_dbm.shape
    )
    best = shortlist(readings(scans), smooth_map(places, spots_of(places), WEIGHT, 0.5, FLOOR_DBM))
    weights, mismatch = kriging_weights(readings(scans), signatures, best)
    for row, scan in enumerate(scans):
        count = np.sum(best.spot[row, SURVEYED] >= 0)
        if count == 0:
            assert not weights[row].any()
            continue
        offset_db = best.offset_db[row, SURVEYED, : min(count, interpolation.OFFSET_PLACES)].mean()
        above_db = (scan - offset_db).clip(max=interpolation.STRONGEST_DBM) - signatures.zero_dbm
        own = WEIGHT * (scan < 0) * above_db.clip(min=1) ** 2
        near = strength.toarray()[best.spot[row, SURVEYED, :count]] * np.where(
            scan < 0, 1, interpolation.UNHEARD_WEIGHT
        )
        distance = cdist([own], near, "braycurtis")[0]
        doubt = 1 - interpolation.DOUBT * best.log_likelihood[row, SURVEYED, :count]
        system = np.ones((count + 1, count + 1))
        system[-1, -1] = 0
        system[:-1, :-1] -= cdist(near, near, "braycurtis")
        system[:-1, :-1] += np.diag(interpolation.NUGGET * distance.min() * doubt + 1e-6)
        assert weights[row, :count] == pytest.approx(
            np.linalg.solve(system, [*(1 - distance), 1])[:-1], abs=1e-6
        )
        assert mismatch[row] == pytest.approx(distance.min())


def test_blending_mixes_the_softened_likelihood_with_the_kriging():
    spot, log_likelihood = np.full((2, 2, SHORTLIST), -1), np.zeros((2, 2, SHORTLIST))
    kriged = np.zeros((2, SHORTLIST))
    spot[0, ANYWHERE, :3], spot[0, SURVEYED, :2] = [2, 0, 1], [1, 0]
    log_likelihood[0, ANYWHERE, :3] = np.log([1, 0.5, 0.5])  # weights of 0.5, 0.25 and 0.25
    kriged[0, :2] = [0.45, 0.55]
    best = Shortlist(spot, log_likelihood, np.zeros(spot.shape), heard=np.array([4, 0]))
    spots = Spots(np.array([[10.0, 0], [0, 20], [0, 0]]), np.array([7, 7, 3]), places=2)

    found = blend(best, kriged, spots, temperature=0.5, kriging_share=0.5)

    assert found.xy[0] == pytest.approx([4, 7])
    assert found.spread_m[0] ** 2 == pytest.approx([0.4, 0.35, 0.25] @ ((spots.xy - [4, 7]) ** 2).sum(axis=1))
    assert found.level.tolist() == [7, -1]  # two lesser spots outvote the best one
    assert np.isnan(found.xy[1]).all()


@given(sites())
def test_smoothing_is_an_average_that_never_crosses_floors(site):
    places, _ = site
    spots = spots_of(places)
    weights = smoothing_weights(spots, nugget=0.5).toarray()
    assert weights.sum(axis=1) == pytest.approx(1)
    assert weights.min() >= 0
    assert not weights[spots.level[:, None] != places.level].any()


def test_a_larger_nugget_trusts_a_place_less_than_its_neighbours():
    spots = Spots(np.array([[0.0, 0], [1, 0], [0.5, 0]]), np.zeros(3, int), places=2)
    unshared = 1 - np.exp(-1 / 4)
    for nugget in (0.1, 2.0):
        own = 0.5 + 0.5 * unshared / (unshared + nugget)
        weights = smoothing_weights(spots, nugget).toarray()
        assert weights == pytest.approx(np.array([[own, 1 - own], [1 - own, own], [0.5, 0.5]]))


def one_scan_a_place(dbm, xy):
    return summarise(csr_array(dbm), xy, np.zeros(len(xy), int), np.arange(len(xy)))


def test_spots_fill_the_gaps_of_a_survey_but_not_the_yard_between_two_wings():
    wing = 2.0 * np.indices((5, 5)).reshape(2, -1).T
    spots = spots_of(one_scan_a_place(np.full((50, 1), -50.0), np.vstack([wing, wing + np.array([100, 0])])))
    assert cdist(wing[wing.max(axis=1) < 8] + 1, spots.xy).min(axis=1).max() <= 1
    assert not ((spots.xy[:, 0] > 8) & (spots.xy[:, 0] < 100)).any()


def test_four_addresses_of_one_access_point_count_as_two():
    random = np.random.default_rng(0)
    xy = random.random((600, 2)) * hall.SIZE_M
    weight = transmitter_weights(one_scan_a_place(hall.measure(xy, random)[:, [0, 4, 4, 4, 4, 11]], xy))
    assert weight / weight[0] == pytest.approx([1, 0.5, 0.5, 0.5, 0.5, 1], abs=0.03)


def test_a_place_averages_only_the_scans_that_heard_each_transmitter():
    dbm = csr_array(np.array([[-50.0, 0], [-60, -80], [0, -70]]))
    xy, level = np.array([[1.0, 1], [1.1, 1], [9, 9]]), np.zeros(3, int)
    places = summarise(dbm, xy, level, cell_numbers(xy, level, 0.5))
    assert places.xy.tolist() == [[1.05, 1], [9, 9]]
    assert places.mean_dbm.toarray().tolist() == [[-55, -80], [0, -70]]
    assert places.heard_rate.toarray().tolist() == [[1, 0.5], [0, 1]]


def test_keeping_some_readings_keeps_every_scan():
    scans = readings(np.array([[-50.0, -60], [0, -70], [-80, 0]]))
    kept = scans.keep(scans.transmitter == 0)
    assert (kept.starts.tolist(), kept.dbm.tolist()) == ([0, 1, 1, 2], [-50, -80])


def test_the_radius_covers_easy_and_hard_scans_alike():
    random = np.random.default_rng(0)
    spread_m, heard = random.uniform(1, 10, 6000), random.choice([1, 20], 6000, p=[0.2, 0.8])
    error_m = random.rayleigh((spread_m + 5) * np.where(heard == 1, 3, 0.5))
    mismatch = np.full(6000, 0.2)
    rule = fit_radius(error_m, spread_m, mismatch, heard, ordinary=np.flatnonzero(heard == 20))
    inside = error_m <= rule.radius_m(spread_m, mismatch, heard)
    for group in (spread_m < 3, spread_m > 8, heard == 1):
        assert inside[group].mean() == pytest.approx(0.9, abs=0.03)
