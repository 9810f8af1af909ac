"""From a machine's live readings to its forecast."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from models.failures.life import LifeModel
from twin.production.forecasts import sampling
from twin.production.forecasts.forecaster import Forecaster, Summary
from twin.production.forecasts.forecasting import BEGAN_WORN, estimate, rate_caution
from twin.production.forecasts.inputs import Input
from twin.production.forecasts.outlook import LiveForecast, Status, Trace
from twin.production.forecasts.sampling import Sampled, Streams
from twin.production.live.archive import READING_DAYS
from twin.units import DAY_S

LIVES_READ, RISK_STEPS_READ = 3, 50
LONGEST_READ_S = 400 * DAY_S
STALE_STEPS, LEAST_STALE_S = 3, 900
MOST_TRACES, MOST_POINTS = 4, 240


class Watched(NamedTuple):
    name: str
    sensors: Collection[str]
    """The plain names of all that it has sent, however long ago."""
    streams: Streams
    mended_s: float | None
    is_stopped: bool


def look_back_s(forecaster: Forecaster) -> float:
    """How old a reading may be and still matter."""
    unit_s, model = sampling.unit_s(forecaster.summary), forecaster.model
    if isinstance(model, LifeModel):
        wanted_s = LIVES_READ * float(model.gauge.span[1]) * (unit_s or math.inf)
    else:
        wanted_s = max(RISK_STEPS_READ * forecaster.summary.step * (unit_s or 0.0), DAY_S)
    return min(wanted_s, LONGEST_READ_S)


def watch(forecaster_id: int, forecaster: Forecaster, machine: Watched, now_s: float) -> LiveForecast:
    summary, model = forecaster.summary, forecaster.model
    known = {"machine": machine.name, "forecaster": forecaster_id}
    known |= summary.model_dump(include={"kind", "unit", "horizon"})

    def said(status: Status, **fields: Any) -> LiveForecast:
        return LiveForecast.model_validate(known | {"status": status} | fields)

    if lacking := [each.column for each in summary.inputs if not _is_sent(each, machine.sensors)]:
        return said("lacking" if len(lacking) < len(summary.inputs) else "foreign", wanting=lacking)
    if machine.is_stopped:
        return said("stopped")
    began_s = _began_s(summary, machine)
    since_s = max(began_s or -math.inf, now_s - look_back_s(forecaster))
    streams = {
        name: each.since(since_s) for name, each in machine.streams.items() if each.times_s[-1] >= since_s
    }
    heard_s = {each.column: _heard_s(each, streams) for each in summary.inputs}
    if unread := [column for column, time_s in heard_s.items() if time_s is None]:
        return said("waiting" if since_s == began_s else "stale", wanting=unread, began_s=began_s)

    is_cut = began_s is not None and began_s < now_s - READING_DAYS * DAY_S
    sampled = sampling.sample(summary, streams, began_s if is_cut else None)
    unit_s, last = sampling.unit_s(summary), np.array([len(sampled.times_s) - 1])
    step_s = summary.step * unit_s if unit_s else sampled.step_s
    read_s, fresh_for_s = min(filter(None, heard_s.values())), max(STALE_STEPS * (step_s or 0), LEAST_STALE_S)
    (value,), (low,), (high,), (reasons,) = estimate(forecaster, sampled.series, last)
    cautions = [rate_caution(summary, (sampled.step_s or 0.0) / unit_s) if unit_s else ""]
    if isinstance(model, LifeModel) and model.began_worn(sampled.series, last)[0]:
        cautions.append(BEGAN_WORN)
    traces = _traces(summary, sampled, [each.column for each in reasons], now_s)
    if silent := [column for column, time_s in heard_s.items() if time_s and time_s + fresh_for_s <= now_s]:
        return said("stale", wanting=silent, read_s=read_s, began_s=began_s, traces=traces)
    return said(
        "forecast",
        value=value,
        low=low,
        high=high,
        reasons=reasons,
        cautions=tuple(filter(None, cautions)),
        read_s=read_s,
        stale_s=read_s + fresh_for_s,
        began_s=began_s,
        step_s=step_s,
        unit_s=unit_s or (step_s and step_s / (summary.step or 1)),
        traces=traces,
    )


def _is_sent(source: Input, sensors: Collection[str]) -> bool:
    return any(
        name in sensors for pair in sampling.sensor_names(source.column, source.categories) for name in pair
    )


def _heard_s(source: Input, streams: Streams) -> float | None:
    own = sampling.streams_of(streams, source.column, source.categories)
    return max((float(each.times_s[-1]) for each in own if each), default=None)


def _began_s(summary: Summary, machine: Watched) -> float | None:
    """A risk is learnt from readings that run on through repairs, so it has no lives."""
    count = sampling.counter(summary, machine.streams)
    began_s = max(machine.mended_s or -math.inf, sampling.restarted_s(count) if count else -math.inf)
    return began_s if summary.kind == "life" and began_s > -math.inf else None


def _traces(summary: Summary, sampled: Sampled, reasons: list[str], now_s: float) -> list[Trace]:
    """Of the inputs that are numbers, the reasons first, but in the history's order."""
    firsts = np.cumsum([0, *(len(each.categories) or 1 for each in summary.inputs)])
    numeric = [at for at, each in enumerate(summary.inputs) if not each.categories]
    chosen = sorted(numeric, key=lambda at: summary.inputs[at].column not in reasons)[:MOST_TRACES]
    to_middle_s = summary.step * (sampling.unit_s(summary) or 0.0) / 2
    times_s = np.minimum(sampled.times_s[-MOST_POINTS:] + to_middle_s, now_s).tolist()
    return [
        Trace(
            column=summary.inputs[at].column,
            times_s=times_s,
            values=sampled.series.values[-MOST_POINTS:, firsts[at]].tolist(),
            usual=summary.inputs[at].usual,
        )
        for at in sorted(chosen)
    ]
