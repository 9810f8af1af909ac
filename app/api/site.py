"""A whole site out and in, its plan as GeoJSON, and the alignment of its surveys."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Annotated

import orjson
from flask import Blueprint, Response, request, send_file

from app.access import needs
from app.api.attachments import attachment
from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, FileBody, Query, Routes
from app.api.replies import downloads, replies, starts_a_job
from twin.access.acting import Role
from twin.errors import InputError
from twin.messages import Floor, Message
from twin.radio.aligning import AlignRequest
from twin.site.geojson import plan_geojson
from twin.store.files import CHUNK_BYTES
from twin.store.site_file import MAX_PACKED_BYTES
from twin.twin import Twin


class ExportQuery(Message):
    secrets: bool = False


class FloorQuery(Message):
    floor: Floor | None = None


class SiteFile(FileBody):
    def read(self) -> IO[bytes]:
        if (request.content_length or 0) > MAX_PACKED_BYTES:
            name = request.path.rpartition("/")[2]
            raise InputError(f"{name} is over the limit of {MAX_PACKED_BYTES >> 30} GB.")
        request.max_content_length = 2 * MAX_PACKED_BYTES  # the twin's own refusal names the limit
        return request.stream


def site_routes(twin: Twin) -> Blueprint:
    api = Routes("site")
    _export_routes(api, twin)
    _import_routes(api, twin)
    _plan_routes(api, twin)
    return api


def _export_routes(api: Routes, twin: Twin) -> None:
    @api.get("/site.zip")
    @needs(Role.ADMIN)
    @downloads("application/zip")
    @computes
    def export_site(wanted: Query[ExportQuery]) -> Response:
        """The whole site as one file, without its secrets unless asked."""
        scratch = ExitStack()
        path = scratch.enter_context(twin.transfer.exported(wanted.secrets))

        def chunks() -> Iterator[bytes]:
            with path.open("rb") as file:
                yield from iter(lambda: file.read(CHUNK_BYTES), b"")

        name = time.strftime("floortwin-site-%Y%m%d-%H%M%S.zip", time.gmtime())
        response = attachment(name, chunks(), "application/zip")
        response.cache_control.no_store, response.content_length = True, path.stat().st_size
        response.call_on_close(scratch.close)
        return response


def _import_routes(api: Routes, twin: Twin) -> None:
    @api.put("/sites/<name>")
    @needs(Role.ADMIN)
    @starts_a_job
    def upload_site(name: str, file: Annotated[IO[bytes], SiteFile()]) -> Response:
        """Upload an export, to be checked in a job. It changes nothing."""
        return reply({"job": twin.transfer.upload(name, file).id})

    @api.post("/site/import")
    @needs(Role.ADMIN)
    @replies(importing=bool)
    def import_site() -> Response:
        """Replace the site by the upload that has passed its check. The twin is away for a few seconds."""
        twin.transfer.confirm(twin.snapshot.fleet)
        return reply({"importing": True})

    @api.get("/site/import")
    @replies(message=str | None, imported_s=float | None)
    def get_import() -> Response:
        """What came of the last import since the server started, and when the site was replaced."""
        last = twin.transfer.last_import
        return reply({"message": last and last.words, "imported_s": last and last.imported_s})

    @api.get("/site/backups/<name>")
    @needs(Role.ADMIN)
    @downloads("application/zip")
    def get_backup(name: str) -> Response:
        """What the site held before an import, with its secrets."""
        return send_file(twin.transfer.backup(name), "application/zip", as_attachment=True)


def _plan_routes(api: Routes, twin: Twin) -> None:
    @api.get("/plan.geojson")
    @downloads("application/geo+json")
    @computes
    def get_geojson(wanted: Query[FloorQuery]) -> Response:
        """Layers, zones, stations, machines and access points of every floor or of one, in local metres."""
        floor, machines = wanted.floor, twin.production.tables.shop.machines
        collection = plan_geojson(twin.snapshot.floors, machines, twin.siting.points(), floor)
        return attachment("plan.geojson", orjson.dumps(collection), "application/geo+json")

    @api.put("/models/<int:model_id>/alignment")
    @starts_a_job
    def align_survey(model_id: int, pairs: Body[AlignRequest]) -> Response:
        """Align one floor of a model's survey to the plan by pairs of points, or with none undo that."""
        return reply({"job": twin.aligning.apply(model_id, pairs).id})
