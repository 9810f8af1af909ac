"""With `pytest --postgresql`, every site that would be a new file is a database, in child processes too.

The file only names the database, so a test may look for it, copy it and move it as ever.
Python imports this at its start if its folder is in PYTHONPATH.
"""

import os
import secrets
import sys
from importlib.machinery import PathFinder
from pathlib import Path

SERVER = "FLOORTWIN_TEST_POSTGRESQL"
POINTER = b"In PostgreSQL\n"


def pointed_at(path):
    """The database's name and the file that it was made for, if this file is such a pointer."""
    if not path.is_file() or not len(POINTER) < path.stat().st_size < 4096:  # no SQLite file is so small
        return None
    content = path.read_bytes()
    return content.decode().split("\n")[1:] if content.startswith(POINTER) else None


def redirected(backend_of):
    def backend_in_postgresql(site, must_exist):
        import psycopg

        from twin.store.postgresql import Postgresql

        in_file = backend_of(site, must_exist)
        if isinstance(in_file, Postgresql):
            return in_file
        path = Path(in_file.writing.url.database)
        if path.exists() and not pointed_at(path):
            return in_file
        name, made_for = pointed_at(path) or ("migrated", None)
        if made_for != str(path):
            original, name = name, f"site_{secrets.token_hex(6)}"
            with psycopg.connect(f"{os.environ[SERVER]}/postgres", autocommit=True) as server:
                server.execute(f"CREATE DATABASE {name} TEMPLATE {original}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(POINTER + f"{name}\n{path}".encode())
        backend = Postgresql(f"{os.environ[SERVER]}/{name}")
        backend.name, backend.backup_folder = in_file.name, in_file.backup_folder
        return backend

    return backend_in_postgresql


class OnImport:
    """Changes the module only once it is asked for, as tests check what a process loads."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "twin.store.database":
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_redirect(module):
            load(module)
            module.backend_of = redirected(module.backend_of)

        spec.loader.exec_module = load_and_redirect
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, OnImport)
