"""The shop, its machines' events, and what is worked out from them."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, LargeBinary, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("shops", "machine_logs", "schedules", "what_ifs", "suggestions", "forecasters"):
        op.create_table(
            name,
            Column("id", Integer, primary_key=True),
            Column("state", Text, index=True),
            Column("record", JSON, nullable=False),
            Column("content", LargeBinary),
            sqlite_autoincrement=True,
        )
    op.create_table(
        "event_blocks",
        Column("id", Integer, primary_key=True),
        Column("log_id", Integer, index=True),
        Column("first_s", Double, nullable=False),
        Column("last_s", Double, nullable=False, index=True),
        Column("events", Integer, nullable=False),
        Column("content", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
