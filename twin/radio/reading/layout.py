"""Which column plays which part, and whether the table is wide or long."""

from collections import defaultdict
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.vocabulary import Hint, Role, familiarity, hint_of, is_snr, role_of
from twin.tables import Column, Settings, Table


@dataclass(frozen=True)
class Layout:
    table: Table
    roles: dict[str, list[Column]]
    """For each part, the columns with the best name for it. More than one is a doubt."""
    others: list[Column]
    """The columns that play no part: in a wide table, the transmitters are among these."""
    unused: list[Column]
    """Ignored on request, or outranked for their part."""
    snr: list[Column]

    @property
    def is_long(self) -> bool:
        return "rssi" in self.roles and "receiver" in self.roles

    def column(self, *roles: str) -> Column | None:
        """The column for the first of these parts that the table has."""
        columns = next((self.roles[role] for role in roles if role in self.roles), None)
        if columns is None:
            return None
        first, *rivals = columns
        if rival := next((other for other in rivals if (other.codes != first.codes).any()), None):
            raise self.table.source.error(
                f"the columns {first.name!r} and {rival.name!r} seem to mean the same, but differ. "
                "Remove one, or name it in the option ignore."
            )
        return first


def is_listed(column: Column, patterns: str | None) -> bool:
    """Whether an option such as "ap*, heading" names the column."""
    wanted = [pattern.strip().casefold() for pattern in patterns.split(",")] if patterns else []
    name = column.name.casefold()
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in wanted)


def table_settings(options: SurveyOptions) -> Settings:
    return Settings(
        familiarity=familiarity,
        cell_units=("dBm", "dB", "m"),
        sheet=options.sheet,
        encoding=options.encoding,
        decimal=options.decimal,
    )


def find_layout(table: Table, options: SurveyOptions) -> Layout:
    ranked: defaultdict[str, list[tuple[int, Column]]] = defaultdict(list)
    others, unused, snr = [], [], []
    for column in table.columns:
        if is_listed(column, options.ignore):
            unused.append(column)
        elif is_listed(column, options.place):
            ranked["place"].append((-1, column))
        elif is_snr(column.name):
            snr.append(column)
        elif role := _role(column):
            ranked[role.part].append((role.rank, replace(column, unit=column.unit or role.unit)))
        else:
            others.append(column)

    roles = {}
    for part, candidates in ranked.items():
        best = min(rank for rank, _ in candidates)
        roles[part] = [column for rank, column in candidates if rank == best]
        unused += [column for rank, column in candidates if rank != best]
    if sum(hint_of(column.name, column.unit) is Hint.TRANSMITTER for column in others) >= 2:
        unused += roles.pop("rssi", [])  # beside AP1 and AP2, it can only be a summary
    _settle_radio_ends(roles)
    texts = [column for column in others if 2 * column.text_cells() > len(column)]
    if "rssi" in roles and "receiver" not in roles and len(texts) == 1:
        roles["receiver"] = texts
        others.remove(texts[0])
    return Layout(table, roles, others, unused, snr)


def _role(column: Column) -> Role | None:
    """What the name says, unless the column is full of dBm, as for a receiver called Gateway or North."""
    role = role_of(column.name)
    if role is None:
        return None
    if role.part in ("x", "y", "time", "rssi") and column.name.casefold() not in ("north", "east"):
        return role
    values, counts = column.tally()
    if counts[values < -20].sum() <= counts[(values > -20) & (values < 100) & (values != 0)].sum():
        return role
    return role._replace(part="rssi") if column.name.casefold() == "level" else None  # as Android has it


def _settle_radio_ends(roles: dict[str, list[Column]]) -> None:
    """A MAC address or beacon is the fixed end of a reading, unless a gateway is: then it is what moves."""
    transmitter = roles.pop("transmitter", None)
    if transmitter is None:
        return
    if "rssi" in roles and "receiver" not in roles:
        roles["receiver"] = transmitter
        return
    fixed_name = roles["receiver"][0].name.casefold() if "receiver" in roles else ""
    describes_fixed_end = "ssid" in transmitter[0].name.casefold() or fixed_name.startswith(("ap", "bssid"))
    if describes_fixed_end or "tag" in roles or "device" in roles:
        roles["alias"] = transmitter
    else:
        roles["tag"] = transmitter
