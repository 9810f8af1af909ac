"""The first format of a site."""

from alembic import op
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("settings", Column("key", Text, primary_key=True), Column("value", JSON, nullable=False))
    op.create_table(
        "files",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "file_chunks",
        Column("file_id", Integer, ForeignKey("files.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    for name in ("plans", "models", "missions", "jobs", "comparisons", "access_points", "samples"):
        op.create_table(
            name,
            Column("id", Integer, primary_key=True),
            Column("state", Text, index=True),
            Column("record", JSON, nullable=False),
            Column("content", LargeBinary),
            sqlite_autoincrement=True,
        )
    op.create_table(
        "assets",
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
