"""What every model promises, the default included."""

import io
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from models.published import boosting, forest, schedule
from tests.models import hall
from tests.models.published import rooms
from twin.errors import InputError
from twin.radio.model import RadioModel
from twin.radio.recipe import MODEL_TITLES, Recipe
from twin.radio.training import fit, train

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
every_model = pytest.mark.parametrize("name", MODEL_TITLES)

NETWORKS = {"mlp", "dense", "cnn-adam", "cnn-sgd", "cnn-rmsprop", "image-cnn"}
ORIGIN = np.array([-7e6, 4.8e6])

GRID = np.array([(x, y, floor) for floor in (0, 1) for x in range(0, 31, 6) for y in range(0, 21, 5)])
SURVEYED = GRID.repeat(6, axis=0)
SURVEY = hall.survey_of(
    hall.measure(SURVEYED[:, :2], np.random.default_rng(0), SURVEYED[:, 2]),
    SURVEYED[:, :2] + ORIGIN,
    SURVEYED[:, 2],
)
XY, FLOOR = np.random.default_rng(1).random((300, 2)) * hall.SIZE_M, np.arange(300) % 2
DBM = hall.measure(XY, np.random.default_rng(2), FLOOR).round()
SCANS = hall.as_dicts(DBM)


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(schedule, "MOST_EPOCHS", 8)
    monkeypatch.setattr(forest, "MOST_TREES", 25)
    monkeypatch.setattr(boosting, "ROUNDS", 30)


@cache
def trained(name):
    return train(SURVEY, Recipe(model=name))


def assert_same(found, expected, within=0.0):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=within, rtol=0)


@every_model
def test_new_scans_are_found_near_their_place_and_on_their_floor(name):
    model = trained(name)
    fixes = model.locate(hall.fingerprints(DBM))
    error_m = hall.errors_m(fixes.xy - ORIGIN, XY)
    assert error_m.mean() < (6 if name in ("tree", "bayes") else 4)  # the middle of the hall would score 10
    assert np.mean(fixes.level == FLOOR) > 0.95
    assert np.mean(error_m <= fixes.radius_m) > 0.85
    assert error_m.mean() < model.expected.mean_m < 9  # a held-out place leaves a gap in this coarse grid
    assert (model.name, model.radios, model.names_places) == (name, hall.NAMES, False)
    assert model.radio_map("ap0").shape == (len(GRID),)


@every_model
def test_a_scan_is_located_the_same_alone_or_in_a_batch(name):
    together = trained(name).locate_scans(SCANS)
    for row in range(0, len(SCANS), 29):
        alone = trained(name).locate_scans([SCANS[row]])
        assert_same(alone, [column[row : row + 1] for column in together], within=1e-3)


@every_model
def test_a_scan_with_nothing_known_gives_no_fix_and_any_other_a_fix_inside(name):
    strange = [{"ap0": -140.0}, dict.fromkeys(hall.NAMES, -1.0)]
    fixes = trained(name).locate_scans([{}, {"stranger": -40}, {"ap0": np.nan, "ap1": 100}, *strange])
    assert (fixes.level >= 0).tolist() == [False, False, False, True, True]
    assert np.isnan(fixes.xy[:3]).all()
    assert np.isnan(fixes.radius_m[:3]).all()
    assert ((fixes.xy[3:] >= ORIGIN) & (fixes.xy[3:] <= ORIGIN + hall.SIZE_M)).all()
    assert trained(name).locate_scans([]).xy.shape == (0, 2)


@every_model
def test_a_stored_model_gives_the_same_fixes(name):
    model = trained(name)
    loaded = RadioModel.from_bytes(model.to_bytes())
    assert_same(loaded.locate_scans(SCANS), model.locate_scans(SCANS))
    for part in ("recipe", "transmitters", "levels", "expected", "settings", "learning_curve"):
        assert getattr(loaded, part) == getattr(model, part)
    np.testing.assert_equal(loaded.radio_map("ap3"), model.radio_map("ap3"))


