"""The routes for tags: what they are called, which are adopted, and people's privacy."""

from flask import Blueprint, Response

from app.access import needs
from app.api import body, query_options, reply
from twin.access.acting import Role
from twin.messages import Message, Name, parse
from twin.tag_list import listed_tags
from twin.tags import TagChange, TagsChange
from twin.twin import Twin


class Search(Message):
    search: str = ""


class Privacy(Message):
    names_hidden: bool


class TagId(Message):
    id: Name


def tag_routes(twin: Twin) -> Blueprint:
    api = Blueprint("tags", __name__, url_prefix="/api/v1")

    @api.get("/tags")
    def get_tags() -> Response:
        """List the tags that are described or were heard, or those that match `search`."""
        found = listed_tags(twin, parse(Search, query_options()).search)
        return reply({"tags": [each._asdict() for each in found]})

    @api.patch("/tags")
    def change_tags() -> Response:
        """Give several tags a kind or a group, or adopt or un-adopt them."""
        change = body(TagsChange)
        twin.tags.change(twin.tags.ids_of(change.ids), change)
        return reply({"changed": len(set(change.ids))})

    @api.patch("/tags/<path:tag_id>")
    def change_tag(tag_id: str) -> Response:
        """Give a tag a name, a kind or a group, or adopt or un-adopt it."""
        twin.tags.change(twin.tags.ids_of([parse(TagId, {"id": tag_id}).id]), body(TagChange))
        return reply({"changed": 1})

    @api.delete("/tags/<path:tag_id>")
    @needs(Role.ADMIN)
    def erase_tag(tag_id: str) -> Response:
        """Erase a person or a tag for good: name, positions, visits and alarms."""
        twin.erase(twin.tags.id_of(tag_id))
        return reply({"erased": True})

    @api.get("/overheard")
    @needs(Role.OPERATOR)
    def get_overheard() -> Response:
        """List the devices that receivers overhear and that are not adopted, strongest first."""
        return reply({"overheard": [each._asdict() for each in twin.overheard.strangers()]})

    @api.get("/receivers")
    def get_receivers() -> Response:
        """List the fixed receivers, with what each says of itself and when it last heard anything."""
        return reply({"receivers": [each._asdict() for each in twin.overheard.receivers()]})

    @api.get("/privacy")
    def get_privacy() -> Response:
        """Tell whether people are shown without names."""
        return reply({"names_hidden": twin.tags.names_hidden})

    @api.put("/privacy")
    @needs(Role.ADMIN)
    def put_privacy() -> Response:
        """Show people without names, or with them."""
        twin.tags.hide_names(body(Privacy).names_hidden)
        return get_privacy()

    return api
