"""The NumPy evaluation of each method gives what its library would."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from models.published import keras_networks
from models.published.bayes import NaiveBayes
from models.published.boosting import Boosting
from models.published.forest import Forest
from models.published.mlp import network_of
from models.published.neighbours import Neighbours
from models.published.network import Network, as_images
from models.published.predictor import Examples, FitLog
from models.published.schedule import plain_gain
from models.published.svm import SupportVectors
from tests.models import hall


def strengths_at(xy, seed):
    dbm = hall.measure(xy, np.random.default_rng(seed))
    return np.where(dbm < 0, dbm + 105, 0).astype(np.float32)


XY = np.random.default_rng(0).random((300, 2)) * hall.SIZE_M
KNOWN, NEW = strengths_at(XY, 1), strengths_at(XY, 2)


@pytest.fixture(params=[2, 7], ids="{} labels".format)
def label(request):
    """The libraries treat two labels as a case of its own."""
    return (XY[:, 0] / hall.SIZE_M[0] * request.param).astype(np.int64)


@pytest.mark.parametrize(("power", "weights"), [(2, "uniform"), (1, "uniform"), (1, "distance")])
def test_neighbours_equal_a_k_d_tree(power, weights):
    examples = Examples(KNOWN, XY, np.zeros(len(XY), np.int64))
    ours = Neighbours.fit(examples, FitLog(), k=5, power=power, weighted=weights == "distance")
    theirs = KNeighborsRegressor(5, weights=weights, algorithm="kd_tree", p=power).fit(KNOWN, XY)
    scans = np.concatenate([NEW, KNOWN[:9]])
    np.testing.assert_allclose(ours.predict(scans).xy, theirs.predict(scans), atol=1e-4)


def test_mknn_votes_as_scikit_learn_does(label):
    ours = Neighbours.fit(Examples(KNOWN, 0 * XY, label), FitLog(), k=5, power=1, weighted=True)
    theirs = KNeighborsClassifier(5, weights="distance", algorithm="kd_tree", p=1).fit(KNOWN, label)
    np.testing.assert_equal(ours.predict(NEW).level, theirs.predict(NEW))


def test_naive_bayes_equals_scikit_learn(label):
    ours = NaiveBayes.fit(KNOWN, label, FitLog(), smoothing=0.01)
    theirs = GaussianNB(var_smoothing=0.01).fit(KNOWN.astype(float), label)
    np.testing.assert_allclose(ours.scores(NEW), theirs.predict_joint_log_proba(NEW.astype(float)))


def test_the_tree_equals_scikit_learn(label):
    ours = Forest.fit_tree(KNOWN, label, FitLog(), leaf_scans=3)
    theirs = DecisionTreeClassifier(min_samples_leaf=3, random_state=0).fit(KNOWN, label)
    np.testing.assert_allclose(ours.scores(NEW), theirs.predict_proba(NEW))


def test_the_forest_equals_scikit_learn(label):
    theirs = RandomForestClassifier(12, min_samples_leaf=2, random_state=0).fit(KNOWN, label)
    np.testing.assert_allclose(Forest.of(theirs.estimators_).scores(NEW), theirs.predict_proba(NEW))


def test_the_svm_equals_scikit_learn(label):
    theirs = SVC(C=10, gamma=1e-4).fit(csr_array(KNOWN), label)
    np.testing.assert_equal(SupportVectors.of(theirs).scores(NEW).argmax(axis=1), theirs.predict(NEW))


def test_boosting_equals_scikit_learn(label):
    options = {"n_estimators": 8, "init": "zero", "random_state": 0}
    x, y = (GradientBoostingRegressor(**options).fit(KNOWN, axis) for axis in XY.T)
    level = GradientBoostingClassifier(**options).fit(KNOWN, 3 * label)
    found = Boosting.of([x, y, level], np.zeros(2), level.classes_).predict(NEW)
    np.testing.assert_allclose(found.xy, np.column_stack([x.predict(NEW), y.predict(NEW)]))
    np.testing.assert_equal(found.level, level.predict(NEW))


def test_the_mlp_equals_scikit_learn(label):
    gain = plain_gain(KNOWN.shape[1])
    theirs = MLPClassifier((9,), random_state=0).partial_fit(KNOWN * gain, label, classes=np.unique(label))
    ours = softmax(network_of(theirs, gain).scores(NEW), axis=1)
    np.testing.assert_allclose(ours, theirs.predict_proba(NEW * gain), atol=1e-5)


@pytest.mark.parametrize(
    ("pixels", "stack"),
    [
        ((1, 24), lambda: keras_networks.dense_stack(10, outputs=4)),
        ((1, 25), lambda: keras_networks.convolution_stack((1, 5), outputs=4)),
        ((6, 6), lambda: keras_networks.convolution_stack((3, 3), outputs=4)),
    ],
    ids=["dense", "line", "image"],
)
def test_networks_equal_keras(pixels, stack):
    keras, random = keras_networks.keras, np.random.default_rng(0)
    theirs = keras.Sequential([keras.Input((*pixels, 1)), *stack()])
    for weight in theirs.weights:
        span = (0.5, 2) if weight.name in ("gamma", "moving_variance") else (-0.3, 0.3)
        weight.assign(random.uniform(*span, weight.shape))
    gain = random.random(pixels, np.float32) / 105
    ours = Network(gain, keras_networks.layers_of(theirs)).scores(NEW)
    assert ours.std(axis=0).min() > 1e-4
    np.testing.assert_allclose(ours, theirs(as_images(NEW, gain)).numpy(), atol=1e-5)
