import cmath
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bench import RECEIVERS, Bench, rssi_at, survey_csv
from twin.errors import InputError
from twin.jobs.jobs import JobState
from twin.messages import parse
from twin.radio.aligning import AlignRequest
from twin.radio.alignment import Alignment
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.sampling import Sample
from twin.radio.trained import Source
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.uploads import train_on_lesson


def elsewhere(x, y):
    """In feet, with the axes swapped, from a far origin."""
    return 1000 + y / 0.3048, 500 + x / 0.3048


def pairs_at(*points):
    return [{"survey": elsewhere(*point), "plan": point} for point in points]


@pytest.fixture
def twin(database, monkeypatch):
    """It trains in this process, as a child for each training would cost seconds."""
    twin = Bench(database, robots=[]).twin

    def follow(job, paths):
        twin.jobs._finish(job, train_on_lesson(paths, job.options, lambda *_: None))

    monkeypatch.setattr(twin.jobs, "_follow_child", follow)
    return twin


def finished(twin, job):
    twin.jobs.run_next()
    assert twin.jobs.get(job.id).state == JobState.DONE, twin.jobs.get(job.id).message
    return twin.models.records.latest()[0]


def upload(twin, name="feet.csv", add=False, **written):
    content = io.BytesIO(survey_csv(written=elsewhere, **written))
    return finished(twin, twin.training.upload(name, content, SurveyOptions(), add=add))


def align(twin, model, **request):
    return finished(twin, twin.aligning.apply(model.id, AlignRequest(**request)))


def located(twin, x, y):
    return twin.snapshot.model.locate_scans([rssi_at(x, y)]).xy[0]


@given(st.floats(-3, 3), st.floats(-3.1, 3.1), st.floats(-1e6, 1e6), st.booleans())
def test_any_shift_turn_scale_and_mirror_is_found_and_can_be_reversed(log_scale, turn_rad, shift_m, mirrored):
    survey = np.array([0, 7 + 1j, 2 + 5j, -3 + 2j])
    plan = cmath.rect(10**log_scale, turn_rad) * (survey.conj() if mirrored else survey) + shift_m
    pairs = [
        {"survey": (a.real, a.imag), "plan": (b.real, b.imag)} for a, b in zip(survey, plan, strict=True)
    ]
    fit = Alignment(pairs=pairs, mirrored=mirrored)
    assert (fit.scale, fit.turn_rad) == pytest.approx((10**log_scale, turn_rad), rel=1e-5, abs=1e-5)
    assert (*fit.shift_m, fit.residual_m) == pytest.approx((shift_m, 0, 0), abs=1e-5)
    assert fit.to_survey(fit.to_plan([(4, -9)]))[0] == pytest.approx((4, -9), abs=1e-4)


@pytest.mark.parametrize(
    ("survey", "plan", "cause"),
    [
        ((0, 0), (5, 5), "share a point of the survey"),
        ((5, 5), (1, 1), "of the plan"),
        ((1e-200, 0), (2, 2), "scale"),
    ],
)
def test_pairs_that_give_no_fit_are_refused(survey, plan, cause):
    with pytest.raises(InputError, match=cause):
        parse(Alignment, {"pairs": [{"survey": (0, 0), "plan": (1, 1)}, {"survey": survey, "plan": plan}]})


def test_an_aligned_survey_stays_in_the_plans_coordinates_until_it_is_undone(twin, database):
    waiting = upload(twin)
    assert waiting.is_off_the_plan
    twin.siting.place([AccessPoint(name, *elsewhere(*point)) for name, point in RECEIVERS.items()])
    along_a_wall = AlignRequest(pairs=pairs_at((0.5, 0.5), (9.5, 0.5)))
    assert twin.aligning.fit(waiting.id, along_a_wall).alignment.mirrored

    live = align(twin, waiting, pairs=pairs_at((0.5, 0.5), (9.5, 0.5), (2.5, 5.5)), with_access_points=True)
    assert [model.state for model in twin.models.records.latest()] == ["live"]
    assert math.dist(located(twin, 8, 4), (8, 4)) < 1
    assert [(point.x, point.y) for point in twin.siting.points()] == list(RECEIVERS.values())
    assert twin.aligning.spots(live.id)[0].min(axis=0) == pytest.approx(elsewhere(0.5, 0.5), abs=0.1)

    twin.training.use(upload(twin, "more.csv", add=True, noise_db=1.9).id)
    readings = "".join(f"1800000000,t,{name},{dbm},,3,3,0,\r\n" for name, dbm in rssi_at(3, 3).items())
    twin.sampling.records.add(Sample(tag="t", spot=(3, 3), floor=0, readings=5), readings.encode())
    finished(twin, twin.training.with_samples())
    live = finished(twin, twin.training.retrain(Recipe(weakest_dbm=-110)))
    restarted = Bench(database, robots=[]).twin
    assert live.survey_name == "feet.csv + more.csv + recorded-on-the-map.csv"
    assert (restarted.snapshot.model.places.xy.max(axis=0), restarted.snapshot.misfit) == (
        pytest.approx((9.5, 5.5), abs=0.1),
        None,
    )

    assert not align(twin, live, pairs=[]).alignments
    assert math.dist(located(twin, 8, 4), elsewhere(8, 4)) < 5
    assert (twin.siting.points()[0].x, twin.siting.points()[0].y) == pytest.approx(elsewhere(0, 0))
    assert "outside the plan" in twin.snapshot.misfit


def test_each_floor_has_its_own_alignment(twin):
    header, *rows = survey_csv().decode().splitlines()
    _, *upstairs = survey_csv(written=elsewhere).decode().splitlines()
    table = "\n".join([f"floor,{header}", *(f"0,{row}" for row in rows), *(f"1,{row}" for row in upstairs)])
    waiting = finished(twin, twin.training.upload("two.csv", io.BytesIO(table.encode()), SurveyOptions()))
    with pytest.raises(InputError, match="no floor 2"):
        align(twin, waiting, floor=2, pairs=pairs_at((1, 1), (2, 2)))
    align(twin, waiting, floor=1, pairs=pairs_at((0.5, 0.5), (9.5, 0.5), (2.5, 5.5)))
    places = twin.snapshot.model.places
    for level in (0, 1):
        assert places.xy[places.level == level].max(axis=0) == pytest.approx((9.5, 5.5), abs=0.1)


def test_a_source_stored_before_there_were_alignments_has_none():
    assert Source.model_validate({"name": "old.csv", "options": {}}).alignments == ()
