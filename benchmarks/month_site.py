"""A simulated site that has run for a month, written in bulk: the factory with all that the pages list."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sql

from benchmarks.history import crowd
from benchmarks.page import FACTORY
from benchmarks.walks import Walkers, recorded
from twin.access.acting import Role
from twin.access.deeds import Deed
from twin.demo.production.plant import Plant
from twin.demo.site import fill_demo_site
from twin.fleet.missions import Mission, MissionState, Stop
from twin.history.rows import coarsened
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record
from twin.twin import Twin
from twin.units import DAY_S, HOUR_S
from twin.watch.alarm import Alarm, Priority, State

DAYS, TAGS = 30, 200
MISSIONS, ALARMS, VISITS, DEEDS = 20_000, 10_000, 500_000, 20_000
"""The last three are as many as a site keeps."""
FINE_HOURS, COARSE_S = 2, 60.0
"""Before those last hours a tag has a position this often, or writing them would take ten minutes."""


def fill_month(site: Path) -> str:
    """Says what the site holds."""
    now_s = time.time()
    with Database(site) as database:
        fill_demo_site(database, FACTORY, PlanOptions(), now_s - DAYS * DAY_S)
        twin = Twin(database)
        Plant(twin, database, robots=0, history_s=DAYS * DAY_S, seed=0).step()
        _walk(twin, now_s)
        _fill_lists(database, twin, now_s)
        [[events]] = database.read(sql.select(sql.func.sum(schema.event_blocks.c.events)))
        return (
            f"{twin.history.kept().positions:,} positions of {TAGS} tags, {events:,} machine events, "
            f"{MISSIONS:,} missions, {ALARMS:,} alarms, {VISITS:,} visits, {DEEDS:,} log lines"
        )


def _walk(twin: Twin, now_s: float) -> None:
    """One hour goes through the recorder, and is stored again and again."""
    walks = Walkers(read_plan(FACTORY)).track(10, 300, seed=0)
    fine = recorded(crowd(walks, TAGS, round(HOUR_S) - 1), now_s - HOUR_S)
    coarse = coarsened(fine, COARSE_S)
    for hours_ago in reversed(range(DAYS * 24)):
        hour = fine if hours_ago < FINE_HOURS else coarse
        twin.history.add(hour.with_columns(pl.col("time_ms") - round(1000 * HOUR_S) * hours_ago))
        if hours_ago % 24 == 0:
            twin.history.tidy()


def _fill_lists(database: Database, twin: Twin, now_s: float) -> None:
    floors, rng = twin.snapshot.floors, np.random.default_rng(0)
    stops = [Stop(position=each.position, station=each.name) for each in floors.stations]

    def moments_s(count: int) -> Iterable[tuple[int, float]]:
        return enumerate(np.linspace(now_s - DAYS * DAY_S, now_s - 600, count).tolist())

    def write(table: sql.Table, records: Iterable[Record]) -> None:
        fields = (each.model_dump(mode="json", exclude={"id"}) for each in records)
        connection.execute(table.insert(), [{"record": each, "state": each.get("state")} for each in fields])

    mission = Mission(stops=(), floor=0, robot=None, created_s=0, state=MissionState.DONE, rounds_done=1)
    missions = (
        mission.changed(
            stops=(stops[at % len(stops)],),
            robot=f"Robot {at % 8 + 1}",
            created_s=then_s,
            ended_s=then_s + 90,
        )
        for at, then_s in moments_s(MISSIONS)
    )
    alarms = (
        Alarm(
            watch="silent",
            title="Silent tag",
            source=f"Worker {at % TAGS + 1}",
            words="Not heard for 5 min.",
            priority=Priority.LOW,
            link="/tags",
            state=State.CLEARED,
            raised_s=then_s,
            since_s=then_s,
            returned_s=then_s + 120,
            simulated=True,
        )
        for at, then_s in moments_s(ALARMS)
    )
    deeds = (
        Deed(time_s=then_s, who="Simulated operator", role=Role.OPERATOR, words=f"sent mission {at + 1}")
        for at, then_s in moments_s(DEEDS)
    )
    stays_s = rng.exponential(60, VISITS).clip(max=590).tolist()
    visits = [
        {
            "zone_id": floors.zones[at % len(floors.zones)].id,
            "asset_id": f"Worker {at % TAGS + 1}",
            "entered_s": then_s,
            "left_s": then_s + stays_s[at],
        }
        for at, then_s in moments_s(VISITS)
    ]
    with database.write() as connection:
        write(schema.missions, missions)
        write(schema.alarms, alarms)
        write(schema.deeds, deeds)
        connection.execute(schema.visits.insert(), visits)
