"""Where a scan was taken, from the names of its file and folders."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from twin.levels import Level, LevelName, level_name
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.positions import METRES_IN
from twin.radio.reading.raw.folder import Folder

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
"""Like \\b, but an underscore parts words too."""
_UNIT = r"(?: ?(?P<unit>mm|cm|m|ft|in)(?![a-wz]))?"
_GENERIC = r"scans?|samples?|runs?|try|take|rep|trial|readings?|measurements?|wlan|iw|iwlist|nmcli|wifi"

_EXTENSION = re.compile(r"(?:\.(?:txt|text|log|out|scan|dat|csv|raw|iw|iwlist|nmcli))+$")
_COPY = re.compile(r"(?: \(\d+\)|(?: -)? copy(?: \d+)?)$")
_STAMP = re.compile(
    r"(?<![\d.])(?:20\d\d([-_.]?)[01]\d\1[0-3]\d"
    r"(?:[t_ -][0-2]\d[-_:.h]?[0-5]\d(?:[-_:.m]?[0-5]\d)?(?:\.\d+)?z?)?"
    r"|\d{10,}(?:\.\d+)?)(?!\d)"
)
_COUNTER = re.compile(rf"{_START}(?:(?:{_GENERIC}|[sn](?<=_.))\d+|(?:{_GENERIC})[ _#-]+\d+(?=/|$))|#\d+")
_BUILDING = re.compile(
    rf"{_START}(?:building|bldg)(?:[ _=-]+|(?=\d|.{_END}))(?!survey|scan|data)(?P<name>[^\W_]+)"
)
_FLOOR = re.compile(
    rf"{_START}(?:(?P<ordinal>\d+(?=st|nd|rd|th)|ground|first|second|third)(?:st|nd|rd|th)?[ _-]?floor"
    rf"|(?:floor|level|storey|etage)[ _=]*(?P<name>-?(?:\d+|b\d|[a-z]|ground)){_END})"
)
_SHORT_FLOOR = re.compile(rf"{_START}(?:(?:f|fl|l|lvl)=?(?P<name>-?\d+)|(?P<ordinal>\d+)f){_END}")
_ORDINALS = {"ground": "0", "first": "1", "second": "2", "third": "3"}
_AXIS = re.compile(
    rf"(?:(?<![a-z])|(?<=\dm)|(?<=\dft))(?P<axis>[xyz])(?P<gap>[ _=:]*)"
    rf"(?P<value>[-+]?\d+(?:[.,p]\d+)?){_UNIT}"
)
_NUMBERED_PLACE = re.compile(
    rf"{_START}(?:room|point|place|spot|zone|area|bay|aisle|dock|desk|line|hall|rp|p)[ _-]*$"
)
_WORD = re.compile(r"[^\W\d_]+")
_WAY_OUT = "Name the files as x3.5_y2_1.txt, or add a table with the columns file, x and y."


class Spot(NamedTuple):
    xy: tuple[float, float]
    level: Level
    names_floor: bool


class _Unclear(Exception):
    """Its message continues "the name ..."."""


@dataclass(frozen=True)
class _Rules:
    options: SurveyOptions
    floor_dash_is_minus: bool
    """floor-1 is a basement beside floor1, but not among floor-2 and floor-3."""
    axis_dash_is_minus: bool


def spots_from_names(folder: Folder, files: list[PurePosixPath], options: SurveyOptions) -> list[Spot]:
    paths = [_plain(f"{folder.own_name}/{file}") for file in files]
    everything = "\n".join(paths)
    rules = _Rules(
        options,
        any(not (match["name"] or "").startswith("-") for match in _FLOOR.finditer(everything)),
        any(match["gap"] or match["value"][0] != "-" for match in _AXIS.finditer(everything)),
    )
    depths = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, depths)))
    spots: list[Spot] = []
    titles: list[str] = []
    for file, path in zip(files, paths, strict=True):
        try:
            spot, title = _spot(path, shared, rules)
            if spots:
                _require_alike(spot, spots[0], (title, titles[0]), files[0])
        except _Unclear as unclear:
            raise folder.source.error(f"the name {str(file)!r} {unclear}") from None
        spots.append(spot._replace(level=_as_written(spot.level, file)))
        titles.append(title)
    return spots


def _plain(path: str) -> str:
    """In lower case, and without what tells nothing of a place: extension, "copy" and timestamps."""
    text = unicodedata.normalize("NFC", path).lower().replace("−", "-")
    return _STAMP.sub("", _COPY.sub("", _EXTENSION.sub("", text)))


def _as_written(level: Level, file: PurePosixPath) -> Level:
    """The place gets its capitals back."""
    if level.place is None:
        return level
    written = re.search(re.escape(level.place), unicodedata.normalize("NFC", str(file)), re.IGNORECASE)
    return level._replace(place=written[0]) if written else level


def _require_alike(spot: Spot, first: Spot, titles: tuple[str, str], first_file: PurePosixPath) -> None:
    beside = f"unlike {str(first_file)!r}"
    if (spot.level.place is None) != (first.level.place is None):
        raise _Unclear(f"has {'no ' * bool(spot.level.place)}coordinates, {beside}. {_WAY_OUT}")
    if spot.names_floor != first.names_floor:
        raise _Unclear(f"has {'a' if spot.names_floor else 'no'} floor, {beside}. Give every name its floor.")
    if (spot.level.building is None) != (first.level.building is None):
        raise _Unclear(f"has {'no' if spot.level.building is None else 'a'} building, {beside}.")
    if titles[0] != titles[1]:
        raise _Unclear(f"starts {beside}, so its numbers may not be x and y. {_WAY_OUT}")


def _spot(path: str, shared: int, rules: _Rules) -> tuple[Spot, str]:
    """Also the words before bare coordinates. The `shared` outer folders count only as a last resort."""
    building, path = _cut(_BUILDING, path, dash_is_minus=False)
    floor, path = _cut(_FLOOR, path, rules.floor_dash_is_minus)
    place = _place("/".join(path.split("/")[shared:]))
    short_floor, path = _cut(_SHORT_FLOOR, path, dash_is_minus=True)
    parts = path.split("/")
    own = "/".join(parts[shared:])
    says_little = len(place) <= 1
    found = _labelled(path, rules) if says_little or _AXIS.search(own) else None
    found = found or _bare(own, rules.options)
    if not found and says_little and shared:
        found = _bare(parts[shared - 1], rules.options)
    if found:
        named = next((each for each in (floor, short_floor, found.floor) if each is not None), None)
        return Spot(found.xy, Level(building, named or 0), named is not None), found.title
    if not place:
        raise _Unclear(f"tells neither a position nor a place. {_WAY_OUT}")
    return Spot((0.0, 0.0), Level(building, floor or 0, place), floor is not None), ""


def _cut(pattern: re.Pattern[str], text: str, dash_is_minus: bool) -> tuple[LevelName | None, str]:
    """The innermost floor or building that the text names, and the text without it."""
    matches = list(pattern.finditer(text))
    if not matches:
        return None, text
    name = matches[-1]["name"] or matches[-1]["ordinal"]
    name = name if dash_is_minus and name[1:].isdecimal() else name.lstrip("-")
    return level_name(_ORDINALS.get(name, name).upper()), pattern.sub("", text)


class _Found(NamedTuple):
    xy: tuple[float, float]
    floor: LevelName | None = None
    title: str = ""


def _labelled(text: str, rules: _Rules) -> _Found | None:
    """As in x3.5_y2, whatever else the name holds."""
    axes = {match["axis"]: match for match in _AXIS.finditer(text)}
    if not axes.keys() >= {"x", "y"}:
        return None
    x, y = axes["x"], axes["y"]
    if not rules.axis_dash_is_minus and "_" not in text[x.end() : y.start()]:
        raise _Unclear("has dashes that may be minus signs. Write x=-3 for a negative number, or else x3.")
    if re.search(r"\d", text[min(x.end(), y.end()) : max(x.start(), y.start())]):
        raise _Unclear("has a spare number between x and y. Write decimals with a point, as in x3.5_y2.")
    return _Found(_metres((x, y), rules.options))


def _bare(text: str, options: SurveyOptions) -> _Found | None:
    """As in 3.5_2. A dash between two numbers parts them; anywhere else before one it is a minus."""
    decimal = "[.,]" if options.decimal == "comma" else r"\."
    number = re.compile(rf"(?P<value>(?:{_START}-)?\d+(?:{decimal}\d+)?){_UNIT}")
    if options.name_order:
        return _in_stated_order(list(number.finditer(text)), options)
    text = _COUNTER.sub("", text)
    if not any(len(number.findall(part)) > 1 for part in text.split("/")):
        return None
    numbers = list(number.finditer(text))
    if "/" in text[numbers[1].end() :] and len(number.findall(text.rpartition("/")[2])) == 1:
        numbers.pop()  # in 3_2/1.txt, it counts the scans
    title = text[: numbers[0].start()].rpartition("/")[2]
    if (
        len(numbers) == 2
        and (_NUMBERED_PLACE.search(title) or title[-1:].isalpha())
        and not _is_generic(title)
    ):
        if title[-1:].isalpha():
            return None  # room1_2 is the second scan in room1
        raise _Unclear(
            "may hold x and y, or a place and a count. Set the option name_order to x,y or place,scan."
        )
    if len(numbers) > 2:
        advice = " If a comma marks decimals, set the option decimal to comma." * ("," in text)
        raise _Unclear(
            f"holds {len(numbers)} numbers, and it is not clear which are x and y. Set the option "
            f"name_order, such as to x,y,scan or floor,x,y.{advice}"
        )
    return _Found(_metres((numbers[0], numbers[1]), options), title="" if _is_generic(title) else title)


def _in_stated_order(numbers: list[re.Match[str]], options: SurveyOptions) -> _Found | None:
    order = _WORD.findall((options.name_order or "").lower())
    if "place" in order:
        return None
    if not {"x", "y"} <= set(order) <= {"x", "y", "z", "floor", "scan"}:
        raise _Unclear(
            "cannot be read by the option name_order. It takes x and y, and perhaps floor and scan."
        )
    if len(numbers) != len(order) and order[len(numbers) :] != ["scan"]:
        raise _Unclear(f"holds {len(numbers)} numbers, but the option name_order lists {len(order)}.")
    named = dict(zip(order, numbers, strict=False))
    floor = level_name(named["floor"]["value"]) if "floor" in named else None
    return _Found(_metres((named["x"], named["y"]), options), floor)


def _metres(axes: tuple[re.Match[str], re.Match[str]], options: SurveyOptions) -> tuple[float, float]:
    either = axes[0]["unit"] or axes[1]["unit"] or "m"
    x, y = (
        float(re.sub("[,p]", ".", axis["value"])) * METRES_IN[options.unit or axis["unit"] or either]
        for axis in axes
    )
    return x, y


def _is_generic(text: str) -> bool:
    return all(re.fullmatch(f"{_GENERIC}|pos|position|at|xy", word) for word in _WORD.findall(text))


def _place(text: str) -> str:
    """The words that are left once the scans' own numbers are gone: "kitchen" for kitchen_2."""
    *folders, name = text.split("/")
    name = _COUNTER.sub("", name)
    if folders and re.fullmatch(r"\d+|[a-z]", name):
        name = ""
    repeat = re.search(r"[ _.-]+(?:\d+|[a-z])$", name)
    if repeat and not _NUMBERED_PLACE.search(name[: repeat.start()]):
        name = name[: repeat.start()]
    parts = [part.strip(" _.-") for part in (*folders, name)]
    return "/".join(part for part in parts if re.search(r"\d", part) or not _is_generic(part))
