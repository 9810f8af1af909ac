import io
import math

import numpy as np
import pytest

from tests.bench import RECEIVERS, Bench, rssi_at, survey_csv
from twin.errors import InputError
from twin.messages import ScanMessage
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.sampling import SampleRequest
from twin.radio.workbench.path_loss import AccessPoint
from twin.snapshot import kpis


@pytest.fixture
def bench(database):
    return Bench(database, robots=[])


def finished(bench, job):
    bench.twin.jobs.run_next()
    job = bench.twin.jobs.get(job.id)
    assert job.state == "done", job.message
    return bench.twin.models.records.latest()[0]


def upload(bench, name, content, **more):
    return bench.twin.training.upload(name, io.BytesIO(content), SurveyOptions(), **more)


def record(bench, spot, backlog=()):
    rng = np.random.default_rng(0)
    bench.twin.map_survey.record(SampleRequest(tag="phone", spot=spot))
    bench.twin.receive_scans(backlog)
    for _ in range(10):
        rssi = {name: dbm + rng.normal() for name, dbm in rssi_at(*spot).items()}
        bench.twin.receive_scans([ScanMessage(tag=tag, rssi=rssi) for tag in ("phone", "passer-by")])
        bench.run(1.1)
    bench.twin.map_survey.step()


def test_an_upload_adds_to_the_survey_or_replaces_it_and_another_recipe_keeps_it(bench):
    first = upload(bench, "first.csv", survey_csv(width_m=5))
    with pytest.raises(InputError, match="being trained"):
        upload(bench, "early.csv", survey_csv(), add=True)
    assert finished(bench, first).report.scans == 120
    added = finished(bench, upload(bench, "second.csv", survey_csv(noise_db=0.5), add=True))
    assert (added.state, added.survey_name, added.report.scans) == ("live", "first.csv + second.csv", 360)

    bench.twin.models.remove(1)  # its file is still part of the live survey
    chosen = finished(bench, bench.twin.training.retrain(Recipe(model="knn-euclidean")))
    assert (chosen.state, chosen.report.scans) == ("live", 360)
    assert bench.twin.snapshot.model.name == "knn-euclidean"

    replaced = finished(bench, upload(bench, "third.csv", survey_csv()))
    assert (replaced.report.scans, replaced.recipe.model) == (240, "knn-euclidean")


def test_a_site_starts_from_its_access_points_and_takes_in_samples(bench):
    with pytest.raises(InputError, match="Place them first"):
        bench.twin.training.with_samples(predicted=True)
    bench.twin.siting.place([AccessPoint(name.upper(), x, y) for name, (x, y) in RECEIVERS.items()])
    assert finished(bench, bench.twin.training.with_samples()).predicted
    assert math.dist(bench.twin.snapshot.model.locate_scans([rssi_at(8, 4)]).xy[0], (8, 4)) < 2.5

    suggested = bench.twin.map_survey.where_to_measure(0)[0]
    record(bench, suggested, backlog=[ScanMessage(tag="phone", time=bench.now_s - 300, rssi=rssi_at(1, 1))])
    [sample] = bench.twin.sampling.records.latest()
    assert (sample.tag, sample.readings) == ("phone", 50)
    retrained = finished(bench, bench.twin.jobs.recent("survey")[0])
    assert (retrained.state, retrained.survey_name) == (
        "live",
        "Prediction from the plan + recorded-on-the-map.csv",
    )
    assert math.dist(bench.twin.snapshot.model.locate_scans([rssi_at(*suggested)]).xy[0], suggested) < 1.5
    assert math.dist(bench.twin.map_survey.where_to_measure(0)[0], suggested) > 1


def test_a_recording_that_hears_nothing_or_is_outside_makes_no_sample(bench):
    with pytest.raises(InputError, match="outside"):
        bench.twin.map_survey.record(SampleRequest(tag="phone", spot=(50, 1)))
    bench.twin.map_survey.record(SampleRequest(tag="off", spot=(1, 1)))
    bench.run(11)
    bench.twin.map_survey.step()
    assert (bench.twin.sampling.silent_tag, bench.twin.sampling.records.latest()) == ("off", [])