@every_model
def test_fitting_repeats_exactly_and_silently_with_rising_progress(name, capfd):
    done = []
    again = fit(SURVEY, Recipe(model=name), lambda share, step: done.append(share))
    assert_same(again.locate_scans(SCANS)[:2], trained(name).locate_scans(SCANS)[:2])
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, 1)
    assert capfd.readouterr() == ("", "")


@every_model
def test_networks_alone_have_a_learning_curve_and_it_falls(name):
    curve = np.array(trained(name).learning_curve).reshape(-1, 2)
    assert len(curve) == (8 if name in NETWORKS else 0)
    assert (curve[-1:] < 0.8 * curve[:1]).all()


@every_model
def test_three_scans_of_one_transmitter_are_enough(name):
    survey = hall.survey_of([[-40], [-60], [-80]], [(0, 0), (5, 0), (10, 0)], names=("a",))
    model = RadioModel.from_bytes(train(survey, Recipe(model=name)).to_bytes())
    fixes = model.locate(survey.fingerprints)
    assert fixes.level.tolist() == [0, 0, 0]
    assert ((fixes.xy >= 0) & (fixes.xy <= (10, 0))).all()
    assert (fixes.radius_m > 0).all()


@every_model
def test_a_survey_that_names_places_trains_a_place_classifier(name):
    model = RadioModel.from_bytes(train(rooms.survey(), Recipe(model=name)).to_bytes())
    visit = rooms.survey(seed=1)
    fixes = model.locate(visit.fingerprints)
    assert (model.name, model.names_places, model.levels[2].place) == (name, True, "room 2")
    assert np.mean(fixes.level == visit.level) > 0.9
    assert model.expected.level_hit_rate > 0.9
    assert not np.any([model.expected.p90_m, *fixes.xy.ravel(), *fixes.radius_m])
    assert model.locate_scans([{"stranger": -40}]).level.tolist() == [-1]


@pytest.mark.parametrize("name", ["bayes", "tree", "forest", "svm", "boosting", "mlp"])
def test_grid_search_keeps_the_usual_settings_unless_others_do_better(name):
    survey = rooms.survey(places=3, scans=5)
    usual, searched = (train(survey, Recipe(model=name, grid_search=search)) for search in (False, True))
    assert searched.expected.level_hit_rate >= usual.expected.level_hit_rate
    assert (searched.settings == usual.settings) == (searched.expected == usual.expected)


def damaged_copies(array):
    yield None
    yield np.array([{}], object)
    yield array[None]
    yield np.full_like(array, np.nan if array.dtype.kind == "f" else -1)
    if array.dtype.kind == "i":
        yield array + 10**6


@every_model
def test_a_file_with_any_array_damaged_is_refused(name):
    stored = dict(np.load(io.BytesIO(trained(name).to_bytes())))
    for key in stored.keys() - {"header"}:
        for damaged in damaged_copies(stored[key]):
            file = io.BytesIO()
            np.savez(file, **{each: a for each, a in (stored | {key: damaged}).items() if a is not None})
            with pytest.raises(InputError, match="damaged"):
                RadioModel.from_bytes(file.getvalue())


def test_loading_and_locating_import_neither_scikit_learn_nor_tensorflow(tmp_path):
    for name in MODEL_TITLES:
        (tmp_path / name).write_bytes(trained(name).to_bytes())
    program = """
import pathlib, sys
from twin.radio.model import RadioModel
models = [RadioModel.from_bytes(path.read_bytes()) for path in pathlib.Path(sys.argv[1]).iterdir()]
fixes = sum(model.locate_scans([{"ap0": -50}]).level[0] >= 0 for model in models)
print(fixes, {"sklearn", "tensorflow", "keras"} & set(sys.modules))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path], cwd=Path(__file__).parents[3]
    )
    assert printed.strip() == b"15 set()"
