"""Which road leads to which, lane by lane, for judging closures and finding routes for lorries."""

from collections.abc import Collection

import networkx as nx

from twin.traffic.pipeline.network import Network
from twin.traffic.sumo import Sumo


class Turns:
    def __init__(self, sumo: Sumo, network: Network) -> None:
        self._lanes, self._barred = network.lanes, network.barred
        self._links = [
            (lane.id, after, via or after, direction in ("t", "T"))
            for lane in network.map.lanes
            if lane.road
            for after, _, _, _, via, _, direction, _ in sumo.lane.getLinks(lane.id)
            if network.lanes[after].road
        ]

    def graph(self, vehicle_class: str, closed: Collection[str] = ()) -> nx.DiGraph:
        """The roads that are open to the class, and the turns between them."""
        usable = {
            lane
            for lane, barred in self._barred.items()
            if vehicle_class not in barred and lane not in closed
        }
        graph = nx.DiGraph()
        graph.add_nodes_from(lane.road for lane in self._lanes.values() if lane.road and lane.id in usable)
        for before, after, via, turns_back in self._links:
            if {before, after, via} <= usable:
                graph.add_edge(self._lanes[before].road, self._lanes[after].road, turns_back=turns_back)
        return graph
