"""A shop from one workbook, or from a folder or zip of CSV files; or some of its tables from an upload."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from twin.errors import InputError
from twin.production.shop import Shop
from twin.production.tables.build import shop_from_tables
from twin.production.tables.options import UploadOptions
from twin.production.tables.rows import HEADINGS, Kind
from twin.production.tables.settings import ShopSettings, read_settings
from twin.production.tables.sheet import Note, require_few_rows
from twin.production.tables.vocabulary import CELL_UNITS, familiarity, kind_of
from twin.tables import Heading, Settings, Table, limits
from twin.tables.bundle import Member, bundle_members
from twin.tables.workbook import WORKBOOK_STARTS
from twin.unpacking import read_at_most, reading
from twin.wording import listed

log = logging.getLogger(__name__)


def read_shop(path: Path, note: Note = log.warning) -> Shop:
    found = bundle_members(path)
    members = _by_kind(path, found, note)
    if not _is_a_shop(members):
        raise InputError(
            f"{path.name}: it needs a sheet or file named machines or routings, and has {_names(found)}. "
            "For an example, run: floortwin shop --template shop.xlsx"
        )
    try:
        return _whole_shop(path, members, UploadOptions(), note)
    except InputError as error:
        if "set the option" in str(error).casefold():
            raise InputError(f"{error} Options are rows of the settings table.") from None
        raise


def read_upload(path: Path, options: UploadOptions, note: Note) -> Shop | dict[Kind, Table]:
    """A whole shop if the file holds machines or routings among several tables, and else its tables."""
    with reading(path.name):
        content = read_at_most(path, limits.MAX_BUNDLE_BYTES)
    wanted = "orders" if options.mode == "add" else options.table
    is_bundle = content.startswith(WORKBOOK_STARTS)
    found = bundle_members(path) if is_bundle else [Member(path.stem, content, path.name)]
    members = _by_kind(path, found, note) if len(found) > 1 else {}
    if len(found) == 1:
        [only] = found
        members = {
            wanted or kind_of(only.name) or kind_of(path.stem) or _kind_by_headings(only, options): only
        }
    elif wanted:
        members = {kind: member for kind, member in members.items() if kind == wanted}
    if not members:
        names = wanted or "machines, routings, orders or another of a shop's tables"
        raise InputError(f"{path.name}: it needs a sheet or file named {names}, and has {_names(found)}.")
    if len(members) > 1 and _is_a_shop(members):
        return _whole_shop(path, members, options, note)
    return {kind: _lone_table(kind, member, options) for kind, member in members.items()}


def _lone_table(kind: Kind, member: Member, options: UploadOptions) -> Table:
    """One with no rows empties the table, which a stray line of text must not do."""
    table = _table(member, partial(familiarity, kind), options)
    if not table and familiarity(kind, [Heading(each.name, each.unit) for each in table.columns]) < 2:
        raise table.source.error(f"it has no rows, nor headings such as {', '.join(HEADINGS[kind][:3])}.")
    return table


def _is_a_shop(members: dict[Kind, Member]) -> bool:
    return "machines" in members or "routings" in members


def _whole_shop(path: Path, members: dict[Kind, Member], options: UploadOptions, note: Note) -> Shop:
    stated = members.pop("settings", None)
    settings = read_settings(
        _table(stated, partial(familiarity, "settings"), options) if stated else None, note
    )
    settings = settings._replace(**options.model_dump(include=set(ShopSettings._fields), exclude_none=True))
    tables = {kind: _table(member, partial(familiarity, kind), settings) for kind, member in members.items()}
    shop = shop_from_tables(tables, settings, note)
    if not shop.machines:
        raise InputError(f"{path.name}: its tables name no machine.")
    return shop


def _by_kind(path: Path, found: list[Member], note: Note) -> dict[Kind, Member]:
    members: dict[Kind, Member] = {}
    for member in found:
        kind = kind_of(member.name)
        if kind is None:
            if member.name.casefold() not in ("about", "readme"):
                note(f"{path.name}: Left out {member.name!r}, which is not the name of a shop's table.")
        elif members.setdefault(kind, member) is not member:
            raise InputError(
                f"{path.name}: both {members[kind].name!r} and {member.name!r} seem to hold the {kind}. "
                "Rename or remove one."
            )
    return members


def _names(found: list[Member]) -> str:
    return listed([repr(member.name) for member in found], 12) or "no table"


def _kind_by_headings(member: Member, options: UploadOptions) -> Kind:
    table = _table(member, lambda row: max(familiarity(kind, row) for kind in HEADINGS), options)
    headings = [Heading(each.name, each.unit) for each in table.columns]
    (most, kind), (next_most, _), *_ = sorted(((familiarity(k, headings), k) for k in HEADINGS), reverse=True)
    if most == next_most:
        raise table.source.error(
            "neither its name nor its headings say which table it is. "
            "Set the option table, or name it like orders.csv."
        )
    return kind


def _table(
    member: Member, familiar: Callable[[Sequence[Heading]], int], stated: ShopSettings | UploadOptions
) -> Table:
    table = member.read(
        Settings(
            familiarity=familiar,
            cell_units=CELL_UNITS,
            separators=",;\t|",
            as_shown=True,
            encoding=stated.encoding,
            decimal=stated.decimal,
        )
    )
    require_few_rows(table)
    return table
