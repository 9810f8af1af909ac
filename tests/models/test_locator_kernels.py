"""Each kernel of the locator against the same idea in plain, dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array, csr_array
from scipy.spatial.distance import cdist

from models.locating import interpolation, likelihood
from models.locating.blend import blend
from models.locating.interpolation import kriging_weights, signatures_of
from models.locating.likelihood import SHORTLIST, Shortlist, shortlist
from models.locating.places import cell_numbers, summarise
from models.locating.radio_map import smooth_map, smoothing_weights
from models.locating.radius import fit_radius
from models.locating.readings import Readings

FLOOR_DBM = -90.0
TRANSMITTERS = 9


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


def plain_likelihood(scan, radio_map):
    def dense(values):
        shape = (len(radio_map.silence_cost), TRANSMITTERS)
        return csc_array((values, radio_map.place, radio_map.starts), shape).toarray()

    def misfit(residual_db):
        return 1 / (2 * likelihood.NOISE_DB**2 / (residual_db**2 + 1e-30) + 1 / likelihood.WORST_MISFIT)

    heard, rate, mean_dbm = scan < 0, dense(radio_map.heard_rate), dense(radio_map.mean_dbm)
    shared, excess_db = rate @ heard, (rate * (scan - mean_dbm)) @ heard
    belief = np.array([[likelihood.LIKE_DEVICE], [likelihood.UNLIKE_DEVICE]])
    offsets_db, per_square = excess_db / (shared + belief), 0.5 / likelihood.NOISE_DB**2
    costs = per_square * belief * offsets_db**2 + [[0], [likelihood.UNLIKE_COST]]
    residuals = per_square * (rate * heard * (scan - mean_dbm - offsets_db[..., None]) ** 2).sum(axis=2)
    kind = (costs + residuals).argmin(axis=0)
    offset_db = kind.choose(offsets_db)

    expected = dense(radio_map.heard_evidence) - misfit(scan - offset_db[:, None] - mean_dbm)
    score = np.where(rate > 0, expected, -misfit((scan - FLOOR_DBM).clip(min=0))) @ heard
    score -= kind.choose(costs) + likelihood.MISS_WEIGHT * dense(radio_map.miss_cost) @ ~heard
    return np.where(shared > 0, score, -np.inf), offset_db


@given(sites())
def test_the_shortlist_is_the_top_of_the_dense_likelihood(site):
    places, scans = site
    radio_map = smooth_map(places, 0.5, FLOOR_DBM)
    best = shortlist(readings(scans), radio_map)
    for row, scan in enumerate(scans):
        score, offset_db = plain_likelihood(scan, radio_map)
        top = np.sort(score[np.isfinite(score)])[::-1][:SHORTLIST]
        listed = best.place[row][best.place[row] >= 0]
        assert score[listed] == pytest.approx(top)
        assert best.log_likelihood[row, : len(top)] == pytest.approx(top - top[:1], abs=1e-9)
        assert best.offset_db[row, : len(top)] == pytest.approx(offset_db[listed])
        assert best.heard[row] == np.sum((scan < 0) & (places.heard_rate.sum(axis=0) > 0))


@given(sites())
def test_kriging_weights_solve_the_textbook_system(site):
    places, scans = site
    signatures = signatures_of(places, FLOOR_DBM)
    strength = csr_array(
        (signatures.strength, signatures.transmitter, signatures.starts), places.mean_dbm.shape
    )
    best = shortlist(readings(scans), smooth_map(places, 0.5, FLOOR_DBM))
    weights, mismatch = kriging_weights(readings(scans), signatures, best)
    for row, scan in enumerate(scans):
        count = np.sum(best.place[row] >= 0)
        if count == 0:
            assert not weights[row].any()
            continue
        offset_db = best.offset_db[row, : min(count, interpolation.OFFSET_PLACES)].mean()
        above_db = (scan - offset_db).clip(max=interpolation.STRONGEST_DBM) - signatures.zero_dbm
        own = (scan < 0) * above_db.clip(min=1) ** 2
        near = strength.toarray()[best.place[row, :count]] * np.where(
            scan < 0, 1, interpolation.UNHEARD_WEIGHT
        )
        distance = cdist([own], near, "braycurtis")[0]
        doubt = 1 - interpolation.DOUBT * best.log_likelihood[row, :count]
        system = np.ones((count + 1, count + 1))
        system[-1, -1] = 0
        system[:-1, :-1] -= cdist(near, near, "braycurtis")
        system[:-1, :-1] += np.diag(interpolation.NUGGET * distance.min() * doubt + 1e-6)
        assert weights[row, :count] == pytest.approx(
            np.linalg.solve(system, [*(1 - distance), 1])[:-1], abs=1e-6
        )
        assert mismatch[row] == pytest.approx(distance.min())


def test_blending_mixes_the_softened_likelihood_with_the_kriging():
    place, log_likelihood, kriged = np.full((2, SHORTLIST), -1), *np.zeros((2, 2, SHORTLIST))
    place[0, :3] = [2, 0, 1]
    log_likelihood[0, :3] = np.log([1, 0.5, 0.5])  # weights of 0.5, 0.25 and 0.25
    kriged[0, :3] = [0.3, 0.45, 0.25]
    best = Shortlist(place, log_likelihood, np.zeros_like(kriged), heard=np.array([4, 0]))
    xy, level = np.array([[10.0, 0], [0, 20], [0, 0]]), np.array([7, 7, 3])

    found = blend(best, kriged, xy, level, temperature=0.5, kriging_share=0.5)

    assert found.xy[0] == pytest.approx([3.5, 5.0])
    assert found.spread_m[0] ** 2 == pytest.approx([0.35, 0.25, 0.4] @ ((xy - [3.5, 5]) ** 2).sum(axis=1))
    assert found.level.tolist() == [7, -1]  # two lesser places outvote the best one
    assert np.isnan(found.xy[1]).all()


@given(sites())
def test_smoothing_is_an_average_that_never_crosses_floors(site):
    places, _ = site
    weights = smoothing_weights(places.xy, places.level, nugget=0.5).toarray()
    assert weights.sum(axis=1) == pytest.approx(1)
    assert weights.min() >= 0
    assert not weights[places.level[:, None] != places.level].any()


def test_a_larger_nugget_trusts_a_place_less_than_its_neighbours():
    xy, level = np.array([[0.0, 0], [1, 0]]), np.zeros(2, int)
    unshared = 1 - np.exp(-1 / 4)
    for nugget in (0.1, 2.0):
        own = 0.5 + 0.5 * unshared / (unshared + nugget)
        assert smoothing_weights(xy, level, nugget).toarray()[0] == pytest.approx([own, 1 - own])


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
