"""Each role, as the page tells of it."""

from typing import NamedTuple

from twin.access.acting import Role


class Told(NamedTuple):
    icon: str
    may: str


ROLES = {
    Role.VIEWER: Told("eye", "Reads every page, and changes nothing."),
    Role.DEVICE: Told("broadcast", "Reports scans, positions and events. Reads only a robot's orders."),
    Role.OPERATOR: Told("person", "Also sends robots, acknowledges alarms, and changes plans and models."),
    Role.ADMIN: Told("key", "Also keeps the tokens, connections, people's privacy and the site's file."),
}
