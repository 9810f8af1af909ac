"""A log's columns as the fields of events, each cell checked."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from twin.production.events import LARGEST_AMOUNT, SCHEMA
from twin.production.kpis.logs.contents import DURATIONS, Log, has_ends
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.vocabulary import plain
from twin.production.kpis.steps import Floats
from twin.production.rules import name_key
from twin.production.shop import Shop
from twin.production.tables.quantities import require_plain_counts
from twin.tables import Column, epoch_seconds
from twin.units import DAY_S

_CONVERTED = {
    "duration_s": ("holds_s", 1.0),
    "duration_min": ("holds_s", 60.0),
    "duration_h": ("holds_s", 3600.0),
    "power_w": ("power_kw", 0.001),
    "ideal_cycle_min": ("ideal_cycle_s", 60.0),
}
_LONGEST_NAME = 500


def fields_of(log: Log, options: LogOptions, shop: Shop) -> pl.DataFrame:
    """A row for each of the log's, with the columns of `Events` that it fills."""
    roles, zone, listed = log.roles, ZoneInfo(shop.time_zone), _listed_names(shop)
    start_s = _moments_s(roles["time"], roles.get("date"), options, zone)
    if (missing := np.isnan(start_s)).any():
        raise roles["time"].error(int(missing.argmax()), "is not a time. Fill it in, or delete the row.")
    fields = {"time": pl.Series(start_s)}
    for role, column in roles.items():
        field, factor = _CONVERTED.get(role, (role, 1.0))
        if role in listed:
            fields[role] = _names(column, listed[role])
        elif (
            field in SCHEMA and role not in ("time", "state") and not (field == "holds_s" and "end" in roles)
        ):
            if role.startswith(("made", "good", "scrap")):
                require_plain_counts(column)
            fields[field] = pl.Series(_amounts(column) * factor, nan_to_null=True)
    if "machine" in fields and fields["machine"].has_nulls():
        row = int(fields["machine"].is_null().to_numpy().argmax())
        raise roles["machine"].error(row, "names no machine. Fill it in, or delete the row.")
    if "end" in roles:
        fields["holds_s"] = pl.Series(_ends_s(roles, start_s, options, zone) - start_s, nan_to_null=True)
        _check_duration(roles, fields["holds_s"].to_numpy())
    elif "duration" in roles:
        fields["holds_s"] = _clock_durations_s(roles["duration"])
    return _with_states(pl.DataFrame(fields), log)


def _listed_names(shop: Shop) -> dict[str, list[str]]:
    return {
        "machine": list(shop.machine_named),
        "product": list(shop.product_named),
        "order": [order.name for order in shop.orders],
        "step": [step.name for product in shop.products for step in product.steps],
        "reason": [],
    }


def _names(column: Column, listed: Sequence[str] = ()) -> pl.Series:
    """A name that is typed in several ways takes the shop's spelling, or else the most common."""
    labels, index = column.labels()
    tidy = [" ".join(label[:_LONGEST_NAME].split()) for label in labels]
    commonest = [tidy[at] for at in np.argsort(-np.bincount(index), kind="stable")]
    spellings = {_key(name): name for name in reversed([*listed, *commonest])}
    return pl.Series([spellings[_key(name)] or None for name in tidy], dtype=pl.String).gather(index)


def _key(name: str) -> str:
    return name_key(name).rstrip(".")


def _amounts(column: Column) -> Floats:
    amounts = column.numbers()
    if (wrong := (amounts < 0) | (amounts > LARGEST_AMOUNT)).any():
        raise column.error(
            int(wrong.argmax()), "is negative or absurdly large. Correct the cell or empty it."
        )
    return amounts


def _moments_s(time: Column, date: Column | None, options: LogOptions, zone: ZoneInfo) -> Floats:
    moments_s = epoch_seconds(time, date, options.date_order, zone)
    steps_s = np.diff(moments_s)
    if (steps_s < 0).sum() <= (steps_s > 0).sum():
        return moments_s

    # The newest row is first. Only read from the oldest do rows tell autumn's repeated hour apart.
    def backwards(column: Column) -> Column:
        return replace(column, lines=column.lines[::-1], codes=column.codes[::-1])

    return epoch_seconds(backwards(time), date and backwards(date), options.date_order, zone)[::-1].copy()


