"""The routes for sources and MTConnect agents, and the watch on the routes that devices post to."""

from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Response, request

from app.access import needs
from app.api.core import reply
from app.api.inputs import MAX_JSON_BYTES, Body, Routes
from app.api.replies import Shape, replies
from twin.access.acting import Role
from twin.devices.agents import Agent
from twin.devices.sources import Link, Refused, Source, SourceReport, Sources

OWN_ROUTES = (
    "scans",
    "positions",
    "machine-events",
    "deliveries",
    "chirpstack",
    "things-stack",
    "located-scans",
)
WATCHED = {f"/api/v1/{name}": Source("http", name) for name in OWN_ROUTES} | {
    "/data": Source("http", "find3"),
    "/passive": Source("http", "find3-passive"),
    "/v2/providers/locations": Source("http", "omlox"),
}
TURNED_AWAY = {
    "401": "The token is missing or wrong. Send “Authorization: Bearer TOKEN”, or put /t/TOKEN in the path.",
    "403": "Its token may not report, or it came from a page of another site.",
}
SOURCE = Shape("DeviceSource", Source, SourceReport, link=(Link, None), refusals=[Refused])
AGENT = Shape("AgentSource", SOURCE, Agent)


def source_routes(sources: Sources) -> Blueprint:
    api = Routes("sources")
    _listing_routes(api, sources)
    _watch_messages(api, sources)
    return api


def _listing_routes(api: Routes, sources: Sources) -> None:
    def source_json(source: Source) -> dict[str, Any]:
        report = sources.report(source)
        link, refusals = report.link and report.link._asdict(), [each._asdict() for each in report.refusals]
        return source._asdict() | report._asdict() | {"link": link, "refusals": refusals}

    def agent_json(name: str, agent: Agent) -> dict[str, Any]:
        return source_json(Source("mtconnect", name)) | agent.model_dump()

    @api.get("/sources")
    @replies(sources=[SOURCE])
    def get_sources() -> Response:
        """Tell of each way in: its link, its rate, its last message and its last refusals."""
        return reply({"sources": [source_json(source) for source in sources.known()]})

    @api.get("/agents")
    @replies(agents=[AGENT])
    def get_agents() -> Response:
        """List the MTConnect agents."""
        return reply({"agents": [agent_json(*each) for each in sources.agents.named.items()]})

    @api.get("/agents/<name>")
    @replies(AGENT)
    def get_agent(name: str) -> Response:
        """Read an MTConnect agent."""
        return reply(agent_json(name, sources.agents.get(name)))

    @api.put("/agents/<name>")
    @needs(Role.ADMIN)
    @replies(AGENT)
    def put_agent(name: str, agent: Body[Agent]) -> Response:
        """Add or change an MTConnect agent."""
        sources.agents.put(name, agent)
        return get_agent(name)

    @api.delete("/agents/<name>")
    @needs(Role.ADMIN)
    @replies(AGENT)
    def remove_agent(name: str) -> Response:
        """Stop polling an MTConnect agent. Its events stay."""
        told = get_agent(name)
        sources.agents.remove(name)
        return told


def _watch_messages(api: Routes, sources: Sources) -> None:
    @api.after_app_request
    def note_message(response: Response) -> Response:
        is_sent = request.method in ("POST", "PUT") and str(response.status_code) not in TURNED_AWAY
        if is_sent and (source := WATCHED.get(request.path)):
            is_read = (
                response.status_code in (200, 204, 422) and (request.content_length or 0) <= MAX_JSON_BYTES
            )
            content = request.get_data() if is_read else b""
            if response.status_code < 300:
                sources.accept(source, content)
            else:
                sources.refuse(
                    source, (response.get_json(silent=True) or {}).get("error", response.status), content
                )
        return response


def note_strangers(guarded: WSGIApplication, sources: Sources) -> WSGIApplication:
    """A wrong token is the commonest fault of a new device, and the guard stops it before any route."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not (source := WATCHED.get(environ.get("PATH_INFO", ""))):
            return guarded(environ, start_response)

        def start(status: str, *rest: Any) -> Any:
            if reason := TURNED_AWAY.get(status[:3]):
                sources.refuse(source, reason)
            return start_response(status, *rest)

        return guarded(environ, start)

    return application
