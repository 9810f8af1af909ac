"""Finds dimensions, leaders and grid lines that were exploded into plain lines. Lengths are in metres.

A dimension line gives itself away by what ends it (ticks or arrowheads) or by the number beside it. Its
extension lines cross it there and stop in mid-air, which walls do not.
"""

import re
from collections.abc import Iterator

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Label
from twin.plan.shapes import Mask, Shapes, extents, touch_any

TOUCH_M = 0.005
SMALLEST_MARK_M = 0.02
LARGEST_MARK_M = 1.0
SHORTEST_DIMENSION_M = 0.15
OVERSHOOT_M = 0.8
NUMBER_REACH_M = 1.2
LARGEST_BUBBLE_M = 2.5
MEASURE = re.compile(r"""[~≈]?(\d[\d ]*(?:[.,]\d+)?)\s*(?:mm|cm|m|ft|in|"|'(?:[- ]*(\d+)[\d /]*")?)?""")
METRES_PER_FIGURE = (1.0, 0.01, 0.001, 0.0254, 0.3048)


def dimension_parts(shapes: Shapes, labels: tuple[Label, ...]) -> Mask:
    return DimensionFinder(shapes, labels).find()


class DimensionFinder:
    """Points are complex numbers here, so dividing by a heading turns the plane to face along it."""

    def __init__(self, shapes: Shapes, labels: tuple[Label, ...]) -> None:
        self._shapes = shapes
        self._tree = shapely.STRtree(shapes)
        self._sizes = extents(shapes)
        self._lines = np.flatnonzero(shapely.get_num_points(shapes) == 2)
        self._ends = np.full((len(shapes), 2), np.nan, dtype=complex)
        self._ends[self._lines] = _complex(shapes[self._lines]).reshape(-1, 2)
        self._labels = labels
        self._label_points = shapely.points(np.reshape([(label.x, label.y) for label in labels], (-1, 2)))
        values = np.array([_value(label.text) for label in labels])
        self._values = values[~np.isnan(values)]
        self._numbers = shapely.STRtree(self._label_points[~np.isnan(values)])
        self._found = np.zeros(len(shapes), dtype=bool)

    def find(self) -> Mask:
        anchors = [*self._marked_lines(), *self._numbered_lines()]
        # Extension lines of stacked dimensions overlap, so each that is found may free the end of another.
        while extensions := [
            row for pair in anchors for row in self._extensions(*pair) if not self._found[row]
        ]:
            self._found[extensions] = True
        self._find_grid_lines()
        return self._found

    def _marked_lines(self) -> Iterator[tuple[int, complex]]:
        """Each dimension line with the points that it measures to."""
        ticks: dict[int, list[tuple[int, complex]]] = {}
        for line, mark in self._possible_marks():
            if (tip := self._arrow_tip(line, mark)) is not None:
                self._found[[line, mark]] = True
                yield line, tip
            elif (crossing := self._tick_crossing(line, mark)) is not None:
                ticks.setdefault(line, []).append((mark, crossing))
        for line, crossings in ticks.items():
            if self._is_ticked_off(line, [crossing for _, crossing in crossings]):
                self._found[[line, *(mark for mark, _ in crossings)]] = True
                yield from ((line, crossing) for _, crossing in crossings)

    def _possible_marks(self) -> Iterator[tuple[int, int]]:
        """Each line with the small, simple shapes on it, less the many that plainly just adjoin it."""
        simple = shapely.get_num_coordinates(self._shapes) <= 5
        small = np.flatnonzero(simple & (self._sizes >= SMALLEST_MARK_M) & (self._sizes <= LARGEST_MARK_M))
        tree = shapely.STRtree(self._shapes[small])
        lines, marks = tree.query(self._shapes[self._lines], "dwithin", distance=TOUCH_M)
        lines, marks = self._lines[lines], small[marks]
        square_or_in_line = np.abs(np.sin(2 * np.angle(self._span(marks) * self._span(lines).conj()))) < 0.1
        is_long = self._sizes[lines] >= np.maximum(SHORTEST_DIMENSION_M, self._sizes[marks] / 2)
        possible = ~square_or_in_line & (is_long | (shapely.area(self._shapes[marks]) > 0))
        return zip(lines[possible].tolist(), marks[possible].tolist(), strict=True)

    def _span(self, rows: int | np.ndarray) -> np.ndarray:
        return np.asarray(self._ends[rows, 1] - self._ends[rows, 0])

    def _seen_from(self, line: int, points: np.ndarray) -> np.ndarray:
        """Real parts run along the line from its start, imaginary parts across it."""
        return np.asarray((points - self._ends[line, 0]) / np.sign(self._span(line)))

    def _arrow_tip(self, line: int, mark: int) -> complex | None:
        corners = np.unique(_complex(self._shapes[mark]))
        if len(corners) == 2:
            corners = self._with_other_barb(line, mark)
        if len(corners) != 3:
            return None
        seen = self._seen_from(line, corners)
        left, tip, right = seen[np.argsort(seen.imag)]
        length_m, width_m = abs((tip - left).real), (right - left).imag
        symmetric = abs(tip.imag) < TOUCH_M and abs(left - right.conjugate()) < 2 * TOUCH_M
        at_an_end = min(abs(tip.real), abs(tip.real - abs(self._span(line)))) <= length_m + TOUCH_M
        if symmetric and at_an_end and length_m > 4 * TOUCH_M and 0.1 < width_m / length_m < 1.3:
            return complex(corners[np.argsort(seen.imag)[1]])
        return None

    def _with_other_barb(self, line: int, barb: int) -> np.ndarray:
        """An open arrowhead is two lines that mirror each other about its shaft."""
        ends = self._ends[barb]
        seen = self._seen_from(line, ends)
        mirrored = self._ends[line, 0] + seen[np.abs(seen.imag).argmax()].conj() * np.sign(self._span(line))
        has_twin = np.abs(np.abs(self._span(self._at(mirrored))) - abs(self._span(barb))) < TOUCH_M
        return np.append(ends, mirrored) if has_twin.any() else ends

    def _tick_crossing(self, line: int, mark: int) -> complex | None:
        corners = np.unique(_complex(self._shapes[mark]))
        seen = self._seen_from(line, corners) - self._seen_from(line, corners.mean())
        # Squaring makes opposite corners agree, so a slash adds up and a square cancels out.
        slant = (seen**2).sum() / (np.abs(seen) ** 2).sum()
        centred = abs(self._seen_from(line, corners.mean()).imag) < TOUCH_M
        return complex(corners.mean()) if len(corners) <= 4 and centred and abs(slant.imag) > 0.75 else None

    def _is_ticked_off(self, line: int, crossings: list[complex]) -> bool:
        """A tick slants across the wall that it measures to as well, but seldom at both of its ends."""
        ends = self._ends[line]
        ticked = [min(abs(crossing - end) for crossing in crossings) <= OVERSHOOT_M for end in ends]
        if all(ticked) and len(crossings) > 1:
            return self._has_number(self._shapes[line]) or all(self._is_free(line, end) for end in ends)
        # A number in the middle splits the line in two.
        bare_end = ends[ticked.index(False)] if sum(ticked) == 1 else None
        return (
            bare_end is not None
            and self._is_free(line, bare_end)
            and self._has_number(_point(bare_end), line)
        )

    def _has_number(self, near: BaseGeometry, in_line_with: int | None = None) -> bool:
        numbers = self._numbers.geometries[self._numbers.query(near, "dwithin", distance=NUMBER_REACH_M)]
        if in_line_with is None:
            return len(numbers) > 0
        return bool((np.abs(self._seen_from(in_line_with, _complex(numbers)).imag) < 0.1).any())

    def _numbered_lines(self) -> Iterator[tuple[int, complex]]:
        """Lines with marks of any other kind, or none, whose own length is written at their middle."""
        for value, place in zip(self._values, self._numbers.geometries, strict=True):
            near = self._tree.query(place, "dwithin", distance=NUMBER_REACH_M)
            near = near[~np.isnan(self._span(near))]
            distances_m = shapely.distance(self._shapes[near], place)
            for line in near[np.argsort(distances_m)].tolist():
                if self._found[line]:
                    break  # The number belongs to that dimension.
                if anchors := self._anchors(line, value, complex(place.x, place.y)):
                    self._found[line] = True
                    for end, anchor in zip(self._ends[line], anchors, strict=True):
                        self._found[self._marks_between(end, anchor)] = True
                        yield line, anchor
                    break

    def _anchors(self, line: int, value: float, place: complex) -> list[complex]:
        """The two points that are `value` apart, if the line is a dimension that says so."""
        middle, span = self._ends[line].mean(), complex(self._span(line))
        if abs(place - middle) > NUMBER_REACH_M + 0.1 * abs(span):
            return []
        for length_m in value * np.array(METRES_PER_FIGURE):
            is_exact = abs(length_m - abs(span)) <= 0.01 * abs(span)
            # The line may stop short of its marks.
            stops_short = 0 < length_m - abs(span) <= min(abs(span), LARGEST_MARK_M)
            anchors = [middle + side * length_m / 2 * span / abs(span) for side in (-1, 1)]
            if is_exact and all(
                self._is_free(line, end) or self._is_marked(line, end) for end in self._ends[line]
            ):
                return list(self._ends[line])
            if stops_short and all(self._is_marked(line, anchor) for anchor in anchors):
                return anchors
        return []

    def _is_marked(self, line: int, anchor: complex) -> bool:
        marks = self._marks_between(anchor, anchor)
        return bool(np.isnan(self._span(marks)).any() or list(self._extensions(line, anchor)))

    def _marks_between(self, end: complex, anchor: complex) -> np.ndarray:
        stretch = shapely.MultiPoint([_point(end), _point(anchor)]).convex_hull
        rows = self._tree.query(stretch, "dwithin", distance=TOUCH_M)
        return np.asarray(rows[self._sizes[rows] <= LARGEST_MARK_M / 2])

    def _extensions(self, line: int, anchor: complex) -> Iterator[int]:
        for row in self._at(anchor):
            if abs(np.cos(np.angle(self._span(row) * self._span(line).conj()))) < 0.02:
                near_end, far_end = sorted(self._ends[row], key=lambda end: abs(end - anchor))
                overshoot_m = abs(near_end - anchor)
                # With no overshoot this may be the corner of a real box, unless the far end is loose too.
                plausible = overshoot_m > TOUCH_M or self._is_free(row, far_end)
                if overshoot_m <= OVERSHOOT_M and plausible and self._is_free(row, near_end, line):
                    yield row

    def _at(self, point: complex) -> np.ndarray:
        return np.asarray(self._tree.query(_point(point), "dwithin", distance=TOUCH_M))

    def _is_free(self, line: int, end: complex, apart_from: int | None = None) -> bool:
        """Whether nothing is there but annotation, or a copy of the line left by the next dimension."""
        rows = self._at(end)
        parallel = np.abs(np.sin(np.angle(self._span(rows) * self._span(line).conj()))) < 0.02
        is_copy = parallel & (np.abs(self._ends[rows] - end).min(axis=1) < TOUCH_M)
        return bool((is_copy | self._found[rows] | (rows == apart_from)).all())

    def _find_grid_lines(self) -> None:
        """A grid line ends in a bubble that holds its letter or number."""
        round_ = shapely.is_closed(self._shapes) & (shapely.get_num_points(self._shapes) > 12)
        circles = np.flatnonzero(round_ & (self._sizes <= LARGEST_BUBBLE_M))
        short = np.array([len(label.text) <= 2 for label in self._labels], dtype=bool)
        lettered = touch_any(shapely.centroid(self._shapes[circles]), self._label_points[short], 0.25)
        for bubble in circles[lettered]:
            rim = self._shapes[bubble]
            rows = self._tree.query(rim, "dwithin", distance=4 * TOUCH_M)
            for row in rows[np.isin(rows, self._lines)]:
                centre = self._seen_from(row, _complex(rim.centroid))[0]
                beyond_an_end = not TOUCH_M < centre.real < abs(self._span(row)) - TOUCH_M
                if abs(centre.imag) < 4 * TOUCH_M and beyond_an_end:
                    self._found[[bubble, row]] = True


def _complex(shapes: Shapes | BaseGeometry) -> np.ndarray:
    return np.asarray(shapely.get_coordinates(shapes) @ np.array([1, 1j]))


def _point(point: complex) -> shapely.Point:
    return shapely.Point(point.real, point.imag)


def _value(text: str) -> float:
    """The length that a text states, in its own unit, or NaN."""
    measure = MEASURE.fullmatch(text)
    if measure is None:
        return np.nan
    figure, inches = measure.groups()
    return float(figure.replace(" ", "").replace(",", ".")) + float(inches or 0) / 12
