"""Lanes in words, so that they can be told apart and found without a pointer."""

import math
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from layouts.parts import in_name_order
from twin.traffic.state import Lane, RoadMap

BOUND = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


class NamedLane(NamedTuple):
    lane: Lane
    words: str


@lru_cache(maxsize=1)
def named_lanes(road_map: RoadMap) -> dict[str, NamedLane]:
    """The lanes that vehicles drive on, by id and in the order of their words. Named streets come first."""
    roads: dict[str, list[Lane]] = defaultdict(list)
    for lane in road_map.lanes:
        if lane.road and lane.use == "road":
            roads[lane.road].append(lane)
    named = [
        NamedLane(lane, _words(lane, number, len(lanes)))
        for lanes in roads.values()
        for number, lane in enumerate(lanes, 1)
    ]
    named.sort(key=lambda each: (each.lane.name == each.lane.road, in_name_order(each.words)))
    return {each.lane.id: each for each in named}


def _words(lane: Lane, number: int, of: int) -> str:
    (from_x, from_y), (to_x, to_y) = lane.shape[0], lane.shape[-1]
    bound = BOUND[round(math.atan2(to_y - from_y, to_x - from_x) / math.tau * len(BOUND)) % len(BOUND)]
    which = f", lane {number} of {of}" if of > 1 else ""
    if lane.name == lane.road:
        return f"Road {lane.road}, going {bound}{which}"
    return f"{lane.name}, going {bound}{which} ({lane.road})"


def find_lanes(road_map: RoadMap, typed: str) -> list[NamedLane]:
    """Those whose words or id hold every typed word."""
    wanted = typed.casefold().split()
    return [
        each
        for each in named_lanes(road_map).values()
        if all(word in f"{each.words} {each.lane.id}".casefold() for word in wanted)
    ]
