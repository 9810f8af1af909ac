"""The log of who sent, changed or acknowledged what."""

import re
from collections.abc import Iterable, Sequence

import sqlalchemy as sql

from twin.access.acting import Actor, Role, acting
from twin.loop import Clock
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

MAX_DEEDS = 20_000
KEPT_DAYS = 365
MAX_WORDS_LENGTH = 300
ERASED = "(erased)"


class Deed(Record):
    time_s: float
    who: str
    role: Role
    words: str


class Deeds:
    """Every method may be called from any thread."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._records = Records(database, schema.deeds, Deed)
        self.revision = 0

    def add(self, actor: Actor, words: Sequence[str]) -> None:
        table, now_s = schema.deeds, self._clock()
        with acting(None), self._database.write() as connection:
            for each in words:
                plain = " ".join(each.encode(errors="replace").decode().split())[:MAX_WORDS_LENGTH]
                deed = self._records.add(Deed(time_s=now_s, who=actor.name, role=actor.role, words=plain))
                connection.execute(table.delete().where(table.c.id <= deed.id - MAX_DEEDS))
            oldest_kept = sql.select(table.c.id).where(self._kept()).order_by(table.c.id).limit(1)
            connection.execute(table.delete().where(table.c.id < oldest_kept.scalar_subquery()))
        self.revision += 1

    def search(self, text: str = "", limit: int = MAX_DEEDS) -> list[Deed]:
        """Newest first: those that hold every word of the text, in any case."""
        columns, wanted = schema.deeds.c, text.casefold().split()
        query = sql.select(columns.id, columns.record).where(self._kept()).order_by(columns.id.desc())
        found = []
        # SQLite knows the cases of ASCII letters only, so the words are matched here.
        for row in self._database.read(query if wanted else query.limit(limit)):
            told = "{who} {role} {words}".format_map(row.record).casefold()
            if len(found) < limit and all(word in told for word in wanted):
                found.append(Deed(id=row.id, **row.record))
        return found

    def erase(self, words: list[str]) -> None:
        """Blank a person's ids and names out of what was done. Who did it stays."""
        if not (pattern := any_of(words)):
            return
        with self._database.write():
            for deed in self._records.latest():
                if pattern.search(deed.words):
                    self._records.save(deed.changed(words=pattern.sub(ERASED, deed.words)))
        self.revision += 1

    def _kept(self) -> sql.ColumnElement[bool]:
        return schema.deeds.c.record["time_s"].as_float() >= self._clock() - KEPT_DAYS * 86_400


def any_of(names: Iterable[str]) -> re.Pattern[str] | None:
    """Finds whole names only: erasing Al leaves Alice."""
    longest_first = sorted({" ".join(name.split()) for name in names} - {""}, key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first))
    return re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE) if choices else None
