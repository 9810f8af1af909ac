from datetime import time
from itertools import groupby

import pytest

from tests.bench import Bench
from twin.demo.production.plant import Plant
from twin.messages import MissionRequest
from twin.plan.places import Station
from twin.production.actions import SUGGESTING_JOB
from twin.production.forecasts.shelf import FORECASTER_JOB
from twin.production.schedules.plan import Operation
from twin.production.shop import Machine, Maintenance, Material, Order, Product, Shift, Shop, Step, Way
from twin.units import DAY_S, HOUR_S

SAW, DRILL = (2.0, 2.0), (4.0, 2.0)


def two_steps(name, **more):
    steps = [("Cut", "Saw", 20), ("Bore", "Drill", 15)]
    return Product(
        name=name, steps=[Step(name=step, ways=[Way(machine=at, cycle_s=s)]) for step, at, s in steps], **more
    )


WORKSHOP = Shop(
    machines=(Machine(name="Saw", position=SAW), Machine(name="Drill", position=DRILL, buffer=3)),
    products=(two_steps("Peg"), two_steps("Pin", material="Rod")),
    orders=(Order(name="Pegs", product="Peg", quantity=1000),),
    materials=(Material(name="Rod", on_hand=0),),
    handling_s=1,
)


class Works(Bench):
    """Stepped twice a second."""

    def __init__(self, database, shop=WORKSHOP, history_s=0.0, **bench):
        super().__init__(database, **bench)
        self.production = self.twin.production
        if shop:
            self.production.tables.change(lambda _: shop)
        self.plant = Plant(self.twin, database, len(self.robots), history_s=history_s, seed=0)
        self.plant.step()

    def until(self, condition, within_s=300):
        for _ in range(2 * within_s):
            if condition():
                return
            self.now_s += 0.5
            for robot in self.robots:
                robot.step(0.5, self.twin.snapshot.fleet.orders.get(robot.name))
            self.twin.receive_robots([robot.report() for robot in self.robots])
            self.twin.step()
            self.plant.step()
        pytest.fail(f"Not within {within_s} s: {self.production.machines.now()}")

    def wait(self, seconds):
        until_s = self.now_s + seconds
        self.until(lambda: self.now_s >= until_s, seconds + 1)

    def says(self, machine):
        now = self.production.machines.now()[machine]
        return now.state, now.reason

    def edit(self, **tables):
        self.production.tables.change(lambda shop: shop.model_copy(update=tables))

    @property
    def missions(self):
        return self.twin.snapshot.fleet.missions

    @property
    def done(self):
        return self.production.machines.present()[1].done


def test_a_lot_reaches_its_next_machine_only_by_a_mission_and_a_held_robot_starves_it(database):
    works = Works(database)
    works.until(lambda: works.missions)
    [mission] = works.missions
    assert (mission.priority, [stop.position for stop in mission.stops]) == ("low", [SAW, DRILL])
    works.until(lambda: works.says("Drill")[0] == "running")
    assert works.state(mission.id)[0] == "done"

    works.twin.hold_robots(True)
    works.until(lambda: works.says("Saw")[0] == "blocked")
    assert works.says("Drill") == ("starved", "Waiting for a co-bot")
    assert len(works.missions) == 2
    works.twin.hold_robots(False)
    works.until(lambda: works.says("Drill")[0] == works.says("Saw")[0] == "running")


def test_an_operator_goes_ahead_of_waiting_lots_and_the_robot_still_charges(database):
    works = Works(database)
    works.twin.places.add_station(Station(name="Charger", position=(1, 4), kind="charger"))
    works.twin.hold_robots(True)
    works.until(lambda: len(works.missions) == 2)
    own = works.twin.send_robot(MissionRequest(goal=(1, 1))).id
    works.twin.hold_robots(False)
    works.until(lambda: works.twin.snapshot.fleet.missions_done)
    assert works.state(own)[0] == "done"

    [robot] = works.robots
    robot.battery, robot.charging_s = 0.2, 20
    works.until(lambda: robot.battery >= 0.8)
    works.until(lambda: works.says("Drill")[0] == "running")


def test_a_cancelled_carry_is_asked_for_again_after_a_pause(database):
    works = Works(
        database, WORKSHOP.model_copy(update={"orders": [Order(name="One", product="Peg", quantity=1)]})
    )
    works.until(lambda: works.missions)
    works.twin.cancel_mission(works.missions[0].id)
    works.wait(25)
    assert not works.missions and not works.done.get("One")
    works.until(lambda: works.done.get("One") == 1)


