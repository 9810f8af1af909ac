"""Where real devices post, each in its own protocol."""

import orjson
from flask import Blueprint, Response, abort, request

from app.access import needs
from app.api import body, reply
from app.connectors import find3, lorawan, omlox
from app.connectors.echoes import Echoes, Scanner
from app.feed import Feed
from app.tags_api import tag_routes
from twin.access.acting import Role, current
from twin.errors import Forbidden, InputError
from twin.messages import PositionBatch, ScanBatch
from twin.twin import Twin


def device_routes(twin: Twin, feed: Feed) -> Blueprint:
    api = Blueprint("devices", __name__)
    api.register_blueprint(_find3_routes(twin, feed))
    api.register_blueprint(tag_routes(twin))

    @api.post("/api/v1/chirpstack")
    @needs(Role.DEVICE)
    def post_chirpstack_event() -> Response:
        """Take ChirpStack's uplinks as scans, and skip its other events."""
        is_uplink = request.args.get("event", "up") == "up"
        scans = lorawan.chirpstack_scans(body(lorawan.ChirpStackUplink)) if is_uplink else []
        return reply(feed.take_scans(ScanBatch(scans=scans)))

    @api.post("/api/v1/things-stack")
    @needs(Role.DEVICE)
    def post_things_stack_message() -> Response:
        """Take The Things Stack's uplinks as scans, and skip its other messages."""
        return reply(
            feed.take_scans(ScanBatch(scans=lorawan.things_stack_scans(body(lorawan.ThingsMessage))))
        )

    @api.put("/v2/providers/locations")
    @needs(Role.DEVICE)
    def put_omlox_locations() -> Response:
        """Take omlox locations in local coordinates as positions."""
        twin.receive_positions(omlox.positions(body(omlox.Locations)))
        return Response(status=204)

    @api.post("/api/v1/positions")
    @needs(Role.DEVICE)
    def post_positions() -> Response:
        """Take positions that were worked out elsewhere."""
        batch = body(PositionBatch)
        twin.receive_positions(batch.assets)
        return reply({"accepted": len(batch.assets)})

    return api


def _find3_routes(twin: Twin, feed: Feed) -> Blueprint:
    api, echoes = Blueprint("find3", __name__), Echoes()

    def scanner(family: str, device: str) -> Scanner:
        actor = current.get()
        return Scanner(actor.name if actor else "", family.strip().lower(), device.strip().lower())

    @api.post("/data")
    @needs(Role.DEVICE)
    def post_scan() -> Response:
        """Take a FIND3 scanner's scan. With a label it is also part of a survey."""
        post = body(find3.Post)
        scan = find3.active_scan(post)
        if post.label:
            twin.receive_surveyed(post.label, scan)
        feed.take_scans(ScanBatch(scans=[scan]))
        echoes.tell(scanner(post.f, post.d), orjson.dumps(find3.echo(post, twin.clock())).decode())
        return reply({"success": True, "message": "inserted data"})

    @api.post("/passive")
    @needs(Role.DEVICE)
    def post_overheard() -> Response:
        """Take what a fixed FIND3 receiver has overheard. Only adopted tags are tracked."""
        post = body(find3.Post)
        twin.overhear(scans := find3.passive_scans(post))
        return reply({"success": True, "message": f"inserted {len(scans)} fingerprints for {post.f}"})

    @api.get("/ping")
    @needs(Role.DEVICE)
    def ping() -> Response:
        """Answer "pong", for FIND3 scanners."""
        return Response("pong", mimetype="text/plain")

    @api.get("/now")
    @needs(Role.DEVICE)
    def tell_time() -> Response:
        """Give the time in epoch milliseconds, for FIND3 scanners."""
        return Response(str(round(twin.clock() * 1000)), mimetype="text/plain")

    @api.get("/ws")
    @api.get("/ws", websocket=True)
    @needs(Role.DEVICE)
    def echo_scans() -> Response:
        """A WebSocket that echoes the scans of `?family=&device=`, for FIND3's Android app."""
        if "werkzeug.socket" not in request.environ:
            abort(400, "Open this address as a WebSocket.")
        listening = scanner(request.args.get("family", ""), request.args.get("device", ""))
        return echoes.serve(request.environ, listening)

    @api.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        status = 403 if isinstance(error, Forbidden) else 422
        return reply({"success": False, "message": str(error), "error": str(error)}, status)

    return api
