"""Routes that read and change the shop's tables."""

import io
from datetime import UTC, datetime, timedelta

from flask import Blueprint, Response, request, send_file

from app.api import body, query_options, reply
from twin.messages import parse
from twin.production.production import Production
from twin.production.tables.edits import Conflict, Edits, RefusedRow
from twin.production.tables.options import UploadOptions
from twin.production.tables.rows import HEADINGS
from twin.production.tables.shelf import ShopTables


def add_routes(api: Blueprint, production: Production) -> None:
    _file_routes(api, production)
    _row_routes(api, production.tables)
    _version_routes(api, production.tables)


def _file_routes(api: Blueprint, production: Production) -> None:
    tables = production.tables

    @api.get("/shop")
    def get_shop() -> Response:
        return reply(tables.shop.model_dump(mode="json"))

    @api.put("/shops/<name>")
    def put_shop(name: str) -> Response:
        return reply({"job": tables.upload(name, request.stream, parse(UploadOptions, query_options())).id})

    @api.get("/shop/files/<name>")
    def download_tables(name: str) -> Response:
        from twin.production.tables.write import shop_file  # slow to import

        return _download(name, shop_file(tables.written, name))

    @api.get("/shop/templates/<name>")
    def download_template(name: str) -> Response:
        from twin.demo.shop import lab_shop
        from twin.production.tables.write import shop_file

        today = datetime.fromtimestamp(production.clock(), UTC).replace(
            hour=0, minute=0, second=0, microsecond=0
        )
        next_monday = today + timedelta(days=7 - today.weekday())
        return _download(name, shop_file(lab_shop(next_monday.timestamp()), name, "Made-up example"))


def _download(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _row_routes(api: Blueprint, tables: ShopTables) -> None:
    @api.get("/shop/rows")
    def get_rows() -> Response:
        return reply({"headings": HEADINGS, "rows": tables.texts()})

    @api.patch("/shop/rows")
    def edit_rows() -> Response:
        try:
            return reply({"notes": tables.edit(body(Edits).edits)})
        except RefusedRow as refused:
            return reply(
                {"error": str(refused)} | vars(refused), 409 if isinstance(refused, Conflict) else 422
            )


def _version_routes(api: Blueprint, tables: ShopTables) -> None:
    @api.get("/shop/versions")
    def get_shop_versions() -> Response:
        return reply({"versions": [each.model_dump(exclude={"file_ids"}) for each in tables.versions]})

    @api.post("/shop/versions/<int:version_id>/undo")
    def undo_change(version_id: int) -> Response:
        tables.undo(version_id)
        return get_shop_versions()

    @api.post("/shop/versions/<int:version_id>/restore")
    def restore_version(version_id: int) -> Response:
        tables.restore(version_id)
        return get_shop_versions()
