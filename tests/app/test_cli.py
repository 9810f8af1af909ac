import csv
import io
import json
import math
import socket

import pytest

from app.cli import cli
from tests.bench import RECEIVERS, rssi_at
from twin.demo.site import LAB


@pytest.mark.parametrize(
    "command", [each.name or each.callback.__name__.replace("_", "-") for each in cli.registered_commands]
)
def test_help_has_an_example(floortwin, command):
    assert f"Example: floortwin {command}" in floortwin(command, "--help")


def test_plan_and_route_print_json(floortwin):
    plan = json.loads(floortwin("plan", LAB, "--json"))
    assert (plan["width_m"], plan["height_m"]) == pytest.approx((15.54, 9.14), abs=0.01)
    route = json.loads(floortwin("route", LAB, "--from", "2,1.5", "--to", "13,5", "--json"))
    assert (route["points"][0], route["points"][-1]) == ([2, 1.5], [13, 5])
    assert route["length_m"] == pytest.approx(sum(stop["distance_m"] for stop in route["checkpoints"]))


def test_train_then_locate_gives_a_row_a_scan(floortwin, tmp_path):
    assert "Expected error" in floortwin("train", "survey.csv", "--out", "model")
    scans = [RECEIVERS, rssi_at(2, 4).values(), [100] * 5]
    (tmp_path / "scans.csv").write_text("\n".join(",".join(map(str, row)) for row in scans))
    header, fix, no_fix = csv.reader(io.StringIO(floortwin("locate", "model", "scans.csv")))
    assert header == ["x", "y", "floor", "building", "radius_m"]
    assert math.dist(map(float, fix[:2]), (2, 4)) < 1
    assert no_fix == [""] * 5


def test_track_gives_a_row_a_second_and_no_formula(floortwin, tmp_path):
    floortwin("train", "survey.csv", "--out", "model")
    readings = [
        f"{1767261600 + second}.5,=cart,{name},{dbm - second % 2}"
        for second in range(5)
        for name, dbm in rssi_at(8, 2).items()
    ]
    (tmp_path / "walk.csv").write_text("\n".join(["time,tag,receiver,rssi", *readings]))
    rows = list(csv.DictReader(io.StringIO(floortwin("track", "model", "walk.csv"))))
    assert [int(row["time"]) - 1767261600 for row in rows][:4] == [1, 2, 3, 4]
    assert {row["tag"] for row in rows} == {"'=cart"}
    assert math.dist((float(rows[-1]["x"]), float(rows[-1]["y"])), (8, 2)) < 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["plan", "missing.dxf"], "missing.dxf"),
        (["plan", LAB, "--role", "walls"], "LAYER=ROLE"),
        (["route", LAB, "--from", "2,1.5", "--to", "-5,2"], "outside"),
        (["route", LAB, "--from", "here", "--to", "5,2"], "not a point"),
        (["train", "survey.csv", "--out", "survey.csv"], "survey itself"),
        (["train", "survey.csv", "--model", "oracle"], "oracle"),
        (["locate", "survey.csv", "survey.csv"], "survey.csv: "),
        (["serve", "survey.csv", "--port", "0"], "cannot be opened as a site"),
        (["serve", "sqlite://", "--port", "0"], "needs a file"),
        (["replay", "survey.csv", "--url", "http://[bad"], "not an address"),
        (["demo", "--plan", "missing.dxf", "--port", "0"], "missing.dxf"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(floortwin, arguments, reason):
    assert reason in floortwin(*arguments, status=2)


def test_a_port_in_use_and_a_twin_that_is_away_are_named(floortwin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in floortwin("serve", "site", "--port", port, status=2)
    assert "No twin answers" in floortwin("replay", "survey.csv", "--url", f"127.0.0.1:{port}", status=2)


def test_a_place_classifier_prints_places_and_no_coordinates(floortwin, tmp_path):
    spots = {"dock": (1, 1), "store": (9, 1), "office": (5, 5)}
    rows = [
        ",".join([*(str(round(dbm) - scan % 3) for dbm in rssi_at(*spot).values()), place])
        for place, spot in spots.items()
        for scan in range(20)
    ]
    (tmp_path / "rooms.csv").write_text("\n".join([",".join([*RECEIVERS, "place"]), *rows]))
    assert "wrong places" in floortwin("train", "rooms.csv", "--model", "mknn", "--out", "model")
    located = list(csv.DictReader(io.StringIO(floortwin("locate", "model", "rooms.csv"))))
    assert [(row["x"], row["place"]) for row in located[::20]] == [("", place) for place in spots]
    tracked = list(csv.DictReader(io.StringIO(floortwin("track", "model", "rooms.csv"))))
    assert (tracked[-1]["x"], tracked[-1]["place"]) == ("", "office")
