"""Users' files, kept inside the site in chunks so that none is ever held in memory whole."""

import filecmp
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import sqlalchemy as sql

from twin.errors import InputError, Unavailable
from twin.store import schema
from twin.store.database import Database
from twin.store.scratch import scratch_folder

CHUNK_BYTES = 2**20
MAX_FILE_BYTES = 2**30
MAX_NAME_BYTES = 200


def add_file(database: Database, name: str, stream: IO[bytes], most_bytes: int = MAX_FILE_BYTES) -> int:
    """Store a file. Each chunk is a write of its own, so that a slow upload holds nobody up."""
    insert = schema.files.insert().values(name=_plain_name(name)).returning(schema.files.c.id)
    with database.write() as connection:
        file_id: int = connection.execute(insert).scalar_one()
    try:
        size_bytes = 0
        while chunk := stream.read(CHUNK_BYTES):
            if size_bytes + len(chunk) > most_bytes:
                raise InputError(f"{name} is over the limit of {most_bytes >> 20:,} MB.")
            database.check_room(len(chunk))
            row = {"file_id": file_id, "position": size_bytes, "content": chunk}
            with database.write() as connection:
                connection.execute(schema.file_chunks.insert(), row)
            size_bytes += len(chunk)
        if not size_bytes:
            raise InputError(f"{name} is empty.")
    except BaseException:
        with suppress(Unavailable):  # then the next start drops it
            drop_unused_files(database, [file_id])
        raise
    return file_id


def add_path(database: Database, path: Path) -> int:
    """Store a file from disk, or a folder as a zip."""
    with scratch_folder() as folder:
        if path.is_dir():
            path = Path(shutil.make_archive(str(folder / path.resolve().name), "zip", path))
        with path.open("rb") as stream:
            return add_file(database, path.name, stream)


@contextmanager
def file_on_disk(database: Database, file_id: int) -> Iterator[Path]:
    """A temporary copy under the file's own name, for the readers to open."""
    chunks = schema.file_chunks.c
    [[name]] = database.read(sql.select(schema.files.c.name).where(schema.files.c.id == file_id))
    with scratch_folder() as folder:
        path = folder / name
        with path.open("wb") as copy:
            while rows := database.read(
                sql.select(chunks.content).where(chunks.file_id == file_id, chunks.position == copy.tell())
            ):
                copy.write(rows[0].content)
        yield path


def file_content(database: Database, file_id: int) -> bytes:
    """For files that are known to be small."""
    chunks = schema.file_chunks.c
    rows = database.read(
        sql.select(chunks.content).where(chunks.file_id == file_id).order_by(chunks.position)
    )
    return b"".join(row.content for row in rows)


def rewrite_files(database: Database, names: Collection[str], change: Callable[[bytes], bytes]) -> None:
    """For files that are known to be small. Each keeps its id."""
    chunks = schema.file_chunks
    with database.write() as connection:
        for [file_id] in database.read(sql.select(schema.files.c.id).where(schema.files.c.name.in_(names))):
            before = file_content(database, file_id)
            if (after := change(before)) != before:
                connection.execute(chunks.delete().where(chunks.c.file_id == file_id))
                connection.execute(chunks.insert(), {"file_id": file_id, "position": 0, "content": after})


def same_content(database: Database, one_id: int, other_id: int) -> bool:
    with file_on_disk(database, one_id) as one, file_on_disk(database, other_id) as other:
        return filecmp.cmp(one, other, shallow=False)


def drop_unused_files(database: Database, file_ids: Collection[int] | None = None) -> None:
    """Delete those of these files that no record needs. Name none only while nothing is being uploaded."""
    with database.write() as connection:
        used: set[int] = set()
        for table in schema.USE_FILES:
            used.update(*connection.scalars(sql.select(table.c.record["file_ids"])))
        candidates = sql.true() if file_ids is None else schema.files.c.id.in_(file_ids)
        connection.execute(schema.files.delete().where(candidates, schema.files.c.id.not_in(used)))


def _plain_name(name: str) -> str:
    """A name that is one file on any system, with its ending kept."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(" .") or "file"
    return plain.encode(errors="replace")[-MAX_NAME_BYTES:].decode(errors="ignore")