def test_access_points_are_uploaded_moved_and_removed(bench):
    siting = bench.twin.siting
    assert siting.upload("aps.csv", io.BytesIO(b"receiver;x;y\nA;1,5;2\nB;3;4\n"), SurveyOptions(), 2) == 2
    siting.place([AccessPoint(" a ", 7, 7, 2)])
    siting.remove("B")
    assert siting.points() == [AccessPoint("a", 7, 7, 2)]


def test_under_a_place_classifier_a_tag_has_a_place_and_no_coordinates(bench, database):
    rng = np.random.default_rng(0)
    lines = [",".join([*RECEIVERS, "place"])]
    for place, spot in {"dock": (1, 1), "store": (9, 1), "office": (5, 5)}.items():
        lines += [
            ",".join([*(f"{dbm + rng.normal():.0f}" for dbm in rssi_at(*spot).values()), place])
            for _ in range(30)
        ]
    assert finished(bench, upload(bench, "rooms.csv", "\n".join(lines).encode())).names_places
    bench.twin.receive_scans([ScanMessage(tag="cart", rssi=rssi_at(9, 1))])
    bench.twin.save_positions()
    cart = Bench(database, [], bench.now_s).assets()["cart"]
    assert (cart.place, cart.x, cart.y, cart.radius_m) == ("store", None, None, None)
    assert kpis(bench.twin.snapshot).error_m is None


def test_an_addition_is_neither_doubled_nor_lost_behind_one_that_waits(bench):
    finished(bench, upload(bench, "first.csv", survey_csv()))
    with pytest.raises(InputError, match=r"already, as first\.csv"):
        upload(bench, "copy.csv", survey_csv(), add=True)
    assert finished(bench, upload(bench, "noisy.csv", survey_csv(noise_db=9), add=True)).state == "waiting"
    with pytest.raises(InputError, match="waits for your decision"):
        upload(bench, "more.csv", survey_csv(noise_db=1), add=True)


def test_a_replacement_takes_neither_the_filters_nor_the_samples_of_the_old_survey(bench, database):
    finished(
        bench, upload(bench, "first.csv", survey_csv(noise_db=3), recipe=Recipe(model="mknn", pearson=0.5))
    )
    assert "ap5" in bench.twin.snapshot.model.filtered_out
    for _ in range(400):
        bench.twin.receive_scans([ScanMessage(tag="cart", rssi=rssi_at(2, 2))])
        bench.now_s += 1
    assert {radio.name: radio.state for radio in bench.twin.health.report(bench.now_s)}["ap5"] == "ok"
    record(bench, (2, 2))
    assert finished(bench, bench.twin.jobs.recent("survey")[0]).sample_ids == (1,)

    replaced = finished(bench, upload(bench, "second.csv", survey_csv(noise_db=1)))
    assert (replaced.state, replaced.recipe) == ("live", Recipe(model="mknn"))
    record(bench, (8, 2))
    bench.twin.jobs.cancel(bench.twin.jobs.recent("survey")[0].id)
    restarted = Bench(database, [], bench.now_s)
    restarted.twin.map_survey.step()
    assert finished(restarted, restarted.twin.jobs.recent("survey")[0]).sample_ids == (2,)


def test_a_prediction_needs_access_points_on_the_plan_and_yields_to_a_measured_survey(bench):
    bench.twin.siting.place([AccessPoint(name, 100 * x, 100 * y) for name, (x, y) in RECEIVERS.items()])
    with pytest.raises(InputError, match="in metres"):
        bench.twin.training.with_samples(predicted=True)
    bench.twin.siting.place([AccessPoint(name, x, y) for name, (x, y) in RECEIVERS.items()])
    predicted = finished(bench, bench.twin.training.with_samples())

    now, placed = bench.twin.snapshot, bench.twin.siting.points()
    forecast, placed_m = now.floors.at(0).planner.weigh(list(RECEIVERS.values()), placed, now.model)
    assert forecast.mean_error_m == pytest.approx(placed_m) == predicted.expected.mean_m

    measured = finished(bench, upload(bench, "rough.csv", survey_csv(noise_db=10)))
    assert measured.expected.mean_m > predicted.expected.mean_m
    assert measured.state == "live"
