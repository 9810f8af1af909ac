"""Routes that read and change the shop's tables."""

import io

from flask import Response, send_file

from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, Query, Routes, Upload
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.production.calendar import next_monday_s
from twin.production.production import Production
from twin.production.shop import Shop
from twin.production.tables.edits import Conflict, Edits, RefusedRow
from twin.production.tables.options import UploadOptions
from twin.production.tables.rows import HEADINGS
from twin.production.tables.shelf import ShopTables, StoredShop

TABLE_FILES = (
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/zip",
    "text/csv",
)
VERSIONS = Shape("ShopVersions", versions=[Shape("ShopVersion", StoredShop, without={"file_ids"})])


def add_routes(api: Routes, production: Production) -> None:
    _file_routes(api, production)
    _row_routes(api, production.tables)
    _version_routes(api, production.tables)


def _file_routes(api: Routes, production: Production) -> None:
    tables = production.tables

    @api.get("/shop")
    @replies(Shop)
    def get_shop() -> Response:
        """Read the shop, in seconds and epoch seconds."""
        return reply(tables.shop.model_dump(mode="json"))

    @api.put("/shops/<name>")
    @starts_a_job
    def put_shop(name: str, options: Query[UploadOptions], file: Upload) -> Response:
        """Upload the shop's tables, or one of them."""
        return reply({"job": tables.upload(name, file, options).id})

    @api.get("/shop/files/<name>")
    @downloads(*TABLE_FILES)
    @computes
    def download_tables(name: str) -> Response:
        """Download the tables as shop.xlsx or shop.zip, or one, as orders.csv or orders.xlsx."""
        from twin.production.tables.write import shop_file  # slow to import

        return _download(name, shop_file(tables.written, name))

    @api.get("/shop/templates/<name>")
    @downloads(*TABLE_FILES)
    @computes
    def download_template(name: str) -> Response:
        """Download the tables of a made-up shop, under the same names as your own."""
        from twin.demo.shop import lab_shop
        from twin.production.tables.write import shop_file

        example = lab_shop(next_monday_s(production.clock()))
        return _download(name, shop_file(example, name, "Made-up example"))


def _download(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _row_routes(api: Routes, tables: ShopTables) -> None:
    @api.get("/shop/rows")
    @replies(headings={str: [str]}, rows={str: [[str]]})
    def get_rows() -> Response:
        """Read each table's rows, as the page shows them."""
        return reply({"headings": HEADINGS, "rows": tables.texts()})

    @api.patch("/shop/rows")
    @replies(notes=[str])
    def edit_rows(wanted: Body[Edits]) -> Response:
        """Add, change or remove rows.

        A refusal also gives the `table`, `row`, `cells` and `cause`. It is a 409, with `theirs`, if someone
        else has meanwhile changed the row.
        """
        try:
            return reply({"notes": tables.edit(wanted.edits)})
        except RefusedRow as refused:
            return reply(
                {"error": str(refused)} | vars(refused), 409 if isinstance(refused, Conflict) else 422
            )


def _version_routes(api: Routes, tables: ShopTables) -> None:
    @api.get("/shop/versions")
    @replies(VERSIONS)
    def get_shop_versions() -> Response:
        """List the versions of the tables, newest first."""
        return reply({"versions": [each.model_dump(exclude={"file_ids"}) for each in tables.versions]})

    @api.post("/shop/versions/<int:version_id>/undo")
    @replies(VERSIONS)
    def undo_change(version_id: int) -> Response:
        """Take back the change that made a version."""
        tables.undo(version_id)
        return get_shop_versions()

    @api.post("/shop/versions/<int:version_id>/restore")
    @replies(VERSIONS)
    def restore_version(version_id: int) -> Response:
        """Go back to an earlier version of the tables."""
        tables.restore(version_id)
        return get_shop_versions()
