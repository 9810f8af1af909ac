"""What SQLite and PostgreSQL each do in their own way."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sql

from twin.errors import InputError, Unavailable
from twin.store import escaping

LONG_READ = "It is deleted, but a long read keeps old bytes on the disk. Erase again."


class SiteInUse(Unavailable):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is open in another Floortwin. Use that one's pages, or stop it first.")


class Backend(Protocol):
    name: str
    """For messages. It holds no password."""
    backup_folder: Path
    reading: sql.Engine
    """Each statement is a transaction of its own."""
    writing: sql.Engine
    """It has one connection."""
    insert: Callable[[sql.Table], Any]
    ousted: str

    def claim(self) -> None:
        """Keep every other Floortwin from writing, until `close`."""

    def sign(self, connection: sql.Connection) -> None:
        """Once its tables are there, so that an earlier owner who has lost the claim can tell."""

    def close(self) -> None: ...

    def hold_still(self, reader: sql.Connection) -> None:
        """From now on, it sees the site as its first read does."""

    def after_write(self) -> None: ...

    def has_room(self, size_bytes: int) -> bool: ...

    def scrub(self) -> None: ...

    def refusal(self, error: BaseException) -> InputError | None:
        """The driver's error in plain words, unless it is Floortwin's own fault."""

    def last_id(self, connection: sql.Connection, table: str) -> int:
        """The highest that the table has ever given."""

    def set_last_id(self, connection: sql.Connection, table: str, last: int) -> None: ...


def new_engine(url: str | sql.URL, **options: Any) -> sql.Engine:
    return sql.create_engine(
        url,
        hide_parameters=True,  # or an error would log passwords
        json_serializer=escaping.to_json,
        json_deserializer=escaping.from_json,
        **options,
    )


def out_of_range() -> InputError:
    return InputError("A number is too large for the site, or a text holds half of a character.")
