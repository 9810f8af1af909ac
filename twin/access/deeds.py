"""The log of who sent, changed or acknowledged what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import sqlalchemy as sql

from twin.access.acting import Actor, Role, acting
from twin.loop import Clock
from twin.store import schema
from twin.store.ageing import Ageing
from twin.store.database import Database
from twin.store.records import Record, Records
from twin.tracking.naming import Naming
from twin.units import DAY_S

MAX_DEEDS = 20_000
KEPT_DAYS = 365
MAX_WORDS_LENGTH = 300
ERASED, HIDDEN = "(erased)", "(a person)"


class Deed(Record):
    time_s: float
    who: str
    role: Role
    words: str


class Deeds:
    """Every method may be called from any thread."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock, self._ageing = database, clock, Ageing(database, clock)
        self._records = Records(database, schema.deeds, Deed)
        self.revision = 0

    def add(self, actor: Actor, words: Sequence[str]) -> None:
        table, now_s = schema.deeds, self._clock()
        with acting(None), self._database.write() as connection:
            for each in words:
                plain = " ".join(each.encode(errors="replace").decode().split())[:MAX_WORDS_LENGTH]
                deed = self._records.add(Deed(time_s=now_s, who=actor.name, role=actor.role, words=plain))
                connection.execute(table.delete().where(table.c.id <= deed.id - MAX_DEEDS))
            oldest_kept = (
                sql.select(table.c.id).where(_kept(self._ageing.now_s())).order_by(table.c.id).limit(1)
            )
            connection.execute(table.delete().where(table.c.id < oldest_kept.scalar_subquery()))
        self.revision += 1

    def search(self, text: str, naming: Naming, limit: int = MAX_DEEDS) -> list[Deed]:
        """Newest first: those that hold every word of the text. A hidden name is neither shown nor found."""
        columns, wanted = schema.deeds.c, text.casefold().split()
        query = sql.select(columns.id, columns.record).where(_kept(self._clock())).order_by(columns.id.desc())
        people = [tag for tag in naming.tags.values() if naming.hides(tag.asset)]
        hidden = _any_of(name for tag in people for name in (tag.asset, tag.name))

        def matches(record: Mapping[str, object]) -> bool:  # SQLite knows the cases of ASCII letters only
            told = "{who} {role} {words}".format_map(record).casefold()
            return all(word in told for word in wanted)

        found = (
            row.record | {"id": row.id, "words": hidden.sub(HIDDEN, row.record["words"])}
            for row in self._database.read(query if wanted else query.limit(limit))
            if matches(row.record)
        )
        return [Deed(**record) for record in islice(filter(matches, found), limit)]

    def erase(self, words: list[str]) -> None:
        """Blank a person's ids and names out of what was done. Who did it stays."""
        pattern = _any_of(words)
        with self._database.write():
            for deed in self._records.latest():
                if pattern.search(deed.words):
                    self._records.save(deed.changed(words=pattern.sub(ERASED, deed.words)))
        self.revision += 1


def _kept(now_s: float) -> sql.ColumnElement[bool]:
    time_s: sql.ColumnElement[float] = schema.deeds.c.record["time_s"].as_float()
    return time_s >= now_s - KEPT_DAYS * DAY_S


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Finds whole names only: erasing Al leaves Alice."""
    longest_first = sorted({" ".join(name.split()) for name in names} - {""}, key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE)
