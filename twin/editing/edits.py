"""What the operator has changed of a floor's drawing, stored apart from it."""

from collections.abc import Mapping

from twin.levels import LevelName
from twin.plan.model import Plan
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

Edits = tuple[Record, ...]


def load_edits(database: Database) -> Mapping[LevelName | None, Edits]:
    found = Records(database, schema.edits, Record).latest()
    return {None: tuple(found)} if found else {}


def edited(plan: Plan, edits: Edits) -> Plan:
    return plan
