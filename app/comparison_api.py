"""The HTTP routes that compare models."""

import io

from flask import Blueprint, Response, request

from app.api import MAX_JSON_BYTES, query_options, reply
from twin.errors import NotFound
from twin.messages import parse
from twin.radio.comparing import report
from twin.radio.comparing.request import ComparisonRequest, Split
from twin.radio.comparing.results import Comparison
from twin.radio.reading.options import SurveyOptions
from twin.twin import Twin


def comparison_routes(twin: Twin) -> Blueprint:
    api = Blueprint("comparisons", __name__, url_prefix="/api/v1")

    def last() -> Comparison:
        if comparison := twin.comparisons.last():
            return comparison
        raise NotFound("No models have been compared yet.")

    @api.post("/comparison")
    def start_comparison() -> Response:
        """Compare models on the live survey."""
        request.max_content_length = MAX_JSON_BYTES
        return reply({"job": twin.comparisons.start(parse(ComparisonRequest, request.get_data() or {})).id})

    @api.get("/comparison")
    def get_comparison() -> Response:
        """Read the last comparison of models."""
        running = twin.comparisons.running  # first, so that False means the rows are complete
        return reply(report.as_json(last()) | {"running": running})

    @api.get("/comparison.csv")
    def export_comparison() -> Response:
        """Download the last comparison of models."""
        table = io.StringIO()
        report.write_table(table, last())
        return Response(table.getvalue(), mimetype="text/csv", headers={"Content-Disposition": "attachment"})

    @api.get(f"/comparison/<any({', '.join(repr(split.value) for split in Split)}):split>/<model>")
    def get_details(split: str, model: str) -> Response:
        """Read one model's errors on one split."""
        return reply(twin.comparisons.details(model, Split(split)).model_dump())

    @api.put("/test-files/<name>")
    def put_test_file(name: str) -> Response:
        """Upload the file on which comparisons also test."""
        twin.comparisons.keep_test_file(name, request.stream, parse(SurveyOptions, query_options()))
        return reply({"test": name})

    @api.delete("/test-files")
    def delete_test_file() -> Response:
        """Remove the test file."""
        twin.comparisons.drop_test_file()
        return reply({"test": None})

    return api
