"""The HTTP API for stations and zones."""

from flask import Response

from app.api.core import reply
from app.api.inputs import Body, Routes
from app.api.replies import replies
from twin.plan.places import Station, Zone
from twin.twin import Twin


def add_place_routes(api: Routes, twin: Twin) -> None:
    @api.get("/stations")
    @replies(stations=[Station])
    def get_stations() -> Response:
        """List the stations."""
        return reply({"stations": [station.model_dump() for station in twin.snapshot.floors.stations]})

    @api.post("/stations")
    @replies(Station)
    def post_station(station: Body[Station]) -> Response:
        """Add a station."""
        return reply(twin.places.add_station(station).model_dump())

    @api.delete("/stations/<int:station_id>")
    @replies(Station)
    def remove_station(station_id: int) -> Response:
        """Remove a station."""
        return reply(twin.places.remove_station(station_id).model_dump())

    @api.get("/zones")
    @replies(zones=[Zone])
    def get_zones() -> Response:
        """List the zones."""
        return reply({"zones": [zone.model_dump() for zone in twin.snapshot.floors.zones]})

    @api.post("/zones")
    @replies(Zone)
    def post_zone(zone: Body[Zone]) -> Response:
        """Add a zone."""
        return reply(twin.places.add_zone(zone).model_dump())

    @api.delete("/zones/<int:zone_id>")
    @replies(Zone)
    def remove_zone(zone_id: int) -> Response:
        """Remove a zone."""
        return reply(twin.places.remove_zone(zone_id).model_dump())
