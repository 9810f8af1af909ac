"""Where the receivers or access points hang, from a table with a row for each."""

import re
from dataclasses import replace
from pathlib import Path

from twin.levels import LevelName
from twin.radio.names import transmitter_key
from twin.radio.reading.layout import Layout, find_layout, table_settings
from twin.radio.reading.options import NO_OPTIONS, SurveyOptions
from twin.radio.reading.positions import find_positions
from twin.radio.reading.vocabulary import could_name_places, is_ssid, role_of
from twin.tables import Column, read_table

AccessPoint = tuple[str, float, float, LevelName | None]
"""Its transmitter key, x, y, and floor if the table tells."""

_OWNER = re.compile(r"(?i)^(?:w?ap|access.?point|receiver|rx|tx|gateway|gw|anchor|sensor|beacon)[ _.-]*")


def read_access_points(path: Path | str, options: SurveyOptions = NO_OPTIONS) -> list[AccessPoint]:
    """In the order of the file. A row that is repeated counts once."""
    table = read_table(Path(path), table_settings(options))
    if not len(table):
        raise table.source.error("it has column names but no rows below them.")
    layout = find_layout(replace(table, columns=tuple(map(_without_owner, table.columns))), options)
    names = _name_column(layout)
    positions = find_positions(layout, options.unit, allow_places=False)
    labels, index = names.labels()
    found: dict[str, AccessPoint] = {}
    for row, (x, y) in enumerate(positions.xy.tolist()):
        key = transmitter_key(labels[index[row]])
        if not key:
            raise table.source.error(f"the column {names.name!r} is empty. Name it.", int(table.lines[row]))
        if not positions.known[row]:
            raise names.error(row, "has no position or no floor. Fill it in, or remove the row.")
        point = key, x, y, positions.levels[positions.level[row]].floor if positions.names_floors else None
        if found.setdefault(key, point) != point:
            raise names.error(row, "is listed before, at another position. Remove one of the rows.")
    return list(found.values())


def _without_owner(column: Column) -> Column:
    """Here, unlike in a survey, ap_x is the position."""
    bare = _OWNER.sub("", column.name)
    role = role_of(bare)
    return replace(column, name=bare) if role and role.part in ("x", "y", "floor") else column


def _name_column(layout: Layout) -> Column:
    """The name that readings would carry, which is an address before it is a nickname."""
    radios = [c for role in ("receiver", "alias", "tag", "device") for c in layout.roles.get(role, ())]
    spare = [column for column in layout.others if column.name and could_name_places(column.name)]
    spare.sort(key=lambda column: (not column.text_cells(), "name" not in column.name.casefold()))
    candidates = [*radios, *spare, *layout.roles.get("place", ())]
    if not candidates:
        raise layout.table.source.error("no column names the receivers. Give it receiver, x and y.")
    return min(candidates, key=lambda column: is_ssid(column.name))
