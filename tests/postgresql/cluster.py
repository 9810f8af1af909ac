"""A real PostgreSQL on loopback, set up as a host would: a password, no superuser, a language's order."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from tests.programs import free_port, running
from twin.store.database import Database

PASSWORD = "pass-0815"
QUICK = {
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum": "off",
    "jit": "off",
    "shared_buffers": "32MB",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "max_wal_size": "128MB",
    "unix_socket_directories": "",
    "listen_addresses": "127.0.0.1",
}


class Cluster(ExitStack):
    def __init__(self, program):
        super().__init__()
        debians = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/postgres")), reverse=True)
        self._server = Path(program("postgresql", "postgres", *debians)).resolve()
        self._as_user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="floortwin-postgresql-")))
        self.port, self._running = free_port(), self.enter_context(ExitStack())
        self.url = f"postgresql://twin:{PASSWORD}@127.0.0.1:{self.port}"

    def set_up(self):
        if self._as_user:
            shutil.chown(self.folder, **self._as_user)
        flags = "-D data -U admin -A trust -E UTF8 --locale C --locale-provider icu --icu-locale en --no-sync"
        initdb = [self._server.with_name("initdb"), *flags.split()]
        subprocess.run(initdb, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self._as_user)
        (self.folder / "data" / "pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all twin 127.0.0.1/32 scram-sha-256\n"
        )
        self.start()
        self.administer(f"CREATE ROLE twin LOGIN CREATEDB PASSWORD '{PASSWORD}'")
        self.administer("CREATE DATABASE migrated OWNER twin")
        with Database(f"{self.url}/migrated"):
            pass

    def start(self):
        settings = [f"--{name}={value}" for name, value in QUICK.items()]
        command = [self._server, "-D", "data", "-p", self.port, *settings]
        self.process = self._running.enter_context(
            running(command, self.folder, self.port, self._answers, **self._as_user)
        )
        self._running.callback(self.process.send_signal, signal.SIGINT)  # or it would wait for its clients

    def stop(self):
        self._running.close()

    def new_site(self, options="TEMPLATE migrated"):
        """Its URL."""
        self.administer(f"CREATE DATABASE {(name := f'site_{secrets.token_hex(6)}')} OWNER twin {options}")
        return f"{self.url}/{name}"

    def administer(self, statement):
        with psycopg.connect(f"postgresql://admin@127.0.0.1:{self.port}/postgres", autocommit=True) as admin:
            cursor = admin.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _answers(self, _):
        with suppress(psycopg.OperationalError):
            return self.administer("SELECT 1")
