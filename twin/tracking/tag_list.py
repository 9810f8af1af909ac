"""Every tag that is described, located or lately heard, as the one who asks may see it."""

from typing import NamedTuple

from twin.access.acting import Role, may
from twin.messages import Kind
from twin.store.assets import KINDS
from twin.tracking.naming import Tag
from twin.twin import Twin


class ListedTag(NamedTuple):
    id: str
    number: int | None
    """By which the log names it, and a person while names are hidden."""
    name: str
    kind: Kind
    group: str
    adopted: bool
    located_s: float | None


def listed_tags(twin: Twin, search: str = "") -> list[ListedTag]:
    """Those whose id, name, kind or group hold every word. Only an admin sees who the hidden people are."""
    assets, naming, sees_all = twin.snapshot.assets, twin.tags.naming, may(Role.ADMIN)
    located = dict(zip(assets.ids, assets.rows[["kind", "heard_s"]].tolist(), strict=True))
    words, blank, found = search.casefold().split(), Tag(asset=""), []
    for asset_id in dict.fromkeys([*naming.tags, *located, *twin.unlocated]):
        tag, (reported, located_s) = naming.tags.get(asset_id, blank), located.get(asset_id, (0, None))
        shown_id, name = asset_id, tag.name
        if naming.hides(asset_id) and not sees_all:
            shown_id, name = naming.public_id(asset_id), naming.label(asset_id)
        kind = tag.kind or ("person" if tag.is_person else KINDS[reported])
        text = f"{shown_id} {name} {kind} {tag.group} {'adopted' * tag.adopted}".casefold()
        if all(word in text for word in words):
            found.append(ListedTag(shown_id, tag.id or None, name, kind, tag.group, tag.adopted, located_s))
    return found
