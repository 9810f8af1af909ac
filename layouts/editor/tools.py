"""The editor's tools, and what the page says and asks of each kind of thing."""

from typing import Literal, NamedTuple

from twin.editing.things import WORDS, Kind

SELECT = "select"
CORNERS = "Drag a rectangle, or click each corner and then the first again."
SPOT = "Click where it is, or type x, y."
MOVING = "Drag it, or move it with the arrow keys."
RESHAPING = "Drag it or a corner, or move it with the arrow keys."


class Tool(NamedTuple):
    icon: str
    """Empty for a kind that cannot be drawn."""
    gesture: Literal["spot", "spot or span", "corners"]
    fields: tuple[str, ...]
    hint: str = ""
    selected_hint: str = RESHAPING


def _station(icon: str, hint: str, *fields: str) -> Tool:
    return Tool(icon, "spot", ("name", "points", *fields), f"{hint} {SPOT}", MOVING)


def _outlined(icon: str, hint: str, *fields: str) -> Tool:
    return Tool(icon, "corners", ("name", "outline", *fields), f"{hint} {CORNERS}")


TOOLS: dict[str, Tool] = {
    SELECT: Tool(
        "cursor",
        "spot",
        ("points",),
        "Choose a tool to draw, or click a thing to change it. A wall of the drawing can be clicked too, "
        "or found by its x, y.",
    ),
    Kind.WALL: Tool(
        "bricks",
        "corners",
        ("name", "points", "thickness_m"),
        "Drag from end to end, or click each corner and the last one twice.",
    ),
    Kind.DOORWAY: Tool(
        "door-open",
        "spot or span",
        ("name", "points", "thickness_m"),
        "Click a wall for a doorway of 1.2 m, or drag along it for another width.",
    ),
    Kind.OBSTACLE: _outlined("box", "A rack, a table or a pillar."),
    Kind.MACHINE: Tool(
        "gear",
        "spot or span",
        ("name", "points", "outline"),
        "Drag its footprint, which robots avoid, or click where they serve it. It joins the shop's tables.",
        "Robots serve it at its position, and avoid its outline. Drag either, or type them.",
    ),
    Kind.ACCESS_POINT: _station("router", "Give the name that scans report it by."),
    Kind.KEEP_OUT: _outlined("slash-square", "No robot enters it."),
    Kind.SLOW: _outlined("speedometer", "Robots keep to its limit.", "speed_m_s"),
    Kind.AREA: _outlined("bounding-box", "It counts who is inside, and can have rules."),
    Kind.STOP: _station("hexagon", "Missions can name it.", "wait_s"),
    Kind.CHARGER: _station("lightning-charge", "Robots find it by themselves."),
    Kind.PARKING: _station("p-square", "Idle robots wait here."),
    Kind.DRAWING_WALL: Tool(
        "", "corners", ("points", "thickness_m"), "", "Move or remove it. The uploaded file stays as it is."
    ),
    Kind.GAP: Tool(
        "", "corners", ("points", "thickness_m"), "", "Remove this mark, and the wall comes back."
    ),
}


def words_of(tool: str) -> str:
    return "Select" if tool == SELECT else WORDS[Kind(tool)]


def for_browser() -> dict[str, dict[str, object]]:
    return {name: tool._asdict() | {"words": words_of(name)} for name, tool in TOOLS.items()}
