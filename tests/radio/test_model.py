import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models import hall
from twin.errors import InputError
from twin.levels import Level
from twin.radio.model import RadioModel
from twin.radio.training import train

DBM = hall.measure(np.random.default_rng(0).random((50, 2)) * hall.SIZE_M, np.random.default_rng(1))
SCANS = hall.as_dicts(DBM)


@pytest.fixture(scope="module")
def model():
    return train(hall.survey())


@pytest.fixture(scope="module")
def small():
    dbm = [[-50, -70], [-54, 0], [-60, -60], [-70, 0]]
    return train(hall.survey_of(dbm, [(0, 0), (0, 0), (5, 0), (10, 0)], names=("a", "b")))


def assert_same(found, expected, within=1e-4):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=within, rtol=0)


@given(order=st.permutations(range(25)))
def test_columns_are_matched_by_name_and_strangers_ignored(model, order):
    names, dbm = (*hall.NAMES, "stranger"), np.column_stack([DBM, np.full(len(DBM), -30)])
    shuffled = hall.fingerprints(dbm[:, order], tuple(names[column] for column in order))
    assert_same(model.locate(shuffled), model.locate_scans(SCANS))


def test_a_scan_is_located_the_same_alone_or_in_a_batch(model):
    assert_same(model.locate_scans(SCANS[7:8]), [column[7:8] for column in model.locate_scans(SCANS)], 0)


def test_a_scan_with_nothing_known_gives_no_fix(model):
    fixes = model.locate_scans([{}, SCANS[0], {"stranger": -40}, {"ap0": float("nan"), "ap1": 100}])
    assert fixes.level.tolist() == [-1, 0, -1, -1]
    assert np.isnan(fixes.xy[[0, 2, 3]]).all()
    assert np.isnan(fixes.radius_m[[0, 2, 3]]).all()
    assert model.locate_scans([]).xy.shape == (0, 2)


@given(scan=st.dictionaries(st.sampled_from(hall.NAMES), st.floats(-150, -0.1), min_size=1))
def test_any_known_readings_give_a_fix_inside_the_surveyed_area(model, scan):
    fixes = model.locate_scans([scan])
    assert ((fixes.xy >= 0) & (fixes.xy <= hall.SIZE_M)).all()
    assert fixes.level[0] in (0, 1)
    assert 0 < fixes.radius_m[0] < np.inf


def test_threads_may_share_a_model(model):
    with ThreadPoolExecutor(4) as threads:
        for fixes in threads.map(model.locate_scans, [SCANS * 5] * 12):
            assert_same(fixes, model.locate_scans(SCANS * 5), 0)


def test_the_radio_map_is_the_mean_of_what_each_place_heard(small):
    np.testing.assert_equal(small.radio_map("a"), [-52, -60, -70])
    np.testing.assert_equal(small.radio_map("b"), [-70, -60, np.nan])
    assert np.isnan(small.radio_map("stranger")).all()


def test_a_stored_model_keeps_its_names_and_its_fixes(model):
    named = replace(model, levels=(Level(None, "G"), Level("Halle Süd", -1)))
    loaded = RadioModel.from_bytes(named.to_bytes())
    assert (loaded.name, loaded.transmitters, loaded.levels) == ("default", hall.NAMES, named.levels)
    assert loaded.expected == model.expected
    assert_same(loaded.locate_scans(SCANS), model.locate_scans(SCANS), 0)


def test_loading_and_tracking_import_neither_scikit_learn_nor_polars(small):
    program = """
import sys
from twin.radio.tracking import RadioModel, Scan, Tracker
found = Tracker(RadioModel.from_bytes(sys.stdin.buffer.read())).update([Scan("cart", 0, {"a": -50})])
print(found.tags, {"sklearn", "polars"} & set(sys.modules))
"""
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", program], input=small.to_bytes(), cwd=root)
    assert printed.strip() == b"['cart'] set()"


def rewritten(model, header=(), **arrays):
    stored = dict(np.load(io.BytesIO(model.to_bytes())))
    text = json.dumps(json.loads(stored["header"].tobytes()) | dict(header))
    file = io.BytesIO()
    np.savez(file, **stored | {"header": np.frombuffer(text.encode(), np.uint8)} | arrays)
    return file.getvalue()


def test_a_model_of_another_format_says_to_train_again(small):
    assert RadioModel.from_bytes(rewritten(small)).transmitters == ("a", "b")
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        RadioModel.from_bytes(rewritten(small, {"floortwin_model": 99}))


@pytest.mark.parametrize(
    "change",
    [
        {"transmitter": [0, 1, 0, 2, 0]},
        {"transmitter": [0, 1, 0, -1, 0]},
        {"transmitter": [0, 0, 0, 1, 0]},
        {"transmitter": [0.0, 1, 0, 1, 0]},
        {"starts": [0, 9, 4, 5]},
        {"starts": [-3, 2, 4, 5]},
        {"starts": [0, 2, 5]},
        {"level": [0, 0, 1]},
        {"level": [0, 0]},
        {"xy": np.full((3, 2), np.nan)},
        {"dbm": [-50.0, 50, -50, -50, -50]},
        {"dbm": [-50.0]},
        {"heard_rate": np.zeros(5)},
        {"xy": np.array([{}], object)},
        {"header": {"transmitters": ["a"]}},
        {"header": {"levels": []}},
        {"header": {"recipe": {"model": "forest"}}},
        {"header": {"recipe": {"model": "oracle"}}},
    ],
    ids=str,
)
def test_a_model_whose_parts_do_not_fit_is_refused(small, change):
    with pytest.raises(InputError, match="damaged"):
        RadioModel.from_bytes(rewritten(small, **change))


@pytest.mark.parametrize("content", [b"", b"x,y,ap1\n0,0,-50\n", b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file_is_refused(content):
    with pytest.raises(InputError, match="not a Floortwin model"):
        RadioModel.from_bytes(content)


@given(share=st.floats(0, 0.999), flip=st.integers(1, 255))
def test_a_cut_or_altered_file_is_refused_or_unharmed(small, share, flip):
    content = bytearray(small.to_bytes())
    at = int(share * len(content))
    with pytest.raises(InputError):
        RadioModel.from_bytes(bytes(content[:at]))
    content[at] ^= flip
    with suppress(InputError):
        loaded = RadioModel.from_bytes(bytes(content))
        assert_same(loaded.locate_scans([{"a": -55}]), small.locate_scans([{"a": -55}]), 0)
