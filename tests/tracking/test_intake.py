"""Overload, floods of names, wrong clocks and a full disk, on a twin that is stepped by hand."""

import io
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.running import wait_until
from tests.bench import Bench, rssi_at, survey_csv
from twin import live_floor
from twin.errors import Busy, InputError, Unavailable
from twin.loop import Loop
from twin.messages import PositionMessage, RobotReport, ScanBatch, ScanMessage, parse
from twin.radio import on_all_cores
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.trained import train_on_file
from twin.site.floors import Floors
from twin.store import assets
from twin.store.files import add_file
from twin.store.saved_assets import load_assets
from twin.tracking import intake, presence
from twin.tracking.tags import TagChange
from twin.units import DAY_S


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    survey = tmp_path_factory.mktemp("survey") / "survey.csv"
    survey.write_bytes(survey_csv())
    return train_on_file(survey, SurveyOptions(), Recipe())


@pytest.fixture
def bench(database, trained):
    ModelShelf(database).add(trained, [add_file(database, "survey.csv", io.BytesIO(b"x"))], Floors({}), 0)
    return Bench(database, robots=[])


def scan(tag, x=2.0, **more):
    return ScanMessage(tag=tag, rssi=rssi_at(x, 5), **more)


def place(bench, names, x=0.0, **more):
    bench.twin.receive_positions([PositionMessage(id=name, x=x, y=0, **more) for name in names])


def stored(database):
    return {each.id: each.x for each in load_assets(database).snapshot().each()}


def test_waiting_scans_are_located_together_and_more_are_refused_at_once(bench, monkeypatch):
    def locate(scans, *rest):
        sizes.append(len(scans))
        go_on.wait(60)
        return really_locate(scans, *rest)

    twin, sizes, go_on = bench.twin, [], threading.Event()
    really_locate = twin._presence.locate
    monkeypatch.setattr(twin._presence, "locate", locate)
    monkeypatch.setattr(intake, "MAX_WAITING", 4)
    with ThreadPoolExecutor(3) as senders:
        sent = [senders.submit(twin.receive_scans, [scan("first")])]
        wait_until(lambda: sizes)
        sent.append(senders.submit(twin.receive_scans, [scan("a"), scan("b")]))
        sent.append(senders.submit(twin.receive_scans, [ScanMessage(tag="deaf", rssi={})]))
        wait_until(lambda: len(twin.intake._parcels) == 2)
        with pytest.raises(Busy):
            twin.receive_scans([scan("late")])
        go_on.set()
    assert ([each.result() for each in sent], sizes) == ([1, 2, 0], [1, 3])
    assert (twin.receive_scans([scan("late")]), twin.intake.scans_taken, twin.intake.refused) == (1, 5, 1)


def test_a_flood_of_names_locks_out_no_known_or_named_tag_and_is_soon_forgotten(bench, database, monkeypatch):
    monkeypatch.setattr(intake, "MAX_ASSETS", 3)
    monkeypatch.setattr(presence, "CROWDED_FROM", 3)
    twin = bench.twin
    place(bench, ["cart"])
    twin.tags.change(["new badge"], TagChange(name="Ann"))
    bench.now_s += 100
    with pytest.raises(intake.NoRoom, match="at most 3 assets") as refusal:
        twin.receive_scans(
            [*(scan(f"x{n}", kind="person") for n in range(9)), scan("cart"), scan("new badge")]
        )
    twin.receive_robot(RobotReport(id="robot", x=1, y=1))
    assert len(refusal.value.ids) == 7 and refusal.value.ids.isdisjoint(twin.tags.naming.tags)
    assert set(bench.assets()) == {"cart", "new badge", "robot", "x0", "x1"}
    assert bench.assets()["cart"].x == pytest.approx(2, abs=1)

    bench.now_s += presence.PASSING_KEPT_S + 20
    twin.step()
    place(bench, ["newcomer"])
    assert set(stored(database)) == set(bench.assets()) == {"cart", "newcomer"}


def test_names_that_get_no_fix_and_endless_floors_leave_the_radio_alone(bench, monkeypatch):
    monkeypatch.setattr(assets, "MAX_LEVELS", 1)
    place(bench, ["a"], floor="one")
    with pytest.raises(InputError, match="floors"):
        place(bench, ["b"], floor="another")
    wheels_only = [ScanMessage(tag=f"x{n}", rssi={f"ap {n}": -50}, odometry=(0, 0, 0)) for n in range(50)]
    assert bench.twin.receive_scans([*wheels_only, scan("cart")]) == 1
    assert list(bench.twin._presence._tracker._slots) == ["cart"]


