"""Each robot locks what is left of its route, and sets off once that is clear of every other robot."""

from collections.abc import Iterator, Sequence

import shapely

from twin.fleet.right_of_way.rulings import Blockage, Rulings, Traveller, Way
from twin.fleet.routes import RouteError, RouteMap

POSE_SLACK_M = 0.5
GAP_M = 0.25


class RightOfWay:
    def __init__(self, routes: RouteMap, way_ids: Iterator[int]) -> None:
        self._routes = routes
        self._way_ids = way_ids
        self._ways: dict[str, Way] = {}

    def prepare(self) -> None:
        """Does the slow work in advance. May be called from another thread than `step`."""

    def step(self, travellers: Sequence[Traveller], blockages: Sequence[Blockage], now_s: float) -> Rulings:
        ways = {
            each.id: way for each in travellers if (way := self._ways.get(each.id)) and way.id == each.way_id
        }
        locked = {each.id: _locked(each, ways.get(each.id)) for each in travellers}
        waiting_for, refused = {}, {}
        for each in sorted(travellers, key=lambda traveller: -traveller.priority):
            if each.goal is None or each.way_id is not None or not each.movable:
                continue
            start = self._routes.nearest_free(each.position, POSE_SLACK_M) or each.position
            try:
                points = (each.position, *self._routes.route(start, each.goal).points[1:])
            except RouteError as refusal:
                refused[each.id] = str(refusal)
                continue
            line, spacing_m = shapely.LineString(points), 2 * self._routes.radius_m + GAP_M
            near = [other for other in locked if other != each.id and line.dwithin(locked[other], spacing_m)]
            if near:
                waiting_for[each.id] = near[0]
            else:
                ways[each.id], locked[each.id] = (
                    Way(next(self._way_ids), points, len(points), each.goal),
                    line,
                )
        self._ways = ways
        return Rulings(ways, waiting_for, refused)


def _locked(traveller: Traveller, way: Way | None) -> shapely.Geometry:
    ahead = way.points[max(traveller.points_reached - 1, 0) :] if way else ()
    return shapely.LineString((traveller.position, traveller.position, *ahead))
