"""Ids of 64 bits where a large plant would use up 32 within a year. SQLite's always had 64."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        for name in ("event_blocks", "position_blocks", "visits"):
            op.execute(f"ALTER TABLE {name} ALTER COLUMN id TYPE bigint")
            op.execute(f"ALTER SEQUENCE {name}_id_seq AS bigint")
