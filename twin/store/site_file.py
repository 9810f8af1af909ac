"""A whole site as one file: a zip with a manifest, and each table as lines of JSON.

It does not depend on the kind of database. An older one is laid out in its own format, and then migrated.
"""

import base64
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict, Field

from twin.errors import InputError, Unavailable
from twin.store import credentials, formats, schema
from twin.store.database import Database
from twin.store.sqlite import Sqlite
from twin.store.whole import Row, insert_rows, rows_of
from twin.unpacking import ZIP_START, open_zip, reading

VERSION = 1
MANIFEST = "floortwin-site.json"
MAX_PACKED_BYTES, MAX_UNPACKED_BYTES = 4 * 2**30, 16 * 2**30
MAX_ROW_BYTES, MAX_MANIFEST_BYTES = 2**30, 2**20
SQLITE_START = b"SQLite format 3"


class _Stamp(BaseModel):
    """The part of the manifest that every version shares."""

    floortwin_site: int


class Manifest(_Stamp):
    model_config = ConfigDict(frozen=True)

    format: str = Field(pattern=r"^\d{4}$")
    """The last migration that its tables have had."""
    exported_s: float = Field(ge=0, le=1e11)
    with_secrets: bool
    rows: dict[str, int]
    last_ids: dict[str, int]
    """Ids are never given twice, as records may name others that have been deleted."""


def write_site(database: Database, path: Path, now_s: float, with_secrets: bool = False) -> Manifest:
    """As it was at one moment, while it goes on being written to. `path` changes only once all is on disk."""
    unfinished = path.with_name(f".{path.name}.part")
    try:
        unfinished.touch(mode=0o600)
        with unfinished.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _pack(database, archive, now_s, with_secrets)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
        return manifest
    finally:
        unfinished.unlink(missing_ok=True)


def _pack(database: Database, archive: zipfile.ZipFile, now_s: float, with_secrets: bool) -> Manifest:
    with database.one_moment() as connection:
        is_latest = database.format == formats.LATEST
        tables = schema.metadata.sorted_tables if is_latest else formats.tables_of(connection)
        counts = {table.name: 0 for table in tables}
        for table in tables:
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                for row in credentials.exported(table, rows_of(connection, table), with_secrets):
                    lines.write(json.dumps(row, default=_base64).encode() + b"\n")
                    counts[table.name] += 1
        manifest = Manifest(
            floortwin_site=VERSION,
            format=database.format,
            exported_s=now_s,
            with_secrets=with_secrets,
            rows=counts,
            last_ids=database.last_ids(connection, tables),
        )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def unpack_site(path: Path, site: Path, name: str, progress: Callable[[float], None]) -> Manifest:
    """Make a new site file from an export, in the export's format. Opening that migrates it."""
    with _opened(path, name) as archive:
        try:
            manifest = _manifest(archive, name)
            _fill(site, archive, manifest, progress)
            return manifest
        except InputError:
            raise
        except Exception as error:  # zipfile, JSON and the database have a dozen ways to refuse damaged bytes
            if str(getattr(error, "orig", "")) in ("database or disk is full", "disk I/O error"):
                raise Unavailable(f"There is no room to unpack {name} in {site.parent.parent}.") from None
            raise InputError(f"{name} is damaged or incomplete. Export or copy it again.") from error


def _opened(path: Path, name: str) -> zipfile.ZipFile:
    with reading(name):
        with path.open("rb") as file:
            start = file.read(len(SQLITE_START))
        if start.startswith(ZIP_START):
            return open_zip(path)
    if start == SQLITE_START:
        raise InputError(
            f"{name} is a database, not an export. Serve it, or make an export of it with `floortwin export`."
        )
    raise _not_a_site(name)


def _not_a_site(name: str) -> InputError:
    return InputError(f"{name} is not a Floortwin site. Export one on the Site page.")


def _manifest(archive: zipfile.ZipFile, name: str) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise _not_a_site(name)
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
    with archive.open(MANIFEST) as member:
        text = member.read(MAX_MANIFEST_BYTES)
    if _Stamp.model_validate_json(text).floortwin_site > VERSION:
        raise formats.too_new(name)
    if (manifest := Manifest.model_validate_json(text)).format > formats.LATEST:
        raise formats.too_new(name)
    return manifest


def _fill(
    site: Path, archive: zipfile.ZipFile, manifest: Manifest, progress: Callable[[float], None]
) -> None:
    file = Sqlite(site, journal="OFF")  # it is thrown away if this fails
    try:
        with file.writing.begin() as connection:
            formats.migrate(connection, manifest.format)
            tables = formats.tables_of(connection)
            for done, table in enumerate(tables):
                progress(done / len(tables))
                with archive.open(f"{table.name}.jsonl") as member:
                    lines = iter(lambda: member.readline(MAX_ROW_BYTES), b"")
                    if insert_rows(connection, table, _parsed(lines, table)) != manifest.rows[table.name]:
                        raise ValueError(f"rows of {table.name} are missing")
                if table.autoincrement_column is not None:
                    file.set_last_id(connection, table.name, manifest.last_ids[table.name])
    finally:
        file.close()


def _parsed(lines: Iterable[bytes], table: sql.Table) -> Iterator[Row]:
    binary = [column.name for column in table.columns if isinstance(column.type, sql.LargeBinary)]
    for row in map(json.loads, lines):
        yield row | {name: base64.b64decode(row[name]) for name in binary if row[name] is not None}


def _base64(content: Any) -> str:
    return base64.b64encode(content).decode()
