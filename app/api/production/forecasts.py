"""Routes for forecasters, and for what they say of the machines."""

from flask import Response

from app.api.attachments import BYTES, attachment
from app.api.core import reply
from app.api.inputs import Query, Routes, Upload
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.outlook import LiveForecast
from twin.production.forecasts.shelf import StoredForecaster
from twin.production.production import Production

FORECASTERS = Shape("Forecasters", forecasters=[Shape("Forecaster", StoredForecaster, without={"file_ids"})])


def add_routes(api: Routes, production: Production) -> None:
    forecasts = production.forecasts

    @api.put("/forecasters/<name>")
    @starts_a_job
    def put_history(name: str, options: Query[HistoryOptions], file: Upload) -> Response:
        """Upload a sensor history, and learn a forecaster from it."""
        return reply({"job": forecasts.upload(name, file, options).id})

    @api.get("/forecasters")
    @replies(FORECASTERS)
    def get_forecasters() -> Response:
        """List the forecasters, each with its inputs and its quality."""
        return reply(
            {"forecasters": [each.model_dump(exclude={"file_ids"}) for each in forecasts.stored.values()]}
        )

    @api.get("/forecasters/<int:forecaster_id>/file")
    @downloads(BYTES)
    def download_forecaster(forecaster_id: int) -> Response:
        """Download a forecaster, for the command line."""
        return attachment(f"{forecaster_id}.forecaster", forecasts.file(forecaster_id), BYTES)

    @api.delete("/forecasters/<int:forecaster_id>")
    @replies(FORECASTERS)
    def remove_forecaster(forecaster_id: int) -> Response:
        """Remove a forecaster, with its history."""
        forecasts.remove(forecaster_id)
        return get_forecasters()

    @api.get("/forecasts")
    @replies(forecasts=[Shape("Forecast", LiveForecast, without={"traces"})])
    def get_forecasts() -> Response:
        """List what the forecasters say of the machines now."""
        said = [each for machine in forecasts.by_machine().values() for each in machine]
        return reply({"forecasts": [each.model_dump(exclude={"traces"}) for each in said]})
