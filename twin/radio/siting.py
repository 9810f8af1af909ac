"""Where the operator says that the access points and fixed receivers are."""

from collections.abc import Sequence
from typing import IO

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.levels import LevelName
from twin.radio.names import transmitter_key
from twin.radio.reading.options import SurveyOptions
from twin.radio.workbench.path_loss import AccessPoint
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files, file_on_disk
from twin.store.records import Record, Records

MAX_ACCESS_POINTS = 2_000
MAX_TABLE_BYTES = 2**20


class StoredAccessPoint(Record):
    point: AccessPoint


class Siting:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records(database, schema.access_points, StoredAccessPoint)
        self.revision = 0

    def points(self) -> list[AccessPoint]:
        return sorted((stored.point for stored in self._records.latest()), key=lambda point: point.name)

    def place(self, points: Sequence[AccessPoint], instead_of: str | None = None) -> None:
        """Add these, and move those of them that are known. `instead_of` is a former name."""
        named = {transmitter_key(point.name): point for point in points}
        if "" in named:
            raise InputError("Give the access point the name that scans report it by.")
        with self._database.write():
            known = {stored.point.name: stored.id for stored in self._records.latest()}
            if instead_of in known:
                self._records.remove(known.pop(instead_of))
            if len(known.keys() | named.keys()) > MAX_ACCESS_POINTS:
                raise InputError(f"A site holds at most {MAX_ACCESS_POINTS:,} access points.")
            for name, point in named.items():
                if name in known:
                    self._records.remove(known[name])
                self._records.add(StoredAccessPoint(point=AccessPoint(name, point.x, point.y, point.floor)))
        self.revision += 1
        did(
            f"placed the access point {points[0].name}"
            if len(points) == 1
            else f"placed {len(named):,} access points"
        )

    def remove(self, name: str) -> None:
        for stored in self._records.latest():
            if stored.point.name == transmitter_key(name):
                self._records.remove(stored.id)
                self.revision += 1
                return did(f"removed the access point {stored.point.name}")
        raise NotFound(f"No access point called “{name}” is placed.")

    def upload(self, name: str, stream: IO[bytes], options: SurveyOptions, default_floor: LevelName) -> int:
        """Place those of a table, and return how many it held."""
        from twin.radio.reading import read_access_points  # slow to import

        file_id = add_file(self._database, name, stream, MAX_TABLE_BYTES)
        try:
            with file_on_disk(self._database, file_id) as path:
                rows = read_access_points(path, options)
        finally:
            drop_unused_files(self._database, [file_id])
        self.place(
            [AccessPoint(key, x, y, default_floor if floor is None else floor) for key, x, y, floor in rows]
        )
        return len(rows)
