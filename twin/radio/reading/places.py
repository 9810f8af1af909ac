"""Which column names the place of each scan, in a survey that has no coordinates."""

from dataclasses import replace

from twin.radio.reading.layout import Layout, is_listed
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.signals import find_signals, quoted
from twin.radio.reading.vocabulary import could_name_places
from twin.tables import Column


def with_place_column(layout: Layout, options: SurveyOptions) -> Layout:
    """Where no name tells, it is the one column beside the signals whose values repeat, as labels do."""
    if options.place and not any(is_listed(column, options.place) for column in layout.table.columns):
        raise layout.table.source.error(f"it has no column {options.place!r}, which the option place names.")
    if layout.is_long or layout.roles.keys() & {"x", "y", "place"}:
        return layout
    signals = set(find_signals(layout, options, is_survey=True).taken)
    spare = [column for column in layout.others if column not in signals and could_name_places(column.name)]
    if not spare and len(layout.roles) == 1:  # nothing else could be the label, so Node or Sample is
        spare = [c for role in ("scan", "tag", "receiver") for c in layout.roles.get(role, ())]
    labels = list(filter(_repeats, spare))
    if len(labels) > 1:
        raise layout.table.source.error(
            f"it has no columns x and y, and any of {quoted(labels)} could name the places. Call the "
            "coordinates x and y, or name the column of places in the option place."
        )
    if not labels:
        return layout
    roles = {role: columns for role, columns in layout.roles.items() if labels[0] not in columns}
    others = [column for column in layout.others if column not in labels]
    return replace(layout, roles=roles | {"place": labels}, others=others)


def _repeats(column: Column) -> bool:
    filled = ~column.is_missing()
    distinct = len(set(column.texts()[1][filled].tolist()))
    return bool(2 <= distinct <= 0.75 * filled.sum() and filled.mean() > 0.5)
