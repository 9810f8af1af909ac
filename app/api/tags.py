"""The routes for tags: what they are called, which are adopted, and people's privacy."""

from flask import Blueprint, Response

from app.access import needs
from app.api.core import reply
from app.api.inputs import Body, LateBody, Query, Routes
from app.api.replies import replies
from twin.access.acting import Role
from twin.messages import Message, Name, parse
from twin.tracking.overheard import Receiver, Stranger
from twin.tracking.tag_list import ListedTag, listed_tags
from twin.tracking.tags import TagChange, TagsChange
from twin.twin import Twin


class Search(Message):
    search: str = ""


class Privacy(Message):
    names_hidden: bool


class TagId(Message):
    id: Name


def tag_routes(twin: Twin) -> Blueprint:
    api = Routes("tags")
    _naming_routes(api, twin)
    _privacy_routes(api, twin)
    return api


def _naming_routes(api: Routes, twin: Twin) -> None:
    @api.get("/tags")
    @replies(tags=[ListedTag])
    def get_tags(wanted: Query[Search]) -> Response:
        """List the tags that are described or were heard, or those that match `search`."""
        found = listed_tags(twin, wanted.search)
        return reply({"tags": [each._asdict() for each in found]})

    @api.patch("/tags")
    @replies(changed=int)
    def change_tags(change: Body[TagsChange]) -> Response:
        """Give several tags a kind or a group, or adopt or un-adopt them."""
        twin.tags.change(twin.tags.ids_of(change.ids), change)
        return reply({"changed": len(set(change.ids))})

    @api.patch("/tags/<path:tag_id>")
    @replies(changed=int)
    def change_tag(tag_id: str, change: LateBody[TagChange]) -> Response:
        """Give a tag a name, a kind or a group, or adopt or un-adopt it."""
        twin.tags.change(twin.tags.ids_of([parse(TagId, {"id": tag_id}).id]), change())
        return reply({"changed": 1})

    @api.delete("/tags/<path:tag_id>")
    @needs(Role.ADMIN)
    @replies(erased=bool)
    def erase_tag(tag_id: str) -> Response:
        """Erase a person or a tag for good: name, positions, visits and alarms."""
        twin.erase(twin.tags.id_of(tag_id))
        return reply({"erased": True})


def _privacy_routes(api: Routes, twin: Twin) -> None:
    @api.get("/overheard")
    @needs(Role.OPERATOR)
    @replies(overheard=[Stranger])
    def get_overheard() -> Response:
        """List the devices that receivers overhear and that are not adopted, strongest first."""
        return reply({"overheard": [each._asdict() for each in twin.overheard.strangers()]})

    @api.get("/receivers")
    @replies(receivers=[Receiver])
    def get_receivers() -> Response:
        """List the fixed receivers, with what each says of itself and when it last heard anything."""
        return reply({"receivers": [each._asdict() for each in twin.overheard.receivers()]})

    @api.get("/privacy")
    @replies(Privacy)
    def get_privacy() -> Response:
        """Tell whether people are shown without names."""
        return reply({"names_hidden": twin.tags.names_hidden})

    @api.put("/privacy")
    @needs(Role.ADMIN)
    @replies(Privacy)
    def put_privacy(privacy: Body[Privacy]) -> Response:
        """Show people without names, or with them."""
        twin.tags.hide_names(privacy.names_hidden)
        return get_privacy()
