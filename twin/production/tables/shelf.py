"""The site's shop: the one that holds now, its earlier versions, and the ways to change it."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import Field

from twin.access.acting import did
from twin.errors import InputError
from twin.jobs.jobs import Job, JobKind, Jobs, Progress
from twin.loop import Clock
from twin.plan.places import Station
from twin.production.rules import name_key
from twin.production.shop import Shop
from twin.production.tables.edits import Edit
from twin.production.tables.options import UploadOptions
from twin.production.tables.rows import Kind, TextRow, rows_of, texts_of
from twin.production.tables.undo import undone
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file
from twin.store.records import Record, Records
from twin.wording import counted

VERSIONS_KEPT = 30
MOST_UPLOAD_BYTES = 50 * 2**20
MOST_NOTES = 8


class StoredShop(Record):
    """Its content is the shop as JSON."""

    file_ids: tuple[int, ...] = ()
    saved_s: float
    words: str = ""
    """What a person did. Empty for a program's change."""
    counted_s: dict[str, float] = Field(default_factory=dict)


class _Placed(NamedTuple):
    written: Shop
    stations: tuple[Station, ...]
    shop: Shop
    revision: int


class ShopTables:
    """Changed under the jobs' lock. What it shows is replaced whole, so reading needs none."""

    def __init__(
        self, database: Database, jobs: Jobs, clock: Clock, snapshot: Callable[[], Snapshot]
    ) -> None:
        self._database, self._jobs, self._clock, self._snapshot = database, jobs, clock, snapshot
        self._records = Records(database, schema.shops, StoredShop)
        self.versions = self._records.latest()
        """Newest first."""
        self.written = self._shop_of(self.versions[0]) if self.versions else Shop()
        """As the tables have it, where a machine's position may be left to a station."""
        self._stored = self.written
        self._placed = _Placed(self.written, (), self.written, 0)
        jobs.register("shop", JobKind(_read_file, self._store_upload, self._show))

    @property
    def shop(self) -> Shop:
        """The same object until something changes."""
        return self._place().shop

    @property
    def revision(self) -> int:
        return self._place().revision

    @property
    def counted_s(self) -> dict[str, float]:
        """For each material, when its `on_hand` was last given."""
        return self.versions[0].counted_s if self.versions else {}

    @property
    def last_change(self) -> StoredShop | None:
        """The last that a person made."""
        return next((version for version in self.versions if version.words), None)

    def texts(self) -> dict[Kind, list[TextRow]]:
        return texts_of(self.written)

    def change(self, changed: Callable[[Shop], Shop], words: str = "") -> Shop:
        """With `words`, such as "Moved a service", it is listed among the versions and can be undone."""
        with self._jobs.lock:
            self._store(changed(self.written), words)
            self._show()
            return self.shop

    def edit(self, edits: Sequence[Edit]) -> list[str]:
        """All or nothing. Returns what was assumed, or changed along with them."""
        from twin.production.tables.revise import with_edits  # slow to import

        notes: list[str] = []
        with self._jobs.lock:
            shop = with_edits(self.written, edits, notes.append)
            before, after = rows_of(self.written), rows_of(shop)
            changed = [kind for kind in after if after[kind] != before[kind]]
            self.change(lambda _: shop, f"Edited the {', '.join(changed) or 'tables'}")
        return notes[:MOST_NOTES]

    def upload(self, name: str, stream: IO[bytes], options: UploadOptions) -> Job:
        if options.mode == "add" and options.table not in (None, "orders"):
            raise InputError(f"Only orders can be added. A file of {options.table} replaces that table.")
        file_id = add_file(self._database, name, stream, MOST_UPLOAD_BYTES)
        job = self._jobs.submit(
            Job(kind="shop", name=name, file_ids=(file_id,), options=options.model_dump())
        )
        did(f"uploaded the shop's tables “{name}”")
        return job

    def undo(self, version_id: int) -> None:
        """Takes back the change that made this version, and keeps those made since."""
        with self._jobs.lock:
            version = self._records.get(version_id)
            earlier = next((each for each in self.versions if each.id < version_id), None)
            if earlier is None and len(self.versions) >= VERSIONS_KEPT:
                raise InputError("The version before that change is no longer kept.")
            shop = undone(self._shop_of(earlier) if earlier else Shop(), self._shop_of(version), self.written)
            undid = version.words.removeprefix("Undid: ")
            self._store(shop, f"Undid: {undid}" if undid == version.words else undid, counts_of=earlier)
            self._show()

    def restore(self, version_id: int) -> None:
        with self._jobs.lock:
            version = self._records.get(version_id)
            self._store(self._shop_of(version), "Restored an earlier version", counts_of=version)
            self._show()

    def _shop_of(self, version: StoredShop) -> Shop:
        return Shop.model_validate_json(self._records.content(version.id))

    def _store_upload(self, job: Job, result: tuple[Any, list[str]]) -> str:
        """Single tables meet the shop only here, as it may have changed while they were read."""
        from twin.production.tables.revise import with_tables

        (found, notes), options = result, UploadOptions(**job.options)
        if isinstance(found, Shop):
            self._store(found, f"Uploaded {job.name}")
            said = f"replaced every table. Machines: {len(found.machines):,}. Orders: {len(found.orders):,}."
        else:
            shop = with_tables(self.written, found, options, notes.append)
            self._store(shop, f"Uploaded {job.name}", is_stocktake=list(found) == ["materials"])
            rows = sum(map(len, found.values()))
            verb = "added to" if options.mode == "add" else "replaced"
            said = f"{verb} the {' and '.join(found)}: {counted(rows, 'row')}."
        return " ".join([job.name, said, *notes[:MOST_NOTES]])

    def _store(
        self, shop: Shop, words: str, counts_of: StoredShop | None = None, is_stocktake: bool = False
    ) -> None:
        self._stored = self.written
        if shop == self.written and not is_stocktake:
            return
        now_s, had = self._clock(), {(each.name, each.on_hand) for each in self.written.materials}
        same = (
            () if is_stocktake else {each.name for each in shop.materials if (each.name, each.on_hand) in had}
        )
        counted_s = self._counts(shop, same, counts_of, now_s)
        # A program may change the shop all day, and must not push people's versions out.
        replaced = self.versions[:1] if self.versions and not (words or self.versions[0].words) else []
        with self._database.write():
            version = StoredShop(saved_s=now_s, words=words, counted_s=counted_s)
            self._records.add(version, shop.model_dump_json().encode())
            for old in replaced or self.versions[VERSIONS_KEPT - 1 :]:
                self._records.remove(old.id)
        self._stored = shop
        if words:
            did(words[0].lower() + words[1:])

    def _counts(
        self, shop: Shop, same: Collection[str], counts_of: StoredShop | None, now_s: float
    ) -> dict[str, float]:
        brought_back = counts_of.counted_s if counts_of else {}
        return {
            each.name: (self.counted_s if each.name in same else brought_back).get(each.name, now_s)
            for each in shop.materials
        }

    def _show(self) -> None:
        self.versions, self.written = self._records.latest(), self._stored

    def _place(self) -> _Placed:
        placed, written, stations = self._placed, self.written, self._snapshot().floors.stations
        if written is not placed.written or stations is not placed.stations:
            placed = self._placed = _Placed(
                written, stations, _at_stations(written, stations), placed.revision + 1
            )
        return placed


def _at_stations(shop: Shop, stations: Sequence[Station]) -> Shop:
    places = {name_key(each.name): {"position": each.position, "floor": each.floor} for each in stations}
    machines = tuple(
        each.model_copy(update=place)
        if not each.position and (place := places.get(name_key(each.name)))
        else each
        for each in shop.machines
    )
    return shop if machines == shop.machines else shop.model_copy(update={"machines": machines})


def _read_file(paths: list[Path], options: dict[str, Any], progress: Progress) -> tuple[object, list[str]]:
    from twin.production.tables.read import read_upload

    progress(0.3, "Reading the tables")
    notes: list[str] = []
    return read_upload(paths[0], UploadOptions(**options), notes.append), notes
