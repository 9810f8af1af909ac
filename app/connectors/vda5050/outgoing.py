"""The orders and instant actions that the twin publishes, in the version that each robot speaks."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson

from twin.fleet.routes import Point

OURS = "floortwin-"
"""Begins the ids of our orders and actions, which tells them from those of another master control."""
START_WITHIN_M = 0.5
"""A robot refuses an order whose first node is further from it."""

Publish = Callable[[str, bytes], None]


class Node(NamedTuple):
    position: Point
    """On the robot's map."""
    speed_m_s: float
    """The limit on the way here."""


class OrderUpdate(NamedTuple):
    """The whole order as the robot will know it. The message holds the nodes from `first` on."""

    order_id: int
    update_id: int
    map_id: str
    nodes: Sequence[Node]
    first: int
    released: int

    def node_id(self, index: int) -> str:
        """A node of the horizon that moves becomes another node, as robots may remember them by id."""
        return f"{self.order_id}.{index}.{zlib.crc32(orjson.dumps(self.nodes[index].position)):x}"


class Outbox:
    """Writes to one robot."""

    def __init__(self, topic: str, publish: Publish, clock: Callable[[], float]) -> None:
        self.version = ""
        self._topic, self._publish, self._clock = topic, publish, clock
        self._sent: Counter[str] = Counter()

    def send_order(self, update: OrderUpdate) -> None:
        indices = range(update.first, len(update.nodes))
        self._send(
            "order",
            orderId=f"{OURS}{update.order_id}",
            orderUpdateId=update.update_id,
            nodes=[self._node(update, index) for index in indices],
            edges=[_edge_to(update, index) for index in indices[1:]],
        )

    def send_action(self, kind: str, action_id: str) -> None:
        # NONE, as an action that blocks would make a pause or a cancel wait behind it.
        action = {"actionId": action_id, "actionType": kind, "blockingType": "NONE"}
        if self._speaks_2_0:
            actions = [action | {"actionName": kind}]
            self._send("instantActions", actions=actions, instantActions=actions)
        else:
            self._send("instantActions", actions=[action])

    @property
    def _speaks_2_0(self) -> bool:
        """Robots of 2.0 differ on three names. Extra fields are allowed, so they get both spellings."""
        return not re.search(r"^\D*2\.[1-9]", self.version)

    def _node(self, update: OrderUpdate, index: int) -> dict[str, Any]:
        x, y = update.nodes[index].position
        position = {"x": x, "y": y, "mapId": update.map_id}
        if index == 0:
            position["allowedDeviationXY"] = START_WITHIN_M
            if self._speaks_2_0:
                position["allowedDeviationXy"] = START_WITHIN_M
        return {
            "nodeId": update.node_id(index),
            "sequenceId": 2 * index,
            "released": index < update.released,
            "nodePosition": position,
            "actions": [],
        }

    def _send(self, topic: str, **fields: object) -> None:
        *_, maker, serial = self._topic.split("/")
        now = datetime.fromtimestamp(self._clock(), UTC)
        header = {
            "headerId": self._sent[topic] % 2**32,
            "timestamp": now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "version": self.version,
            "manufacturer": maker,
            "serialNumber": serial,
        }
        self._sent[topic] += 1
        self._publish(f"{self._topic}/{topic}", orjson.dumps(header | fields))


def _edge_to(update: OrderUpdate, index: int) -> dict[str, Any]:
    start, end = update.node_id(index - 1), update.node_id(index)
    return {
        "edgeId": f"{end}.{start.rpartition('.')[2]}",
        "sequenceId": 2 * index - 1,
        "released": index < update.released,
        "startNodeId": start,
        "endNodeId": end,
        "maxSpeed": update.nodes[index].speed_m_s,
        "actions": [],
    }
