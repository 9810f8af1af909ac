"""A whole site as one file: a zip with a manifest, and each table as lines of JSON.

It does not depend on the kind of database. An older one is laid out in its own format, and then migrated.
"""

import base64
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict, Field

from twin.errors import InputError
from twin.store import credentials, schema
from twin.store.database import Database
from twin.store.whole import Row, insert_rows, last_ids, one_moment, rows_of, set_last_ids

VERSION = 1
MANIFEST = "floortwin-site.json"
MAX_PACKED_BYTES, MAX_UNPACKED_BYTES = 4 * 2**30, 16 * 2**30
MAX_ROW_BYTES, MAX_MANIFEST_BYTES = 2**30, 2**20
ZIP_START, SQLITE_START = b"PK\x03\x04", b"SQLite format 3"


class _Stamp(BaseModel):
    """The part of the manifest that every version shares."""

    floortwin_site: int


class Manifest(_Stamp):
    model_config = ConfigDict(frozen=True)

    format: str
    """The last migration that its tables have had."""
    exported_s: float = Field(ge=0, le=1e11)
    with_secrets: bool
    rows: dict[str, int]
    last_ids: dict[str, int]
    """Ids are never given twice, as records may name others that have been deleted."""


def write_site(database: Database, path: Path, now_s: float, with_secrets: bool = False) -> Manifest:
    """As it was at one moment. The site goes on being written to meanwhile."""
    path.touch(mode=0o600)
    counts = dict.fromkeys(schema.metadata.tables, 0)
    with (
        one_moment(database) as connection,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for table in schema.metadata.sorted_tables:
            rows = rows_of(connection, table)
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                for row in credentials.exported(table, rows, with_secrets):
                    lines.write(json.dumps(row, default=_base64).encode() + b"\n")
                    counts[table.name] += 1
        manifest = Manifest(
            floortwin_site=VERSION,
            format=connection.execute(sql.text("SELECT version_num FROM alembic_version")).scalar_one(),
            exported_s=now_s,
            with_secrets=with_secrets,
            rows=counts,
            last_ids=last_ids(connection, schema.metadata),
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def unpack_site(path: Path, site: Path, name: str, progress: Callable[[float], None]) -> Manifest:
    """Make a new site file from an export, in the export's format. Opening that migrates it."""
    with path.open("rb") as file:
        start = file.read(len(SQLITE_START))
    if start == SQLITE_START:
        raise InputError(
            f"{name} is a database, not an export. Serve it, or make an export of it with `floortwin export`."
        )
    not_a_site = InputError(f"{name} is not a Floortwin site. Export one on the Site page.")
    if not start.startswith(ZIP_START):
        raise not_a_site
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise not_a_site
            manifest = _manifest(archive, name)
            _fill(site, archive, manifest, name, progress)
            return manifest
    except InputError:
        raise
    except Exception as error:  # zipfile, JSON and the database have a dozen ways to refuse damaged bytes
        if "disk is full" in str(getattr(error, "orig", "")):
            raise InputError(f"There is no room to unpack {name} in {site.parent.parent}.") from None
        raise InputError(f"{name} is damaged or incomplete. Export or copy it again.") from error


def _manifest(archive: zipfile.ZipFile, name: str) -> Manifest:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
    with archive.open(MANIFEST) as member:
        text = member.read(MAX_MANIFEST_BYTES)
    if _Stamp.model_validate_json(text).floortwin_site > VERSION:
        raise _too_new(name)
    return Manifest.model_validate_json(text)


def _fill(
    site: Path, archive: zipfile.ZipFile, manifest: Manifest, name: str, progress: Callable[[float], None]
) -> None:
    import alembic.command
    import alembic.config
    import alembic.script

    config = alembic.config.Config()
    config.set_main_option("script_location", "twin.store:migrations")
    formats = [each.revision for each in alembic.script.ScriptDirectory.from_config(config).walk_revisions()]
    if manifest.format not in formats:
        raise _too_new(name)
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(site)), poolclass=sql.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")
        config.attributes["connection"] = connection
        alembic.command.upgrade(config, manifest.format)
        tables = sql.MetaData()
        tables.reflect(connection, only=lambda table, _: table != "alembic_version")
        for done, table in enumerate(tables.sorted_tables):
            progress(done / len(tables.tables))
            with archive.open(f"{table.name}.jsonl") as member:
                lines = iter(lambda: member.readline(MAX_ROW_BYTES), b"")
                if insert_rows(connection, table, _parsed(lines, table)) != manifest.rows[table.name]:
                    raise ValueError(f"rows of {table.name} are missing")
        set_last_ids(connection, tables, manifest.last_ids)


def _parsed(lines: Iterable[bytes], table: sql.Table) -> Iterator[Row]:
    binary = [column.name for column in table.columns if isinstance(column.type, sql.LargeBinary)]
    for row in map(json.loads, lines):
        yield row | {name: base64.b64decode(row[name]) for name in binary if row[name] is not None}


def _base64(content: Any) -> str:
    return base64.b64encode(content).decode()


def _too_new(name: str) -> InputError:
    return InputError(f"{name} was made by a newer Floortwin. Upgrade this one.")
