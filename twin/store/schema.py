"""A site's tables. A change needs a migration in `migrations/versions`, and its number in `formats.py`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

_LONG_ID = BigInteger().with_variant(Integer, "sqlite")

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# Users' own files, kept so that every plan and model can be made again.
files = Table(
    "files",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    sqlite_autoincrement=True,
)

file_chunks = Table(
    "file_chunks",
    metadata,
    Column("file_id", Integer, ForeignKey("files.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)


def _records(name: str) -> Table:
    """A table of pydantic records, each perhaps with bulky content of its own."""
    return Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        Column("state", Text, index=True),
        Column("record", JSON, nullable=False),
        Column("content", LargeBinary),
        sqlite_autoincrement=True,
    )


plans = _records("plans")
models = _records("models")
missions = _records("missions")
jobs = _records("jobs")
comparisons = _records("comparisons")
access_points = _records("access_points")
samples = _records("samples")
stations = _records("stations")
zones = _records("zones")
drivers = _records("drivers")
scenarios = _records("scenarios")
shops = _records("shops")
machine_logs = _records("machine_logs")
schedules = _records("schedules")
what_ifs = _records("what_ifs")
suggestions = _records("suggestions")
forecasters = _records("forecasters")
tokens = _records("tokens")
deeds = _records("deeds")
tags = _records("tags")
edits = _records("edits")
rules = _records("rules")
alarms = _records("alarms")

USE_FILES = (plans, models, jobs, comparisons, scenarios, shops, machine_logs, forecasters)
"""A file is kept while a record in one of these tables lists it under `file_ids`."""
USE_JOBS = (schedules.c.record["job"].as_integer(), what_ifs.c.record["job_id"].as_integer())
"""An old job is kept while one of these names it."""

assets = Table(
    "assets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Column("floor", Text, nullable=False),
    Column("building", Text),
    Column("place", Text),
    Column("radius_m", Double),
    Column("time_s", Double, nullable=False),
    Column("heard_s", Double, nullable=False),
)

traffic_figures = Table(
    "traffic_figures",
    metadata,
    Column("time_s", Double, primary_key=True),
    Column("source", Text, nullable=False),
    Column("road_time_s", Double, nullable=False),
    Column("figures", JSON, nullable=False),
)


def _blocks(name: str, kind: Column[Any], counted: str) -> Table:
    """Many rows to a block, as Parquet, so that a month of them is read in one go."""
    return Table(
        name,
        metadata,
        Column("id", _LONG_ID, primary_key=True),
        kind,
        Column("first_s", Double, nullable=False),
        Column("last_s", Double, nullable=False, index=True),
        Column(counted, Integer, nullable=False),
        Column("content", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )


event_blocks = _blocks("event_blocks", Column("log_id", Integer, index=True), "events")
"""Machine events. `log_id` is None if they came live; see live/blocks.py for others."""
position_blocks = _blocks("position_blocks", Column("step_s", Double, nullable=False), "positions")
"""Where assets have been. An asset's positions are at least `step_s` apart."""

visits = Table(
    "visits",
    metadata,
    Column("id", _LONG_ID, primary_key=True),
    Column("zone_id", Integer, nullable=False, index=True),
    Column("asset_id", Text, nullable=False, index=True),
    Column("entered_s", Double, nullable=False),
    Column("left_s", Double, index=True),  # None while the asset is inside
    sqlite_autoincrement=True,
)
