"""Finds the frame of a sheet and its title block among strokes in metres.

A frame and the outer wall of a plain hall are both rectangles around everything else. Taking a wall for a
frame is the worse mistake, so a rectangle is a frame only if a whole building stands free inside it and
something else speaks of paper too.
"""

import re

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.dxf.strokes import Strokes
from twin.plan.footprint import COLUMN_M, enclosed_rooms
from twin.plan.model import Label
from twin.plan.shapes import (
    Mask,
    Shapes,
    double_line_share,
    extents,
    largest,
    outlines,
    share_along,
    touch_any,
)

TITLE_WORDS = re.compile(
    r"\b1 ?: ?\d{2,4}\b|\b(drawn|checked|sheet|dwg|drawing|rev|revision|title|project|scale|date|plan|legend"
    r"|ma(ß|ss)stab|gezeichnet|datum|[ée]chelle|escala|scala|schaal|масштаб)\b|比例",
    re.IGNORECASE,
)
PAPER_RATIOS = (2**0.5, 11 / 8.5, 17 / 11)
TOUCH_M = 0.01
FINE_DETAIL_M = 0.2
MOST_WALLS = 600
"""The longest are enough to show a building, and a hall full of racks would take minutes."""


def frame_parts(strokes: Strokes, may_be_wall: Mask, labels: tuple[Label, ...]) -> Mask:
    """`strokes` are all that may be real. Only those that may be walls can make or be a frame."""
    groups = np.full(len(strokes), -1)
    counts = may_be_wall & (extents(strokes.shapes) >= FINE_DETAIL_M)
    groups[counts] = _touching_groups(strokes.shapes[counts])
    boxes = _boxes(strokes.shapes[counts], groups[counts])
    titles = shapely.MultiPoint([(label.x, label.y) for label in labels if TITLE_WORDS.search(label.text)])
    by_size = np.argsort(-shapely.area(boxes))
    rectangles = [
        group
        for group in by_size[:6]
        if boxes[group].area > 0
        and share_along(boxes[group].exterior, shapely.STRtree(strokes.shapes[groups == group]), TOUCH_M)
        > 0.98
    ]
    is_frame = np.zeros(len(strokes), dtype=bool)
    if rectangles:
        sheet = boxes[rectangles[0]]
        borders = [group for group in rectangles if boxes[group].intersection(sheet).area > 0.8 * sheet.area]
        is_border = np.isin(groups, borders)
        within = shapely.covers(sheet, strokes.shapes) & ~is_border
        if _frames_a_building(sheet, strokes[is_border], strokes[within], may_be_wall[within], titles):
            is_frame, by_size = is_border, by_size[~np.isin(by_size, borders)]
    if len(by_size):
        building = boxes[by_size[0]]
        is_title = shapely.intersects(titles, boxes) & (shapely.area(boxes) < building.area / 2)
        is_frame |= np.isin(groups, np.flatnonzero(is_title & (shapely.distance(building, boxes) > 0.3)))
    return is_frame


def _touching_groups(shapes: Shapes) -> np.ndarray:
    """A number from 0 for each shape. Importing SciPy for this would add a fifth to the time of a read."""
    lines = outlines(shapes)
    rows, neighbours = shapely.STRtree(lines).query(lines, "dwithin", distance=TOUCH_M)
    groups = np.arange(len(shapes))
    while (groups[rows] != groups[neighbours]).any():
        np.minimum.at(groups, groups[rows], groups[neighbours])
        groups = groups[groups]
    return np.unique(groups, return_inverse=True)[1]


def _boxes(shapes: Shapes, groups: np.ndarray) -> Shapes:
    bounds = shapely.bounds(shapes)
    least = np.full((groups.max(initial=-1) + 1, 2), np.inf)
    greatest = -least
    np.minimum.at(least, groups, bounds[:, :2])
    np.maximum.at(greatest, groups, bounds[:, 2:])
    return np.asarray(shapely.box(*least.T, *greatest.T))


def _frames_a_building(
    sheet: BaseGeometry, border: Strokes, contents: Strokes, may_be_wall: Mask, titles: BaseGeometry
) -> bool:
    walls = contents[may_be_wall]
    longest = largest(walls.shapes, MOST_WALLS)
    # The many corners of a hall's round columns would take minutes, and tell nothing here.
    is_column = shapely.is_closed(longest) & (extents(longest) <= COLUMN_M[1])
    rooms = enclosed_rooms(np.where(is_column, shapely.envelope(longest), longest))
    if not len(rooms):
        return False
    building = max(rooms, key=lambda room: room.area)
    if share_along(building.exterior, shapely.STRtree(walls.shapes), 0.1) < 0.7:
        return False  # Rows of racks enclose floor too, but their aisles are open.
    is_titled = not titles.intersection(sheet).difference(building).is_empty
    housed = touch_any(contents.shapes, rooms, 1.5)
    lengths_m = shapely.length(contents.shapes)
    if lengths_m[housed].sum() < (0.6 if is_titled else 0.9) * lengths_m.sum():
        return False
    if is_titled:
        return bool(building.area > 0.02 * sheet.area)
    left, bottom, right, top = sheet.bounds
    shorter, longer = sorted((right - left, top - bottom))
    is_paper_shaped = np.isclose(longer / shorter, PAPER_RATIOS, rtol=0.003).any()
    is_thinner = double_line_share(border.shapes) < 0.3 and double_line_share(walls.shapes) > 0.6
    share = building.area / sheet.area
    return bool((is_paper_shaped and share > 0.08) or (is_thinner and share > 0.16))
