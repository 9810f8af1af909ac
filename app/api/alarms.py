"""Rules, zones and alarms."""

from collections.abc import Iterable
from typing import Annotated, Any

from flask import Blueprint, Response
from pydantic import Field

from app.access import needs
from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, Query, Routes
from app.api.replies import Shape, replies
from twin.access.acting import Role
from twin.messages import Message
from twin.plan.places import Zone
from twin.twin import Twin
from twin.units import DAY_S
from twin.watch.alarm import Alarm, Watch
from twin.watch.alarms import MOST_IN_HISTORY, alarm_json
from twin.watch.faults import FAULTS
from twin.watch.rules import Rule
from twin.watch.visits import Dwell
from twin.watch.webhook import Delivery
from twin.watch.zones import Occupancy, Occupant

ALARM = Shape("Alarm", Alarm, without={"crowd_seen"})
COUNT = Shape(
    "ZoneCount",
    Shape("", Zone, only=("id", "name", "kind", "floor")),
    Dwell,
    count=int,
    first_entered_s=float | None,
)
KIND = Shape("AlarmKind", Watch, only=("key", "title", "priority", "on_delay_s", "off_delay_s"), on=bool)
KINDS = Shape("AlarmKinds", kinds=[KIND])
WEBHOOK = Shape("Webhook", set=bool, last=(Shape("WebhookDelivery", Delivery), None), dropped=int)


class Period(Message):
    period_s: float = DAY_S


class Latest(Message):
    limit: Annotated[int, Field(ge=1, le=MOST_IN_HISTORY)] = 100


class Shelving(Message):
    for_s: float


class Switching(Message):
    on: bool


class WebhookAddress(Message):
    url: str = Field(repr=False)


def alarm_routes(twin: Twin) -> Blueprint:
    api = Routes("alarms")
    for add_routes in (_zone_routes, _list_routes, _setting_routes):
        add_routes(api, twin)
    return api


def _zone_routes(api: Routes, twin: Twin) -> None:
    @api.get("/zones/counts")
    @replies(zones=[COUNT])
    @computes
    def get_zone_counts(last: Query[Period]) -> Response:
        """How many are in each zone, and the dwell times of the visits that ended in the last `period_s`."""
        return reply({"zones": list(map(_occupancy_json, twin.zones.occupancy(last.period_s)))})

    @api.get("/zones/<int:zone_id>/assets")
    @replies(assets=[Occupant])
    def get_zone_assets(zone_id: int) -> Response:
        """Who is in a zone, the longest there first."""
        return reply({"assets": [each._asdict() for each in twin.zones.occupants(zone_id)]})

    @api.get("/rules")
    @replies(rules=[Rule])
    def get_rules() -> Response:
        """The rules about zones and assets."""
        return reply({"rules": [rule.model_dump() for rule in twin.zones.rules.values()]})

    @api.post("/rules")
    @replies(Rule)
    def post_rule(rule: Body[Rule]) -> Response:
        """Add a rule."""
        return reply(twin.zones.add_rule(rule).model_dump())

    @api.put("/rules/<int:rule_id>")
    @replies(Rule)
    def put_rule(rule_id: int, rule: Body[Rule]) -> Response:
        """Replace a rule."""
        return reply(twin.zones.change_rule(rule_id, rule).model_dump())

    @api.delete("/rules/<int:rule_id>")
    @replies(Rule)
    def delete_rule(rule_id: int) -> Response:
        """Remove a rule, and clear its alarms."""
        return reply(twin.zones.remove_rule(rule_id).model_dump())


def _list_routes(api: Routes, twin: Twin) -> None:
    alarms = twin.alarms

    @api.get("/alarms")
    @replies(alarms=[ALARM], shelved=[ALARM], raised_in_10_min=int)
    def get_alarms() -> Response:
        """The active alarms, most urgent first, the shelved ones, and the rate in ten minutes."""
        lists = {"alarms": _listed(alarms.active()), "shelved": _listed(alarms.shelved())}
        return reply({**lists, "raised_in_10_min": alarms.rate()})

    @api.get("/alarms/history")
    @replies(alarms=[ALARM])
    def get_alarm_history(latest: Query[Latest]) -> Response:
        """The cleared alarms, last raised first."""
        return reply({"alarms": _listed(alarms.history(latest.limit))})

    @api.post("/alarms/acknowledge")
    @replies(acknowledged=int)
    def acknowledge_alarms() -> Response:
        """Acknowledge every alarm that is not shelved."""
        return reply({"acknowledged": alarms.acknowledge_all()})

    @api.post("/alarms/<int:alarm_id>/acknowledge")
    @replies(ALARM)
    def acknowledge_alarm(alarm_id: int) -> Response:
        """Acknowledge an alarm."""
        return reply(alarm_json(alarms.acknowledge(alarm_id)))

    @api.put("/alarms/<int:alarm_id>/shelf")
    @replies(ALARM)
    def shelve_alarm(alarm_id: int, shelving: Body[Shelving]) -> Response:
        """Shelve an alarm for `for_s` seconds."""
        return reply(alarm_json(alarms.shelve(alarm_id, shelving.for_s)))

    @api.delete("/alarms/<int:alarm_id>/shelf")
    @replies(ALARM)
    def unshelve_alarm(alarm_id: int) -> Response:
        """Take an alarm off the shelf."""
        return reply(alarm_json(alarms.unshelve(alarm_id)))


def _setting_routes(api: Routes, twin: Twin) -> None:
    webhook = twin.alarms.webhook

    @api.get("/alarms/kinds")
    @replies(KINDS)
    def get_alarm_kinds() -> Response:
        """The kinds of fault that equipment is watched for, and whether each is switched on."""
        off = twin.alarms.switched_off
        kinds = [{name: getattr(each, name) for name in KIND.only} for each in FAULTS.values()]
        return reply({"kinds": [kind | {"on": kind["key"] not in off} for kind in kinds]})

    @api.put("/alarms/kinds/<key>")
    @replies(KINDS)
    def switch_alarm_kind(key: str, switching: Body[Switching]) -> Response:
        """Switch a kind of fault on or off."""
        twin.equipment.switch(key, switching.on)
        return get_alarm_kinds()

    @api.get("/alarms/webhook")
    @replies(WEBHOOK)
    def get_webhook() -> Response:
        """Whether a webhook is set, and how its last delivery went. Its address is never given."""
        last = webhook.last
        return reply({"set": webhook.is_set, "last": last and last._asdict(), "dropped": webhook.dropped})

    @api.put("/alarms/webhook")
    @needs(Role.ADMIN)
    @replies(WEBHOOK)
    def put_webhook(address: Body[WebhookAddress]) -> Response:
        """Set the webhook's address. An empty one switches it off."""
        webhook.set(address.url)
        return get_webhook()

    @api.post("/alarms/webhook/test")
    @needs(Role.ADMIN)
    @replies(WEBHOOK)
    def test_webhook() -> Response:
        """Send the webhook a test message."""
        webhook.test()
        return get_webhook()


def _listed(alarms: Iterable[Alarm]) -> list[dict[str, Any]]:
    return list(map(alarm_json, alarms))


def _occupancy_json(occupancy: Occupancy) -> dict[str, Any]:
    zone, count, first_entered_s, dwell = occupancy
    named = zone.model_dump(include={"id", "name", "kind", "floor"})
    return named | {"count": count, "first_entered_s": first_entered_s} | dwell._asdict()
