"""Road scenarios, and the traffic's figures over time."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "scenarios",
        Column("id", Integer, primary_key=True),
        Column("state", Text, index=True),
        Column("record", JSON, nullable=False),
        Column("content", LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "traffic_figures",
        Column("time_s", Double, primary_key=True),
        Column("source", Text, nullable=False),
        Column("road_time_s", Double, nullable=False),
        Column("figures", JSON, nullable=False),
    )
