"""The tables of a site. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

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

# Machine events, many to a row as Parquet, so that a month of them is read in one go.
event_blocks = Table(
    "event_blocks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("log_id", Integer, index=True),  # None if they came live. See live/blocks.py for others
    Column("first_s", Double, nullable=False),
    Column("last_s", Double, nullable=False, index=True),
    Column("events", Integer, nullable=False),
    Column("content", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# Where assets have been, stored like the machine events.
position_blocks = Table(
    "position_blocks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("step_s", Double, nullable=False),  # between an asset's positions, at least
    Column("first_s", Double, nullable=False),
    Column("last_s", Double, nullable=False, index=True),
    Column("positions", Integer, nullable=False),
    Column("content", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

visits = Table(
    "visits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("zone_id", Integer, nullable=False, index=True),
    Column("asset_id", Text, nullable=False, index=True),
    Column("entered_s", Double, nullable=False),
    Column("left_s", Double, index=True),  # None while the asset is inside
    sqlite_autoincrement=True,
)
