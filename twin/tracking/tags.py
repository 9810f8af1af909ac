"""The names, kinds and groups of tags, which of them are adopted, and whether people's names show."""

import threading
from collections.abc import Callable, Collection, Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from twin.access.acting import Role, did, may, require
from twin.errors import InputError
from twin.loop import Clock
from twin.messages import Kind, Message, Name
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records
from twin.tracking.naming import Naming, Tag

MAX_TAGS = 50_000
MAX_AT_ONCE = 5_000
NAMES_HIDDEN = "names_hidden"

Wording = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80, pattern=r"^[^\x00-\x1f]*$")]


class TagChange(Message):
    """What is left out stays. An empty name or group, or a kind of null, clears it."""

    name: Wording = ""
    kind: Kind | None = None
    group: Wording = ""
    adopted: bool = False


class TagsChange(TagChange):
    ids: list[Name] = Field(min_length=1, max_length=MAX_AT_ONCE)


class Tags:
    """Every method may be called from any thread. `changed` is called after each change."""

    def __init__(self, database: Database, clock: Clock, changed: Callable[[], None] = lambda: None) -> None:
        self._database, self._changed, self._lock = database, changed, threading.Lock()
        self._records = Records(database, schema.tags, Tag)
        stored = {tag.asset: tag for tag in reversed(self._records.latest())}
        self.naming = Naming(stored, bool(database.setting(NAMES_HIDDEN)))
        self.revision = 0

    @property
    def names_hidden(self) -> bool:
        return self.naming.names_hidden

    def label(self, asset_id: str) -> str:
        """What pages, alarms and exports show."""
        return self.naming.label(asset_id)

    def public_id(self, asset_id: str) -> str:
        """The id that may leave the server."""
        return self.naming.public_id(asset_id)

    def id_of(self, public_id: str) -> str:
        """A hidden person's real id gives "", but for an admin: asking for it would tell who is who."""
        naming = self.naming
        if naming.hides(public_id) and not may(Role.ADMIN):
            return ""
        return naming.by_stand_in.get(public_id, public_id)

    def ids_of(self, public_ids: Sequence[str]) -> list[str]:
        """For a change, which only an admin may make to a hidden person."""
        if any(map(self.naming.hides, public_ids)):
            require(Role.ADMIN)
        return [self.id_of(each) for each in public_ids]

    def group_of(self, asset_id: str) -> str:
        return self.naming.group_of(asset_id)

    def groups(self) -> list[str]:
        return self.naming.groups

    def change(self, asset_ids: Sequence[str], change: TagChange) -> None:
        """A tag need not have been heard yet."""
        require(Role.OPERATOR)
        fields = change.model_dump(include=change.model_fields_set & set(TagChange.model_fields))
        if not fields:
            raise InputError("Give a name, a kind, a group or adopted.")
        if any(each.lower().startswith("irk:") for each in asset_ids):
            raise InputError("That id holds a secret key. Adopt the tag from the overheard list instead.")
        with self._lock:
            if any(map(self.naming.hides, asset_ids)):
                require(Role.ADMIN)  # another kind would show who it is
            tags = self._store([self._tag(each).changed(**fields) for each in dict.fromkeys(asset_ids)])
        self._changed()
        # By number, as the log is read by viewers and must not undo the hiding of names.
        which = f"tag no. {tags[0].id}" if len(tags) == 1 else f"{len(tags):,} tags"
        if fields.pop("adopted", None) is not None:
            did(f"{'adopted' if change.adopted else 'un-adopted'} {which}")
        if fields:
            did(f"changed the {', '.join(fields)} of {which}")

    def notice_people(self, asset_ids: Collection[str]) -> None:
        """Before they are shown, so that they can be hidden."""
        known = self.naming.tags
        if new := [each for each in asset_ids if each not in known or not known[each].reported_person]:
            with self._lock:
                self._store([self._tag(each).changed(reported_person=True) for each in dict.fromkeys(new)])

    def hide_names(self, hidden: bool) -> None:
        require(Role.ADMIN)
        with self._lock:
            self._database.set_setting(NAMES_HIDDEN, hidden)
            self._use(Naming(self.naming.tags, hidden))
        self._changed()
        did("hid people's names" if hidden else "showed people's names")

    def erase(self, asset_id: str) -> None:
        with self._lock:
            tags = dict(self.naming.tags)
            if tag := tags.pop(asset_id, None):
                self._records.remove(tag.id)
                self._use(Naming(tags, self.names_hidden))
        self._changed()

    def _tag(self, asset_id: str) -> Tag:
        return self.naming.tags.get(asset_id) or Tag(asset=asset_id)

    def _store(self, changed: list[Tag]) -> list[Tag]:
        """All or none. When the site is full, the oldest tags that nobody has described make room."""
        tags = {**self.naming.tags, **{tag.asset: tag for tag in changed}}
        leaving: list[Tag] = []
        if (excess := len(tags) - MAX_TAGS) > 0:
            staying = {tag.asset for tag in changed}
            leaving = [tag for tag in tags.values() if tag.is_plain and tag.asset not in staying][:excess]
            if len(leaving) < excess:
                raise InputError(f"A site holds at most {MAX_TAGS:,} tags. Erase those that are gone.")
        with self._database.write():
            for tag in leaving:
                self._records.remove(tags.pop(tag.asset).id)
            for tag in changed:
                if tag.id:
                    self._records.save(tag)
                else:
                    tags[tag.asset] = self._records.add(tag)
        self._use(Naming(tags, self.names_hidden))
        return [tags[tag.asset] for tag in changed]

    def _use(self, naming: Naming) -> None:
        self.naming = naming
        self.revision += 1