def _ends_s(roles: dict[str, Column], start_s: Floats, options: LogOptions, zone: ZoneInfo) -> Floats:
    end, date = roles["end"], roles.get("end_date", roles.get("date"))
    end_s = _moments_s(end, date, options, zone)
    texts, index = end.texts()
    is_clock = texts.str.contains(r"^\d\d?:\d\d").to_numpy()[index] & ("end_date" not in roles)
    for row in np.flatnonzero((end_s < start_s) | (is_clock & (end_s >= start_s + DAY_S))).tolist():
        start, wall = (datetime.fromtimestamp(each[row], zone) for each in (start_s, end_s))
        if is_clock[row]:
            wall = datetime.combine(start.date(), wall.time(), zone)
        # The end may lie in autumn's repeated hour, and a bare clock may have passed midnight.
        readings = [wall, wall.replace(fold=1), *([wall + timedelta(days=1)] if is_clock[row] else [])]
        later_s = [each.timestamp() for each in readings if each.timestamp() >= start_s[row]]
        if not later_s:
            raise end.error(row, "is before the row's start. Correct one of the two.")
        end_s[row] = later_s[0]
    return end_s


def _check_duration(roles: dict[str, Column], lasted_s: Floats) -> None:
    """A row a shift, with its downtime in one cell, must not pass for a shift with no stop."""
    for role in (each for each in DURATIONS if each in roles and not roles[each].text_cells()):
        units_s = np.array([_CONVERTED[role][1]] if role in _CONVERTED else [1, 60, 3600, DAY_S])
        apart_s = np.abs(roles[role].numbers()[:, None] * units_s - lasted_s[:, None])
        differs = (apart_s > 60 + 0.1 * lasted_s[:, None]).all(axis=1)
        if 2 * differs.sum() >= len(differs):
            raise roles[role].error(
                int(differs.argmax()),
                "is not the time from the row's start to its end. Give each stop a row of its own, "
                f"or drop one of the two with --column {role}= or --column end=",
            )


def _clock_durations_s(column: Column) -> pl.Series:
    texts, index = column.texts()
    parts = (
        texts.str.extract_groups(r"^(\d{1,5}):(\d\d)(?::(\d\d(?:\.\d+)?))?$").struct.unnest().cast(pl.Float64)
    )
    seconds = (parts["1"] * 3600 + parts["2"] * 60 + parts["3"].fill_null(0)).gather(index)
    if (wrong := seconds.is_null().to_numpy() & ~column.is_missing()).any():
        raise column.error(
            int(wrong.argmax()), "is not a duration. Write it as 1:30:00, or name the unit in the heading."
        )
    return seconds


def _with_states(fields: pl.DataFrame, log: Log) -> pl.DataFrame:
    roles, values = log.roles, log.contents.values
    if "reason" not in fields:
        fields = fields.with_columns(reason=pl.lit(None, pl.String))
    if not values:
        told = fields["reason"]
        state = pl.lit(None, pl.String)
    else:
        column = roles["state" if "state" in roles else "reason"]
        labels, index = column.labels()
        states = {each.value: each.state for each in values}
        told = _names(column)
        state = pl.lit(pl.Series([states.get(label) for label in labels], dtype=pl.String).gather(index))
    if "state" not in roles and has_ends(roles):
        is_downtime = any(
            plain(roles[each].name).startswith(("down", "stop")) for each in DURATIONS if each in roles
        )
        has_output = any(role.startswith(("made", "good")) for role in roles)
        state = state.fill_null("running" if has_output and not is_downtime else "down")
    # A value such as "Jam" says more than the state that it stands for.
    telling = [each.value for each in values if plain(each.value) != each.state and not each.value.isdigit()]
    return fields.with_columns(
        state=state, reason=pl.col("reason").fill_null(pl.when(told.is_in(telling)).then(told))
    )
