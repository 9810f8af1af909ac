"""What someone who took the disk would find."""

import os
from pathlib import Path

from tests.postgresql.children.sitecustomize import SERVER, pointed_at


def bytes_under(folder):
    """Of its files, and of the databases that they stand for."""
    paths = [path for path in folder.iterdir() if path.is_file()]
    for name, _ in filter(None, map(pointed_at, list(paths))):
        paths += _files_of(name)
    return b"".join(path.read_bytes() for path in paths)


def _files_of(name):
    import psycopg

    with psycopg.connect(os.environ[SERVER], user="admin", dbname="postgres", autocommit=True) as admin:
        admin.execute("CHECKPOINT")
        query = "SELECT current_setting('data_directory'), oid FROM pg_database WHERE datname = %s"
        data, oid = admin.execute(query, [name]).fetchone()
    return list(Path(data, "base", str(oid)).iterdir())
