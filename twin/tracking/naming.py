"""What assets are called outside the server, at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from twin.messages import Kind
from twin.radio.names import transmitter_key
from twin.store.records import Record


class Tag(Record):
    """What is known of an asset apart from where it is. The record's `id` numbers a nameless person."""

    asset: str
    name: str = ""
    kind: Kind | None = None
    """Outranks what the device says."""
    group: str = ""
    adopted: bool = False
    """Receivers that overhear it may track it."""
    reported_person: bool = False
    """Its device has said so. This outlasts the asset, as its history does."""

    @property
    def is_person(self) -> bool:
        return self.kind == "person" if self.kind else self.reported_person

    @property
    def is_plain(self) -> bool:
        """Nobody has said anything about it."""
        return not (self.name or self.kind or self.group or self.adopted)

    @property
    def stand_in(self) -> str:
        return f"hidden-{self.id}"


@dataclass(frozen=True, eq=False)
class Naming:
    """The same object until something changes."""

    tags: Mapping[str, Tag] = field(default_factory=dict)
    """By asset id."""
    names_hidden: bool = False

    def hides(self, asset_id: str) -> bool:
        return self.names_hidden and asset_id in self.tags and self.tags[asset_id].is_person

    def label(self, asset_id: str) -> str:
        if not (tag := self.tags.get(asset_id)):
            return asset_id
        return f"Person {tag.id}" if self.hides(asset_id) else tag.name or asset_id

    def public_id(self, asset_id: str) -> str:
        return self.tags[asset_id].stand_in if self.hides(asset_id) else asset_id

    def group_of(self, asset_id: str) -> str:
        return self.tags[asset_id].group if asset_id in self.tags else ""

    @cached_property
    def groups(self) -> list[str]:
        return sorted({tag.group for tag in self.tags.values() if tag.group}, key=str.casefold)

    @cached_property
    def by_stand_in(self) -> dict[str, str]:
        return {tag.stand_in: tag.asset for tag in self.tags.values() if tag.is_person}

    @cached_property
    def adopted(self) -> dict[str, str]:
        """Asset ids by their one spelling, since receivers differ in how they write a MAC address."""
        return {transmitter_key(tag.asset): tag.asset for tag in self.tags.values() if tag.adopted}

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {tag.asset: tag.kind for tag in self.tags.values() if tag.kind}
