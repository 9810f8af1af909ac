"""Putting one site's contents in place of another's, all or nothing, with a backup of what was there."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sql

from twin.access.acting import acting
from twin.errors import InputError
from twin.store import credentials, schema
from twin.store.database import Database
from twin.store.scratch import scratch_folder
from twin.store.site_file import unpack_site, write_site
from twin.store.whole import engine_of, insert_rows, last_ids, one_moment, rows_of, set_last_ids

BACKUPS_KEPT = 5

_rewriting = threading.RLock()
"""Or of two changes at once, one would be lost."""


def replace_site(database: Database, by: Database, now_s: float) -> Path | None:
    """No twin may be running on either. Returns the backup, which an empty site does without."""
    try:
        backup = None if _is_empty(database) else _back_up(database, now_s)
        with one_moment(by) as source, database.write() as target:
            kept = credentials.kept_settings(_settings(source), _settings(target))
            tables, ids = schema.metadata.sorted_tables, last_ids(source, schema.metadata)
            if _has_rows(target, schema.tokens):  # nobody is locked out, and no revoked token comes back
                tables = [table for table in tables if table is not schema.tokens]
                ids[schema.tokens.name] = 0
            for table in reversed(tables):
                target.execute(table.delete())
            for table in tables:
                insert_rows(target, table, rows_of(source, table))
            set_last_ids(target, schema.metadata, ids)
            for key, value in (kept | {"held": True}).items():
                database.set_setting(key, value)
    except (OSError, sql.exc.OperationalError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.orig
        raise InputError(
            f"Nothing was imported, as the site or its backup cannot be written: {cause}."
        ) from None
    for old in backups(database)[BACKUPS_KEPT:]:
        old.unlink()
    return backup


def backups(database: Database) -> list[Path]:
    """Newest first."""
    return sorted(_backup_folder(database).glob("before-import-*.zip"), reverse=True)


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
                        _write_backup(site, backup, manifest.exported_s)
            except (InputError, OSError, sql.exc.SQLAlchemyError):
                failed.append(backup.name)
    if failed:
        raise InputError(
            f"It is done in the site, but not in {', '.join(failed)}, which is damaged or finds no room. "
            f"Delete that from the folder {_backup_folder(database).name}."
        )


def _back_up(database: Database, now_s: float) -> Path:
    folder = _backup_folder(database)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = (time.strftime("before-import-%Y%m%d-%H%M%S.zip", time.gmtime(now_s + n)) for n in range(60))
    return _write_backup(
        database, next(folder / name for name in names if not (folder / name).exists()), now_s
    )


def _write_backup(database: Database, backup: Path, now_s: float) -> Path:
    unfinished = backup.with_name("part")
    try:
        write_site(database, unfinished, now_s, with_secrets=True)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        return unfinished.replace(backup)
    finally:
        unfinished.unlink(missing_ok=True)


def _backup_folder(database: Database) -> Path:
    url = engine_of(database).url
    if url.get_backend_name() == "sqlite":
        return Path(f"{url.database}.backups").resolve()
    return platformdirs.user_data_path("floortwin") / f"{url.host}-{url.database}.backups"


def _is_empty(database: Database) -> bool:
    """Tokens stay, and the jobs and the log of such a site tell only of the import itself."""
    tables = set(schema.metadata.sorted_tables) - {schema.tokens, schema.jobs, schema.deeds}
    with one_moment(database) as connection:
        return not any(_has_rows(connection, table) for table in tables)


def _has_rows(connection: sql.Connection, table: sql.Table) -> bool:
    return bool(connection.scalar(sql.select(sql.exists().select_from(table))))


def _settings(connection: sql.Connection) -> dict[str, Any]:
    return {row["key"]: row["value"] for row in rows_of(connection, schema.settings)}
