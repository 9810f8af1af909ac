"""Stations, zones and trained drivers; and missions with a list of stops in place of a start and a goal."""

import math

from alembic import op
from sqlalchemy import JSON, Column, Integer, LargeBinary, Text, column, select, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("stations", "zones", "drivers"):
        op.create_table(
            name,
            Column("id", Integer, primary_key=True),
            Column("state", Text, index=True),
            Column("record", JSON, nullable=False),
            Column("content", LargeBinary),
            sqlite_autoincrement=True,
        )
    missions, connection = table("missions", column("id", Integer), column("record", JSON)), op.get_bind()
    for mission_id, record in connection.execute(select(missions)).all():
        start, goal, done = record.pop("start"), record.pop("goal"), record["state"] == "done"
        stops = (
            [{"position": start}, {"position": goal, "driving_s": math.dist(start, goal)}]
            if start
            else [{"position": goal}]
        )
        start_reached = record.pop("start_reached")
        record |= {
            "stops": stops,
            "stops_reached": len(stops) if done else int(start_reached),
            "rounds_done": int(done),
            "any_robot": record["robot"] is None,
        }
        connection.execute(missions.update().where(missions.c.id == mission_id).values(record=record))
