"""How scans become the inputs and labels of the published methods."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from models.locating.readings import Readings
from models.published import svm
from models.published.classifier import MOST_LABELS, place_labels
from models.published.cnn import hadamard_gain
from models.published.correlation import correlation_with_position
from models.published.network import as_images
from models.published.predictor import FitLog
from models.published.schedule import Schedule
from models.published.strengths import shift_for, strengths_of
from models.published.trees import Trees


def test_strengths_run_from_0_for_not_heard_to_105():
    scans = Readings.from_matrix(csr_array([[-104.0, 0, -1], [0, -130, -50]]))
    assert strengths_of(scans, 3, shift_for(np.array([-104.0]))).tolist() == [[1, 0, 104], [0, 1, 55]]


def test_a_more_sensitive_radio_keeps_its_weak_readings_apart():
    scans = Readings.from_matrix(csr_array([[-120.0, -110]]))
    assert strengths_of(scans, 2, shift_for(scans.dbm)).tolist() == [[1, 11]]


def test_correlation_is_pearson_s_with_the_closer_of_x_and_y():
    random = np.random.default_rng(0)
    xy = random.random((50, 2)) * 20
    dbm = np.column_stack([-40 - xy[:, 1], random.uniform(-90, -40, 50) * (xy[:, 0] > 9), np.full(50, -60)])
    pearson = np.corrcoef(np.where(dbm[:, 1] < 0, dbm[:, 1] + 105, 0), xy[:, 0])[0, 1]
    assert correlation_with_position(csr_array(dbm), xy) == pytest.approx([1, pearson, 0], abs=1e-6)


def test_each_surveyed_place_has_a_label_until_there_are_too_many():
    xy = np.mgrid[:40, :40].reshape(2, -1).T.astype(float)
    few = place_labels(xy[:300].repeat(2, axis=0), np.zeros(600, np.int64))
    assert few.tolist() == np.arange(300).repeat(2).tolist()
    assert MOST_LABELS / 2 < place_labels(xy, np.zeros(1600, np.int64)).max() < MOST_LABELS


def test_named_places_are_never_merged():
    assert place_labels(np.zeros((1500, 2)), np.arange(1500)).max() == 1499


def test_the_hadamard_image_dims_a_transmitter_that_tells_no_places_apart():
    strengths = np.array([[21, 40, 0], [21, 60, 0], [84, 40, 105], [84, 60, 105]], np.float32)
    images = as_images(strengths, hadamard_gain(strengths, np.array([0, 0, 1, 1])))
    np.testing.assert_allclose(images[3, :, :, 0], [[0.8, 0], [1, 0]], atol=1e-6)


def test_a_network_is_validated_on_other_scans_but_sees_every_place():
    place = np.concatenate([np.arange(100), np.full(100, 100)])
    training, validation, _ = Schedule.for_places(place)
    assert (len(validation), len(set(training))) == (20, 180)
    assert set(place[training]) == set(place)
    assert not set(training) & set(validation)


def test_a_sampled_svm_keeps_a_rare_place(monkeypatch):
    monkeypatch.setattr(svm, "MOST_SCANS", 9)
    label = np.repeat([0, 1, 2], [100, 1, 100])
    strengths = (30 * label + np.random.default_rng(0).random(201))[:, None].astype(np.float32)
    machine = svm.SupportVectors.fit(strengths, label, FitLog(), penalty=10, sharpness=1)
    assert machine.counts.sum() <= 9
    assert (machine.scores(strengths).argmax(axis=1) == label).all()


def test_a_stored_tree_with_a_loop_is_refused():
    tree = Trees(np.array([0]), np.zeros(3, int), np.zeros(3), np.array([[1, 2], [2, 1], [0, 0]]))
    with pytest.raises(ValueError, match="loops"):
        Trees.from_arrays(tree.to_arrays(), transmitters=1)
