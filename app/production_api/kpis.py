"""Routes for KPIs and machine logs."""

from typing import Any, Literal

from flask import Blueprint, Response, request

from app.api import body, query_options, reply
from twin.errors import InputError, NotFound
from twin.messages import parse
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.shelf import StoredLog
from twin.production.kpis.periods import asked_for
from twin.production.kpis.results import Report
from twin.production.kpis.spreadsheet import report_csv
from twin.production.production import Production
from twin.production.shop import Part


class KpiQuery(Part):
    period: str | None = None
    since: str | None = None
    until: str | None = None
    by: Literal["machine", "shift"] = "machine"


class Review(Part):
    review: bool


def add_routes(api: Blueprint, production: Production) -> None:
    _kpi_routes(api, production)
    _log_routes(api, production)


def _kpi_routes(api: Blueprint, production: Production) -> None:
    def report_for(query: KpiQuery) -> Report:
        asked = asked_for(query.period, query.since, query.until, production.tables.shop.time_zone)
        edition = production.reports.of(asked or production.reports.opening())
        if edition.report:
            return edition.report
        is_between_shifts = asked == "this-shift" and not edition.span_s
        raise NotFound("No shift is running." if is_between_shifts else "That period has no machine events.")

    @api.get("/kpis")
    def get_kpis() -> Response:
        query = parse(KpiQuery, query_options())
        return reply(report_for(query).model_dump(exclude=None if query.by == "shift" else {"shifts"}))

    @api.get("/kpis.csv")
    def download_kpis() -> Response:
        text = report_csv(report_for(parse(KpiQuery, query_options())))
        headers = {"Content-Disposition": "attachment; filename=kpis.csv"}
        # Without the mark, Excel reads names in the system's own encoding.
        return Response(text.encode("utf-8-sig"), mimetype="text/csv", headers=headers)


def _log_routes(api: Blueprint, production: Production) -> None:
    logs = production.logs

    @api.put("/logs/<name>")
    def put_log(name: str) -> Response:
        query = {key: value for key, value in query_options().items() if key not in ("column", "state")}
        review = parse(Review, {"review": query.pop("review", False)}).review
        columns = (each.partition("=") for each in _pairs("column", "machine=Anlage"))
        states = (each.rpartition("=") for each in _pairs("state", "2=running"))
        mapping = {
            "columns": {role.strip().lower(): column for role, _, column in columns},
            "states": {value: state for value, _, state in states},
        }
        return reply(
            {"job": logs.upload(name, request.stream, parse(LogOptions, mapping | query), review).id}
        )

    @api.get("/logs")
    def get_logs() -> Response:
        return reply({"logs": [_log_json(each) for each in logs.stored]})

    @api.post("/logs/<int:log_id>/import")
    def import_log(log_id: int) -> Response:
        return reply({"job": logs.import_draft(log_id, body(LogOptions, optional=True)).id})

    @api.delete("/logs/<int:log_id>")
    def remove_log(log_id: int) -> Response:
        logs.remove(log_id)
        return get_logs()


def _pairs(option: str, example: str) -> list[str]:
    for text in request.args.getlist(option):
        if "=" not in text:
            raise InputError(f"{option}={text}: write it as in {option}={example}.")
    return request.args.getlist(option)


def _log_json(log: StoredLog) -> dict[str, Any]:
    since_s, until_s = log.span_s or (None, None)
    span = {"imported": log.span_s is not None, "since_s": since_s, "until_s": until_s}
    return (
        log.model_dump(include={"id", "name", "machines", "notes"}) | span | log.survey.contents.model_dump()
    )
