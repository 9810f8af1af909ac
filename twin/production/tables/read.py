"""A shop from one workbook, or from a folder or zip of CSV files."""

import logging
from functools import partial
from pathlib import Path

from twin.errors import InputError
from twin.production.shop import Shop
from twin.production.tables.build import shop_from_tables
from twin.production.tables.settings import ShopSettings, read_settings
from twin.production.tables.sheet import Note
from twin.production.tables.vocabulary import CELL_UNITS, Kind, familiarity, kind_of
from twin.tables import Settings, Table
from twin.tables.bundle import Member, bundle_members

log = logging.getLogger(__name__)


def read_shop(path: Path, note: Note = log.warning) -> Shop:
    members = _by_kind(path, note)
    try:
        stated = members.pop("settings", None)
        settings = read_settings(_table("settings", stated, ShopSettings()) if stated else None, note)
        tables = {kind: _table(kind, member, settings) for kind, member in members.items()}
        shop = shop_from_tables(tables, settings, note)
    except InputError as error:
        if "set the option" in str(error).casefold():
            raise InputError(f"{error} Options are rows of the settings table.") from None
        raise
    if not shop.machines:
        raise InputError(f"{path.name}: its tables name no machine.")
    return shop


def _by_kind(path: Path, note: Note) -> dict[Kind, Member]:
    members: dict[Kind, Member] = {}
    found = bundle_members(path)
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
    if "machines" not in members and "routings" not in members:
        names = ", ".join(repr(member.name) for member in found[:12]) or "no table"
        raise InputError(
            f"{path.name}: it needs a sheet or file named machines or routings, and has {names}. "
            "For an example, run: floortwin shop --template shop.xlsx"
        )
    return members


def _table(kind: Kind, member: Member, settings: ShopSettings) -> Table:
    return member.read(
        Settings(
            familiarity=partial(familiarity, kind),
            cell_units=CELL_UNITS,
            separators=",;\t|",
            as_shown=True,
            encoding=settings.encoding,
            decimal=settings.decimal,
        )
    )
