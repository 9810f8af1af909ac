"""Routes for KPIs and machine logs."""

from typing import Any, Literal

from flask import Response
from pydantic import Field

from app.api.attachments import attachment
from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import OptionalBody, Query, Routes, Upload
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.errors import InputError, NotFound
from twin.export import csv_file
from twin.production.kpis.logs.contents import Contents
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.shelf import StoredLog
from twin.production.kpis.periods import asked_for
from twin.production.kpis.results import Report
from twin.production.kpis.spreadsheet import report_table
from twin.production.production import Production
from twin.production.shop import Part

LOG = Shape(
    "MachineLog",
    Shape("", StoredLog, only=("id", "name", "machines", "notes")),
    Contents,
    imported=bool,
    since_s=float | None,
    until_s=float | None,
)
LOGS = Shape("MachineLogs", logs=[LOG])


class KpiQuery(Part):
    period: str | None = None
    since: str | None = None
    until: str | None = None
    by: Literal["machine", "shift"] = "machine"


class LogChoices(Part):
    column: list[str] = Field([], description="A role's column, as in machine=Anlage.")
    state: list[str] = Field([], description="A value's state, as in 2=running.")
    review: bool = Field(False, description="Keep the log as a draft, and do not import it yet.")


def add_routes(api: Routes, production: Production) -> None:
    _kpi_routes(api, production)
    _log_routes(api, production)


def _kpi_routes(api: Routes, production: Production) -> None:
    def report_for(query: KpiQuery) -> Report:
        asked = asked_for(query.period, query.since, query.until, production.tables.shop.time_zone)
        edition = production.reports.of(asked or production.reports.opening())
        if edition.report:
            return edition.report
        is_between_shifts = asked == "this-shift" and not edition.span_s
        raise NotFound("No shift is running." if is_between_shifts else "That period has no machine events.")

    @api.get("/kpis")
    @replies(Shape("KpiReport", Report, sometimes=("shifts",)))
    @computes
    def get_kpis(query: Query[KpiQuery]) -> Response:
        """Read the KPIs of a period, with each shift if `by=shift`."""
        return reply(report_for(query).model_dump(exclude=None if query.by == "shift" else {"shifts"}))

    @api.get("/kpis.csv")
    @downloads("text/csv")
    @computes
    def download_kpis(query: Query[KpiQuery]) -> Response:
        """Download the KPIs of a period, a row for each machine and shift."""
        return attachment("kpis.csv", csv_file(*report_table(report_for(query))))


def _log_routes(api: Routes, production: Production) -> None:
    logs = production.logs

    @api.put("/logs/<name>")
    @starts_a_job
    def put_log(name: str, choices: Query[LogChoices], options: Query[LogOptions], file: Upload) -> Response:
        """Upload a machine log, and import it."""
        columns = (each.partition("=") for each in _pairs("column", choices.column, "machine=Anlage"))
        states = (each.rpartition("=") for each in _pairs("state", choices.state, "2=running"))
        mapping = {
            "columns": {role.strip().lower(): column for role, _, column in columns},
            "states": {value: state for value, _, state in states},
        }
        return reply({"job": logs.upload(name, file, options.model_copy(update=mapping), choices.review).id})

    @api.get("/logs")
    @replies(LOGS)
    def get_logs() -> Response:
        """List the machine logs, and what was found in each."""
        return reply({"logs": [_log_json(each) for each in logs.stored]})

    @api.post("/logs/<int:log_id>/import")
    @starts_a_job
    def import_log(log_id: int, options: OptionalBody[LogOptions]) -> Response:
        """Import the draft log, with a mapping of its columns and states."""
        return reply({"job": logs.import_draft(log_id, options).id})

    @api.delete("/logs/<int:log_id>")
    @replies(LOGS)
    def remove_log(log_id: int) -> Response:
        """Remove a log and its events."""
        logs.remove(log_id)
        return get_logs()


def _pairs(option: str, given: list[str], example: str) -> list[str]:
    for text in given:
        if "=" not in text:
            raise InputError(f"{option}={text}: write it as in {option}={example}.")
    return given


def _log_json(log: StoredLog) -> dict[str, Any]:
    since_s, until_s = log.span_s or (None, None)
    span = {"imported": log.span_s is not None, "since_s": since_s, "until_s": until_s}
    return (
        log.model_dump(include={"id", "name", "machines", "notes"}) | span | log.survey.contents.model_dump()
    )
