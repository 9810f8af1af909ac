"""Finds and reads the files that a scenario names. SUMO itself is never shown a path that a user wrote."""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from twin.errors import InputError
from twin.unpacking import reading, unpacked

MAX_UNPACKED_BYTES = 500 * 2**20
CHUNK_BYTES = 2**20
ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class Sources(ABC):
    """The files of one scenario, by paths from its root, and one allowance of bytes for them all."""

    def __init__(self, *, confined: bool) -> None:
        self.confined = confined
        self._bytes_read = 0

    def find(self, written: str, named_in: PurePosixPath) -> PurePosixPath:
        path = self.look_for(written, named_in)
        if path is None:
            raise InputError(f"{named_in.name} names {written.strip()}, {self._absence()}")
        return path

    def look_for(self, written: str, named_in: PurePosixPath) -> PurePosixPath | None:
        """Reads a path as Windows would. Another machine's path means the file of that name nearby."""
        name = self.expanded(written.strip(), named_in).replace("\\", "/")
        spellings = [name, unquote(name)]  # SUMO saves a space as %20
        if ABSOLUTE.match(name):
            spellings.append(posixpath.basename(unquote(name)))
        return next(filter(None, (self._match(named_in.parent / each) for each in spellings)), None)

    def expanded(self, written: str, named_in: PurePosixPath) -> str:
        """With the environment's variables filled in as SUMO would, which an upload must not learn."""
        if not self.confined:
            written = os.path.expandvars(re.sub(r"^~(?=/)", lambda _: str(Path.home()), written))
        if "${" in written or (self.confined and written.startswith("~")):
            why = "which an upload may not read" if self.confined else "which is not set"
            raise InputError(f"{named_in.name}: {written} uses an environment variable, {why}. Write it out.")
        return written

    def chunks(self, path: PurePosixPath) -> Iterator[bytes]:
        """A file's content, unpacked if it is gzip or bzip2."""
        with reading(path.name), self._open(path) as stored, unpacked(stored) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                self._bytes_read += len(chunk)
                if self._bytes_read > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"The scenario unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB, "
                        f"reached in {path.name}. Use a smaller area or a shorter time."
                    )
                yield chunk

    @abstractmethod
    def _match(self, path: PurePosixPath) -> PurePosixPath | None: ...

    @abstractmethod
    def _open(self, path: PurePosixPath) -> IO[bytes]: ...

    @abstractmethod
    def _absence(self) -> str:
        """Ends the sentence about a file that was not found."""


class ZipSources(Sources):
    def __init__(self, archive: ZipFile, *, confined: bool) -> None:
        super().__init__(confined=confined)
        self._archive = archive
        entries = {_tidy(entry.filename.replace("\\", "/")): entry for entry in archive.infolist()}
        self._entries = {
            path: entry
            for path, entry in entries.items()
            if not entry.filename.endswith("/") and "__MACOSX" not in path.parts and path.name[:2] != "._"
        }
        self._by_lower_case = {str(path).lower(): path for path in self._entries}

    def ending_in(self, *endings: str) -> list[PurePosixPath]:
        return sorted(path for path in self._entries if path.name.lower().endswith(endings))

    def _match(self, path: PurePosixPath) -> PurePosixPath | None:
        path = _tidy(str(path))
        return path if path in self._entries else self._by_lower_case.get(str(path).lower())

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        return self._archive.open(self._entries[path])

    def _absence(self) -> str:
        return "which is not in the zip. Add it, and name it by its path from there."


class FolderSources(Sources):
    def __init__(self, root: Path, *, confined: bool) -> None:
        super().__init__(confined=confined)
        self._root = root.resolve()

    def _match(self, path: PurePosixPath) -> PurePosixPath | None:
        parts: list[str] = []
        try:
            for part in Path(path).parts:
                parts.append(_spelling(self._root.joinpath(*parts), part))
                if self.confined and not self._root.joinpath(*parts).resolve().is_relative_to(self._root):
                    return None
            return PurePosixPath(Path(*parts).as_posix()) if self._root.joinpath(*parts).is_file() else None
        except (OSError, ValueError, RuntimeError):  # too long, not allowed, or links in a circle
            return None

    def _open(self, path: PurePosixPath) -> IO[bytes]:
        return (self._root / path).open("rb")

    def _absence(self) -> str:
        if self.confined:
            return "which did not come with it. Upload one zip with the sumocfg and every file that it names."
        return "which does not exist."


def _spelling(folder: Path, name: str) -> str:
    """The name in the letter case that it has in the folder."""
    if (folder / name).exists():
        return name
    return next((each.name for each in folder.iterdir() if each.name.lower() == name.lower()), name)


def _tidy(path: str) -> PurePosixPath:
    return PurePosixPath(posixpath.normpath(path))
