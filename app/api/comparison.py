"""The HTTP routes that compare models."""

from typing import Any

from flask import Blueprint, Response

from app.api.attachments import attachment
from app.api.core import reply
from app.api.inputs import OptionalBody, Query, Routes, Upload
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.errors import NotFound
from twin.export import csv_file
from twin.radio.comparing import report
from twin.radio.comparing.request import ComparisonRequest, Split
from twin.radio.comparing.results import Comparison, Details, Measures, Outcome
from twin.radio.reading.options import SurveyOptions
from twin.twin import Twin

MEASURES: dict[str, Any] = dict.fromkeys(Measures.model_fields, float | None)
ROW = Shape(
    "ComparedModel",
    name=str,
    title=str,
    split=Split,
    optimistic=bool,
    outcome=Outcome,
    reason=str,
    **MEASURES,
)
COMPARISON = Shape(
    "ModelComparison",
    survey=str,
    test=str | None,
    split=Split,
    labels=str,
    notes=[str],
    models=[ROW],
    optimistic={str: [ROW]},
    running=bool,
)


def comparison_routes(twin: Twin) -> Blueprint:
    api = Routes("comparisons")
    _result_routes(api, twin)
    _test_file_routes(api, twin)
    return api


def _result_routes(api: Routes, twin: Twin) -> None:
    def last() -> Comparison:
        if comparison := twin.comparisons.last():
            return comparison
        raise NotFound("No models have been compared yet.")

    @api.post("/comparison")
    @starts_a_job
    def start_comparison(wanted: OptionalBody[ComparisonRequest]) -> Response:
        """Compare models on the live survey."""
        return reply({"job": twin.comparisons.start(wanted).id})

    @api.get("/comparison")
    @replies(COMPARISON)
    def get_comparison() -> Response:
        """Read the last comparison of models."""
        running = twin.comparisons.running  # first, so that False means the rows are complete
        return reply(report.as_json(last()) | {"running": running})

    @api.get("/comparison.csv")
    @downloads("text/csv")
    def export_comparison() -> Response:
        """Download the last comparison of models."""
        return attachment("comparison.csv", csv_file(*report.table(last())))

    @api.get(f"/comparison/<any({', '.join(repr(split.value) for split in Split)}):split>/<model>")
    @replies(Details)
    def get_details(split: str, model: str) -> Response:
        """Read one model's errors on one split."""
        return reply(twin.comparisons.details(model, Split(split)).model_dump())


def _test_file_routes(api: Routes, twin: Twin) -> None:
    @api.put("/test-files/<name>")
    @replies(test=str)
    def put_test_file(name: str, options: Query[SurveyOptions], file: Upload) -> Response:
        """Upload the file on which comparisons also test."""
        twin.comparisons.keep_test_file(name, file, options)
        return reply({"test": name})

    @api.delete("/test-files")
    @replies(test=None)
    def delete_test_file() -> Response:
        """Remove the test file."""
        twin.comparisons.drop_test_file()
        return reply({"test": None})
