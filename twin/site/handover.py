"""An imported site may be a copy whose original still runs, and a robot must never have two masters.

So the robots that it had in use wait, with their names and maps, until a person takes them over.
"""

from pathlib import Path

from twin.devices.connections import Connections, RobotUse
from twin.errors import InputError
from twin.fleet.state import Fleet
from twin.store.database import Database
from twin.store.replacing import replace_site

WAITING = "robots_to_take_over"


def import_into(database: Database, unpacked: Database, now_s: float) -> Path | None:
    """Robots that the site itself commands stay in use. Returns the backup."""
    ours, theirs = Connections(database).status, Connections(unpacked)
    broker, waiting = theirs.status.broker, unpacked.setting(WAITING) or {}
    own, new = (each and (each.url, each.interface) for each in (ours.broker, broker))
    for address, use in theirs.status.in_use.items():
        if own != new or address not in ours.in_use:
            theirs.release_robot(address)
            waiting[address] = use.model_dump()
    if waiting:
        unpacked.set_setting(WAITING, waiting)
    return replace_site(database, unpacked, now_s)


def waiting_robots(database: Database) -> dict[str, RobotUse]:
    """By their address."""
    return {address: RobotUse(**use) for address, use in (database.setting(WAITING) or {}).items()}


def take_over(database: Database, connections: Connections, fleet: Fleet) -> None:
    """Those that the broker does not show yet go on waiting."""
    waiting, status = waiting_robots(database), connections.status
    for address in (waiting.keys() & status.found.keys()) - status.in_use.keys():
        connections.use_robot(address, waiting[address], fleet)
    absent = {at: use for at, use in waiting.items() if at not in connections.status.in_use}
    database.set_setting(WAITING, {at: use.model_dump() for at, use in absent.items()})
    if absent:
        names = ", ".join(use.name for use in absent.values())
        raise InputError(f"Not found on the broker: {names}. Check it on the Devices page.")


def import_words(database: Database) -> str:
    waiting = " Its real robots are out of use until you take them over on the Site page."
    return "All robots are held until you resume them." + waiting * bool(waiting_robots(database))
