"""Tokens, tags, edits of the plan, rules, alarms, the log, and where assets have been."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, LargeBinary, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("tokens", "deeds", "tags", "edits", "rules", "alarms"):
        op.create_table(
            name,
            Column("id", Integer, primary_key=True),
            Column("state", Text, index=True),
            Column("record", JSON, nullable=False),
            Column("content", LargeBinary),
            sqlite_autoincrement=True,
        )
    op.create_table(
        "position_blocks",
        Column("id", Integer, primary_key=True),
        Column("step_s", Double, nullable=False),
        Column("first_s", Double, nullable=False),
        Column("last_s", Double, nullable=False, index=True),
        Column("positions", Integer, nullable=False),
        Column("content", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "visits",
        Column("id", Integer, primary_key=True),
        Column("zone_id", Integer, nullable=False, index=True),
        Column("asset_id", Text, nullable=False, index=True),
        Column("entered_s", Double, nullable=False),
        Column("left_s", Double, index=True),
        sqlite_autoincrement=True,
    )
