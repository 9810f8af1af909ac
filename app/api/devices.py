"""Where real devices post, each in its own protocol."""

import orjson
from flask import Blueprint, Response, abort, request
from pydantic import Field

from app.access import needs
from app.api.core import SCANS_TAKEN, refusal, reply
from app.api.inputs import Body, LateBody, Query, Routes
from app.api.locators import locator_routes
from app.api.replies import Reply, Shape, downloads, replies
from app.api.tags import tag_routes
from app.connectors import find3, lorawan, omlox
from app.connectors.echoes import Echoes, Scanner
from app.sockets.feed import Feed
from twin.access.acting import Role, current
from twin.errors import InputError
from twin.messages import Message, PositionBatch, ScanBatch
from twin.twin import Twin

FIND3_REPLY = Shape("Find3Reply", success=bool, message=str)


class ChirpStackEvent(Message):
    event: str = Field("up", description="ChirpStack adds it. The body of any other event is not read.")


class Listening(Message):
    family: str = ""
    device: str = ""


def device_routes(twin: Twin, feed: Feed) -> Blueprint:
    api = Routes("devices", url_prefix=None)
    api.register_blueprint(_find3_routes(twin, feed))
    api.register_blueprint(tag_routes(twin))
    api.register_blueprint(locator_routes(twin))

    @api.post("/api/v1/chirpstack")
    @needs(Role.DEVICE)
    @replies(SCANS_TAKEN)
    def post_chirpstack_event(
        told: Query[ChirpStackEvent], uplink: LateBody[lorawan.ChirpStackUplink]
    ) -> Response:
        """Take ChirpStack's uplinks as scans, and skip its other events."""
        scans = lorawan.chirpstack_scans(uplink()) if told.event == "up" else []
        return reply(feed.take_scans(ScanBatch(scans=scans)))

    @api.post("/api/v1/things-stack")
    @needs(Role.DEVICE)
    @replies(SCANS_TAKEN)
    def post_things_stack_message(message: Body[lorawan.ThingsMessage]) -> Response:
        """Take The Things Stack's uplinks as scans, and skip its other messages."""
        return reply(feed.take_scans(ScanBatch(scans=lorawan.things_stack_scans(message))))

    @api.put("/v2/providers/locations")
    @needs(Role.DEVICE)
    @Reply(204)
    def put_omlox_locations(locations: Body[omlox.Locations]) -> Response:
        """Take omlox locations in local coordinates as positions."""
        twin.receive_positions(omlox.positions(locations))
        return Response(status=204)

    @api.post("/api/v1/positions")
    @needs(Role.DEVICE)
    @replies(accepted=int)
    def post_positions(batch: Body[PositionBatch]) -> Response:
        """Take positions that were worked out elsewhere."""
        twin.receive_positions(batch.assets)
        return reply({"accepted": len(batch.assets)})

    return api


def _find3_routes(twin: Twin, feed: Feed) -> Blueprint:
    api, echoes = Routes("find3", url_prefix=None), Echoes()
    _find3_scan_routes(api, twin, feed, echoes)
    _find3_link_routes(api, twin, echoes)

    @api.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        return refusal(error, success=False, message=str(error))

    return api


def _find3_scan_routes(api: Routes, twin: Twin, feed: Feed, echoes: Echoes) -> None:
    @api.post("/data")
    @needs(Role.DEVICE)
    @replies(FIND3_REPLY)
    def post_scan(post: Body[find3.Post]) -> Response:
        """Take a FIND3 scanner's scan. With a label it is also part of a survey."""
        scan = find3.active_scan(post)
        if post.label:
            twin.receive_surveyed(post.label, scan)
        feed.take_scans(ScanBatch(scans=[scan]))
        echoes.tell(_scanner(post.f, post.d), orjson.dumps(find3.echo(post, twin.clock())).decode())
        return reply({"success": True, "message": "inserted data"})

    @api.post("/passive")
    @needs(Role.DEVICE)
    @replies(FIND3_REPLY)
    def post_overheard(post: Body[find3.Post]) -> Response:
        """Take what a fixed FIND3 receiver has overheard. Only adopted tags are tracked."""
        twin.overhear(scans := find3.passive_scans(post))
        return reply({"success": True, "message": f"inserted {len(scans)} fingerprints for {post.f}"})


def _find3_link_routes(api: Routes, twin: Twin, echoes: Echoes) -> None:
    @api.get("/ping")
    @needs(Role.DEVICE)
    @downloads("text/plain")
    def ping() -> Response:
        """Answer "pong", for FIND3 scanners."""
        return Response("pong", mimetype="text/plain")

    @api.get("/now")
    @needs(Role.DEVICE)
    @downloads("text/plain")
    def tell_time() -> Response:
        """Give the time in epoch milliseconds, for FIND3 scanners."""
        return Response(str(round(twin.clock() * 1000)), mimetype="text/plain")

    @api.get("/ws")
    @needs(Role.DEVICE)
    @Reply(101)
    def echo_scans(listening: Query[Listening]) -> Response:
        """A WebSocket that echoes one scanner's scans, for FIND3's Android app."""
        if "werkzeug.socket" not in request.environ:
            abort(400, "Open this address as a WebSocket.")
        return echoes.serve(request.environ, _scanner(listening.family, listening.device))

    api.add_url_rule("/ws", "echo_scans", websocket=True)


def _scanner(family: str, device: str) -> Scanner:
    actor = current.get()
    return Scanner(actor.name if actor else "", family.strip().lower(), device.strip().lower())
