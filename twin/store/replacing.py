"""Putting one site's contents in place of another's, all or nothing, with a backup of what was there."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from twin.access.acting import acting
from twin.errors import InputError, Unavailable
from twin.store import credentials, schema
from twin.store.database import Database
from twin.store.scratch import scratch_folder
from twin.store.site_file import unpack_site, write_site
from twin.store.whole import insert_rows, rows_of

BACKUPS_KEPT = 5

_rewriting = threading.RLock()
"""Or of two changes at once, one would be lost."""


def replace_site(database: Database, by: Database, now_s: float) -> Path | None:
    """No twin may be running on either. Returns the backup, which an empty site does without."""
    try:
        backup = None if _is_empty(database) else _back_up(database, now_s)
        with by.one_moment() as source, database.write() as target:
            kept = credentials.kept_settings(_settings(source), _settings(target))
            tables = schema.metadata.sorted_tables
            if _has_rows(target, schema.tokens):  # nobody is locked out, and no revoked token comes back
                tables = [table for table in tables if table is not schema.tokens]
            for table in reversed(tables):
                target.execute(table.delete())
            for table in tables:
                insert_rows(target, table, rows_of(source, table))
            database.set_last_ids(by.last_ids(source, tables))
            for key, value in (kept | {"held": True}).items():
                database.set_setting(key, value)
    except OSError as error:
        raise Unavailable(f"Nothing was imported, as no backup can be written: {error.strerror}.") from None
    except Unavailable as refusal:
        raise Unavailable(f"Nothing was imported. {refusal}") from None
    for old in backups(database)[BACKUPS_KEPT:]:
        old.unlink()
    return backup


def backups(database: Database) -> list[Path]:
    """Newest first."""
    return sorted(database.backup_folder.glob("before-import-*.zip"), reverse=True)


def rewrite_backups(database: Database, change: Callable[[Database], None]) -> None:
    """Opens each as a site, changes it and packs it again. One that fails stays as it was."""
    failed = []
    with _rewriting, acting(None):
        for backup in backups(database):
            try:
                with scratch_folder() as folder:
                    manifest = unpack_site(backup, folder / "site", backup.name, lambda share: None)
                    with Database(folder / "site") as site:
                        change(site)
                        write_site(site, backup, manifest.exported_s, with_secrets=True)
            except (InputError, OSError, sql.exc.SQLAlchemyError):
                failed.append(backup.name)
    if failed:
        raise InputError(
            f"It is done in the site, but not in {', '.join(failed)}, which is damaged or finds no room. "
            f"Delete that from the folder {database.backup_folder.name}."
        )


def _back_up(database: Database, now_s: float) -> Path:
    folder = database.backup_folder
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for cut_short in folder.glob(".*.part"):
        cut_short.unlink()
    names = (time.strftime("before-import-%Y%m%d-%H%M%S.zip", time.gmtime(now_s + n)) for n in range(60))
    backup = next(folder / name for name in names if not (folder / name).exists())
    write_site(database, backup, now_s, with_secrets=True)
    return backup


def _is_empty(database: Database) -> bool:
    """Tokens stay, and the jobs and the log of such a site tell only of the import itself."""
    tables = set(schema.metadata.sorted_tables) - {schema.tokens, schema.jobs, schema.deeds}
    with database.one_moment() as connection:
        return not any(_has_rows(connection, table) for table in tables)


def _has_rows(connection: sql.Connection, table: sql.Table) -> bool:
    return bool(connection.scalar(sql.select(sql.exists().select_from(table))))


def _settings(connection: sql.Connection) -> dict[str, Any]:
    return {row["key"]: row["value"] for row in rows_of(connection, schema.settings)}