def test_the_database_follows_the_table_through_arrivals_moves_and_departures(database):
    bench = Bench(database, robots=[])
    place(bench, map(str, range(1100)))
    bench.now_s -= 3600  # the machine's own clock is set back
    place(bench, ["7", "1099"], x=1)
    bench.twin._live.erase("3")
    place(bench, ["3", "new"], x=2)
    assert stored(database) == {name: each.x for name, each in bench.assets().items()}
    assert sum(stored(database).values()) == 6


def test_on_a_full_disk_known_tags_move_and_a_new_one_is_not_acknowledged(database, monkeypatch):
    def refuse(*_):
        raise Unavailable("The disk is full.")

    bench = Bench(database, robots=[])
    place(bench, ["known"])
    with monkeypatch.context() as full:
        full.setattr(live_floor, "save_assets", refuse)
        for _ in range(2):
            with pytest.raises(Unavailable):
                place(bench, ["new"])
        place(bench, ["known"], x=5)
    place(bench, ["new"])
    assert stored(database) == {"known": 5, "new": 0}


CLOCKS = {
    "years behind": lambda now_s, second: now_s - 3000 * DAY_S,
    "years ahead": lambda now_s, second: now_s + 3000 * DAY_S,
    "since boot": lambda now_s, second: second,
    "milliseconds": lambda now_s, second: 1e3 * now_s,
    "nanoseconds": lambda now_s, second: 1e9 * now_s,
    "set back an hour": lambda now_s, second: now_s - 3600 * (second > 5),
    "set back 20 s": lambda now_s, second: now_s - 20 * (second > 5),
    "set ahead an hour": lambda now_s, second: now_s + 3600 * (second > 5),
    "standing still": lambda now_s, second: 946_684_800,
    "stopping": lambda now_s, second: min(second, 9),
    "once far ahead": lambda now_s, second: now_s + 3000 * DAY_S * (second == 5),
}


def test_tags_are_followed_and_aged_by_our_clock_whatever_theirs_says(bench):
    for second in range(30):
        bench.now_s += 1
        x, times = 1 + second / 4, {name: clock(bench.now_s, second) for name, clock in CLOCKS.items()}
        bench.twin.receive_scans([scan(name, x, time=time) for name, time in times.items()])
        for name, time in times.items():
            place(bench, [f"placed, {name}"], x, time=time)
        bench.twin.step()
    found = bench.assets()
    assert len(found) == 2 * len(CLOCKS)
    assert [name for name, each in found.items() if abs(each.x - x) > 1.5 or each.heard != bench.now_s] == []


def test_a_scan_that_is_sent_again_and_again_keeps_its_time(bench):
    for _ in range(4):
        bench.now_s += 10
        bench.twin.receive_scans([scan("phone", time=100)])
    assert bench.assets()["phone"].time == 100


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"scans": ' + b"[" * 10_000, "recursion limit"),
        (b'{"scans": [%s]}' % b",".join([b'{"tag": "a", "rssi": {}}'] * 20_001), "at most 20000"),
        (b'{"scans": [{"tag": "a", "rssi": {}, "time": NaN}]}', "time: .*finite"),
        (b'{"scans": [{"tag": "a\\u0000", "rssi": {}}]}', "tag: .*NUL"),
    ],
    ids=["deep", "giant", "NaN", "NUL"],
)
def test_an_impossible_batch_is_refused_with_the_cause(body, words):
    with pytest.raises(InputError, match=words):
        parse(ScanBatch, body)


def test_readings_that_are_no_numbers_count_as_not_heard(bench):
    odd = {"ap1": math.nan, "ap2": -math.inf}
    bench.twin.receive_scans([ScanMessage(tag="a", rssi=rssi_at(2, 5) | odd, snr=odd)])
    assert math.isfinite(bench.assets()["a"].x + bench.assets()["a"].radius_m)


def test_a_command_that_the_stopping_loop_never_gets_to_is_still_run():
    stepping, go_on = threading.Event(), threading.Event()
    loop = Loop(lambda: (stepping.set(), go_on.wait(60)), lambda: None, period_s=0.01)
    loop.thread.start()
    stepping.wait(60)
    with ThreadPoolExecutor(2) as others:
        outcome = others.submit(loop.call, lambda: "done")
        others.submit(loop.thread.stop)
        wait_until(lambda: loop._commands.qsize() and loop.thread._stopping.is_set())
        go_on.set()
        assert outcome.result(60) == "done"


def test_a_batch_that_is_located_in_parts_gets_the_same_fixes(bench, monkeypatch):
    monkeypatch.setattr(on_all_cores, "CORES", 3)
    model, scans = bench.twin.snapshot.model, [{}, *(rssi_at(n / 20, 5) for n in range(199))]
    np.testing.assert_equal(on_all_cores.locate_on_all_cores(model, scans), model.locate_scans(scans))
