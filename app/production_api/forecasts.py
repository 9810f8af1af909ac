"""Routes for forecasters, and for what they say of the machines."""

from flask import Blueprint, Response, request

from app.api import query_options, reply
from twin.messages import parse
from twin.production.forecasts.options import HistoryOptions
from twin.production.production import Production


def add_routes(api: Blueprint, production: Production) -> None:
    forecasts = production.forecasts

    @api.put("/forecasters/<name>")
    def put_history(name: str) -> Response:
        return reply(
            {"job": forecasts.upload(name, request.stream, parse(HistoryOptions, query_options())).id}
        )

    @api.get("/forecasters")
    def get_forecasters() -> Response:
        return reply(
            {"forecasters": [each.model_dump(exclude={"file_ids"}) for each in forecasts.stored.values()]}
        )

    @api.get("/forecasters/<int:forecaster_id>/file")
    def download_forecaster(forecaster_id: int) -> Response:
        headers = {"Content-Disposition": f"attachment; filename={forecaster_id}.forecaster"}
        return Response(forecasts.file(forecaster_id), mimetype="application/octet-stream", headers=headers)

    @api.delete("/forecasters/<int:forecaster_id>")
    def remove_forecaster(forecaster_id: int) -> Response:
        forecasts.remove(forecaster_id)
        return get_forecasters()

    @api.get("/forecasts")
    def get_forecasts() -> Response:
        said = [each for machine in forecasts.by_machine().values() for each in machine]
        return reply({"forecasts": [each.model_dump(exclude={"traces"}) for each in said]})