def test_a_restart_carries_on_and_leaves_no_paused_missions(database):
    order = Order(name="Few", product="Peg", quantity=3)
    works = Works(database, WORKSHOP.model_copy(update={"orders": [order]}))
    works.twin.hold_robots(True)
    works.until(lambda: len(works.missions) == 2)

    works = Works(database, None, DAY_S, now_s=works.now_s + 5)
    works.twin.hold_robots(False)
    works.wait(2)
    assert [mission.state for mission in works.missions] == ["driving", "queued"]
    works.until(lambda: works.says("Drill")[0] == "idle")
    assert works.done == {"Few": 3} and works.twin.snapshot.fleet.missions_done == 3


def test_machines_follow_the_tables_as_they_are_edited(database):
    works = Works(database)
    works.until(lambda: works.missions)
    works.edit(orders=[Order(name="Pins", product="Pin", quantity=5)])
    works.wait(1)
    assert works.says("Saw") == ("starved", "Waiting for Rod") and not works.missions

    works.edit(materials=[Material(name="Rod", on_hand=0, delivery=1, delivery_every_s=60)])
    works.until(lambda: works.says("Saw")[0] == "running", within_s=2)
    works.until(lambda: works.says("Saw") == ("starved", "Waiting for Rod"), within_s=30)

    works.edit(maintenance=[Maintenance(machine="Saw", start_s=works.now_s, end_s=works.now_s + HOUR_S)])
    works.edit(shifts=[Shift(name="Evening", days=range(7), start=time(20), end=time(22))])
    works.wait(1)
    assert (works.says("Saw")[0], works.says("Drill")[0]) == ("maintenance", "off")


def test_an_adopted_schedule_overrules_first_come_first_served_for_just_its_lots(database, monkeypatch):
    orders = [Order(name=name, product="Peg", quantity=2) for name in ("First", "Planned")]
    works = Works(database, WORKSHOP.model_copy(update={"orders": orders}))
    cut = Operation(order="Planned", lot=1, step=0, machine="Saw", parts=1, start_s=0, end_s=20)

    def queues():
        """One lot is planned. A search would depend on the machine's speed."""
        return {"Saw": [cut]} if works.production.machines.progress()[1].waiting[0] == 2 else {}

    monkeypatch.setattr(works.production.schedules, "queues", queues)
    sawn = []
    works.until(
        lambda: sawn.append(works.production.machines.now()["Saw"].order) or works.says("Saw")[0] == "idle"
    )
    assert [order for order, _ in groupby(sawn)] == ["First", "Planned", "First", "Planned"]


def test_a_finished_lot_is_taken_to_the_finished_goods(database):
    works = Works(database)
    works.twin.places.add_station(Station(name="Finished goods", position=(3, 4)))
    works.until(lambda: any(each.stops[-1].station == "Finished goods" for each in works.missions))
    assert works.done["Pegs"] == 1


def test_the_first_start_has_days_of_history_and_a_long_stop_leaves_no_backlog(database):
    now_s = 1_800_000_000.0
    for _ in range(2):
        works = Works(database, None, 2 * DAY_S, now_s=now_s)
        report = works.production.reports.of((now_s - 2 * DAY_S, now_s)).report
        assert len(report.whole.machines) == 7 and 0.4 < report.whole.overall.oee < 0.8
        assert report.whole.orders.finished_orders > 20

        shop, standing = works.production.machines.present()
        open_orders = [each for each in shop.orders if standing.done.get(each.name, 0) < each.quantity]
        assert 70 < len(open_orders) < 110 and min(each.due_s for each in open_orders) > now_s - DAY_S
        assert all(material.on_hand > 0 for material in shop.materials)
        now_s += 30 * DAY_S


def test_a_forecaster_is_learnt_once_and_suggestions_wait_for_it(database):
    works = Works(database)
    jobs = works.twin.jobs
    works.until(lambda: jobs.busy(FORECASTER_JOB))
    works.wait(2)
    assert not jobs.busy(SUGGESTING_JOB)
    jobs.cancel(jobs.unfinished(FORECASTER_JOB)[0].id)
    works.until(lambda: jobs.busy(SUGGESTING_JOB))

    works = Works(database, None, DAY_S, now_s=works.now_s)
    works.wait(15)
    assert not works.twin.jobs.busy(FORECASTER_JOB)
