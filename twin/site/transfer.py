"""A whole site, out and in. An import is uploaded, checked in a job, and confirmed; then the server stops
the twin, has `finish` replace the site, and starts a new twin on it."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sql

from twin.access.acting import Actor, Role, current, did, require
from twin.access.deeds import Deeds
from twin.devices.connections import Connections
from twin.errors import InputError, NotFound, Unavailable
from twin.fleet.state import Fleet
from twin.jobs.jobs import Job, JobKind, Jobs, Progress
from twin.site import handover
from twin.store.database import Database
from twin.store.files import CHUNK_BYTES
from twin.store.replacing import backups
from twin.store.scratch import needing_room, scratch_folder
from twin.store.site_file import MAX_PACKED_BYTES, Manifest, unpack_site, write_site

KIND = "site"
UPLOAD, UNPACKED = "upload", "unpacked.floortwin"


@dataclass(frozen=True)
class Checked:
    """An upload that is fit to replace the site."""

    name: str
    manifest: Manifest
    site: Path


@dataclass(frozen=True)
class Outcome:
    words: str
    imported_s: float | None
    """None if it failed."""


class Transfer:
    def __init__(self, database: Database, jobs: Jobs) -> None:
        self._database, self._jobs = database, jobs
        self._uploading, self._scratch = threading.Lock(), ExitStack()
        self._confirmed_by: Actor | None = None
        self.replaceable = False
        """Set by whoever will call `finish`. The demo does not."""
        self.job_id: int | None = None
        """Of the last upload since this twin started."""
        self.checked: Checked | None = None
        self.confirmed = False
        self.last_import: Outcome | None = None
        jobs.register(KIND, JobKind(_check_upload, self._keep, lane=KIND))
        for job in jobs.unfinished(KIND):  # its upload was never in the site
            jobs.cancel(job.id, f"The check of {job.name} was cut short. Upload it again.")

    @contextmanager
    def exported(self, with_secrets: bool = False) -> Iterator[Path]:
        """A temporary file, so that a slow download keeps no transaction open."""
        require(Role.ADMIN)
        with scratch_folder() as folder:
            write_site(self._database, folder / "site.zip", time.time(), with_secrets)
            did(f"exported the site{' with its secrets' * with_secrets}")
            yield folder / "site.zip"

    def upload(self, name: str, stream: IO[bytes]) -> Job:
        """Changes nothing. It takes the place of an earlier upload."""
        require(Role.ADMIN)
        if not self.replaceable:
            raise InputError("The demo keeps its site. To import one, run: floortwin serve SITE")
        with self._alone():
            self._drop_upload()
            folder = self._scratch.enter_context(scratch_folder())
            try:
                _save(stream, folder / UPLOAD, name)
            except BaseException:
                self._drop_upload()
                raise
            did(f"uploaded the site {name} to be checked")
            options = {"folder": str(folder), "name": name}
            job = self._jobs.submit(Job(kind=KIND, name=name, file_ids=(), options=options))
            self.job_id = job.id
            return job

    def discard(self) -> None:
        require(Role.ADMIN)
        with self._alone():
            self._drop_upload("Discarded. Nothing was changed.")

    def confirm(self, fleet: Fleet) -> None:
        require(Role.ADMIN)
        with self._alone():
            if self.checked is None:
                raise InputError("No site has been uploaded and checked yet.")
            if fleet.orders and not fleet.held:
                raise InputError("Robots are driving. Hold all robots first.")
            self._database.read(sql.select(1))  # a twin is not stopped for a database that is away
            did(f"confirmed the import of {self.checked.name}")
            self._confirmed_by, self.confirmed = current.get(), True

    def finish(self) -> Outcome:
        """Once the twin has stopped."""
        assert self.checked
        name = self.checked.name
        try:
            with Database(self.checked.site) as unpacked:
                handover.import_into(self._database, unpacked, time.time())
        except InputError as error:
            return Outcome(str(error), None)
        if self._confirmed_by:
            with suppress(Unavailable):  # it is imported all the same
                deeds = Deeds(self._database, time.time)
                deeds.add(self._confirmed_by, [f"imported the site from {name}"])
        return Outcome(f"{name} is the site now. {handover.import_words(self._database)}", time.time())

    def waiting_robots(self) -> list[str]:
        """The names of those that an imported site had in use."""
        return [use.name for use in handover.waiting_robots(self._database).values()]

    def take_over_robots(self, connections: Connections, fleet: Fleet) -> None:
        require(Role.ADMIN)
        handover.take_over(self._database, connections, fleet)

    def leave_robots(self) -> None:
        require(Role.ADMIN)
        self._database.set_setting(handover.WAITING, {})
        did("left the imported site's robots out of use")

    def close(self) -> None:
        self._scratch.close()

    def backups(self) -> list[Path]:
        require(Role.ADMIN)
        return backups(self._database)

    def backup(self, name: str) -> Path:
        for path in self.backups():
            if path.name == name:
                did(f"downloaded the backup {name}")
                return path
        raise NotFound(f"There is no backup {name}.")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if self.confirmed or not self._uploading.acquire(blocking=False):
            raise InputError("Another site is being uploaded or imported. Wait for it.")
        try:
            yield
        finally:
            self._uploading.release()

    def _drop_upload(self, why: str = "Another file was uploaded.") -> None:
        for job in self._jobs.unfinished(KIND):
            self._jobs.cancel(job.id, why)
        self.checked = None
        self._scratch.close()

    def _keep(self, job: Job, manifest: Manifest) -> str:
        self.checked = Checked(job.name, manifest, Path(job.options["folder"]) / UNPACKED)
        return f"{job.name} is whole, and opens as a site."


def check_site(path: Path, site: Path, name: str, progress: Progress) -> Manifest:
    """Unpack an export into the new file `site`, and prove on a copy that a twin starts on it."""
    from twin.twin import Twin

    manifest = unpack_site(path, site, name, lambda share: progress(0.6 * share, "Unpacking"))
    progress(0.6, "Opening its plans, models and missions")
    with scratch_folder() as folder:
        try:
            with Database(shutil.copy(site, folder)) as trial:
                Twin(trial)
        except Exception as error:
            cause = f" {error}" if isinstance(error, InputError) else ""
            raise InputError(f"{name} is damaged: no twin starts on it.{cause}") from error
    return manifest


def _check_upload(_: list[Path], options: dict[str, Any], progress: Progress) -> Manifest:
    folder = Path(options["folder"])
    try:
        return check_site(folder / UPLOAD, folder / UNPACKED, options["name"], progress)
    finally:
        (folder / UPLOAD).unlink(missing_ok=True)


def _save(stream: IO[bytes], path: Path, name: str) -> None:
    try:
        with needing_room(), path.open("wb") as file:
            while chunk := stream.read(CHUNK_BYTES):
                if file.tell() + len(chunk) > MAX_PACKED_BYTES:
                    raise InputError(f"{name} is over the limit of {MAX_PACKED_BYTES >> 30} GB.")
                file.write(chunk)
    except OSError as error:
        raise InputError(f"{name} could not be received: {error.strerror or error}.") from None
