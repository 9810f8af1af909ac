"""One of the twin's orders on its way to a robot, as a VDA 5050 order and its updates.

One update is under way at a time, so each is stitched to a base that the robot has confirmed.
"""

import math
import re

from app.connectors.vda5050.actions import REPEAT_S
from app.connectors.vda5050.incoming import Error, Limits, State
from app.connectors.vda5050.outgoing import OURS, Node, OrderUpdate, Outbox
from twin.devices.connections import Frame
from twin.fleet.orders import Order

CONFIRM_WITHIN_S = 10.0
MAX_NODES = 100
"""A robot knows of at most so many nodes ahead, or as many as its factsheet allows."""
SETTLE_S = 1.0
"""A robot may strike off its last node a moment before it names it as reached."""
REJECTION = re.compile("order|validation|route", re.IGNORECASE)


def our_order_id(state: State) -> int | None:
    match = re.fullmatch(f"{OURS}([0-9]{{1,18}})", state.order_id)
    return int(match[1]) if match else None


def nodes_reached(state: State, order_id: int) -> int:
    """At first a robot still names the last node of its previous order."""
    return state.last_node_sequence_id // 2 + 1 if state.last_node_id.startswith(f"{order_id}.") else 0


class Drive:
    def __init__(self, order_id: int, map_id: str, frame: Frame) -> None:
        self.id, self.map_id, self.frame = order_id, map_id, frame
        self.reached = 0
        self.failure = ""
        """Why nothing more of it is sent."""
        self.confirmed: OrderUpdate | None = None
        self.unconfirmed: OrderUpdate | None = None
        self.held_back = False
        """The robot was not ready when the order came."""
        self._sent_s = self._waiting_since_s = -math.inf
        self._empty_since_s: float | None = None
        self._older_errors: tuple[Error, ...] = ()
        self._considered: tuple[Order, int] | None = None

    def fail(self, reason: str) -> None:
        self.failure = self.failure or reason

    def follow(self, state: State, now_s: float) -> None:
        on_it = our_order_id(state) == self.id
        if self.unconfirmed and on_it and state.order_update_id == self.unconfirmed.update_id:
            self.confirmed, self.unconfirmed = self.unconfirmed, None
        if self.unconfirmed and (error := self._rejection(state, self.unconfirmed)):
            self.fail(error.words)
            self.unconfirmed = None
        if not self.confirmed:
            return
        if on_it:
            self.reached = max(self.reached, min(nodes_reached(state, self.id), self.confirmed.released))
        if self.reached == len(self.confirmed.nodes) or (on_it and state.node_states):
            self._empty_since_s = None
        elif not on_it:
            self.fail("It has taken another order" if state.order_id else "It has forgotten its order")
        elif self._empty_since_s is None:
            self._empty_since_s = now_s
        elif now_s - self._empty_since_s > SETTLE_S:
            self.fail("Its order was cancelled by somebody else")

    def wait(self, now_s: float) -> None:
        """The robot cannot take an order just now, and that time does not count against it."""
        self.held_back |= not (self.confirmed or self.unconfirmed)
        self._waiting_since_s = now_s

    def send(self, order: Order, state: State, limits: Limits, outbox: Outbox, now_s: float) -> bool:
        """Returns whether a message had to be repeated."""
        gap_s = min(limits.timing.min_order_interval, CONFIRM_WITHIN_S / 2)
        if self.failure or self._empty_since_s is not None or now_s - self._sent_s < gap_s:
            return False
        repeat = self.unconfirmed is not None
        if not repeat:
            self.unconfirmed = self._next_update(order, state, limits)
            self._waiting_since_s, self._older_errors = now_s, state.errors
        elif now_s - self._waiting_since_s > CONFIRM_WITHIN_S:
            what = "an update of its order" if self.confirmed else "the order"
            self.fail(f"It did not acknowledge {what} within {CONFIRM_WITHIN_S:.0f} s")
        if self.failure or not self.unconfirmed or (repeat and now_s - self._sent_s < REPEAT_S):
            return False
        outbox.send_order(self.unconfirmed)
        self._sent_s = now_s
        return repeat

    def _next_update(self, order: Order, state: State, limits: Limits) -> OrderUpdate | None:
        if self._considered and self._considered[0] is order and self._considered[1] == self.reached:
            return None
        self._considered = order, self.reached
        lengths, before = limits.max_array_lens, self.confirmed
        most = max(2, min(MAX_NODES, lengths.nodes or MAX_NODES, (lengths.edges or MAX_NODES) + 1))
        base = list(before.nodes[: before.released]) if before else []
        end = max(self.reached - 1, 0) + most
        ahead = zip(order.points[len(base) : end], order.speeds_m_s[len(base) : end], strict=True)
        nodes = base + [Node(self._on_its_map(point), float(speed_m_s)) for point, speed_m_s in ahead]
        released = max(min(order.released, len(nodes)), len(base), 1)
        if not before:
            return OrderUpdate(self.id, 0, self.map_id, nodes, 0, released)
        # A horizon that could merely be longer is not worth a message.
        if released == before.released and nodes[: len(before.nodes)] == before.nodes:
            return None
        if our_order_id(state) != self.id:  # at the end of its base, and to it an update would be a new order
            self.fail("It has forgotten its order")
        return OrderUpdate(self.id, before.update_id + 1, self.map_id, nodes, len(base) - 1, released)

    def _on_its_map(self, point: tuple[float, float]) -> tuple[float, float]:
        x, y = self.frame.to_robot(point)
        return round(float(x), 4), round(float(y), 4)

    def _rejection(self, state: State, update: OrderUpdate) -> Error | None:
        """Robots keep the errors of earlier orders in their state, and need not say which order they mean."""
        for error in state.errors:
            order_id, update_id = error.reference("orderId"), error.reference("orderUpdateId")
            if order_id not in (None, f"{OURS}{self.id}") or update_id not in (None, str(update.update_id)):
                continue
            of_an_action = error.reference("actionId") or error.reference("topic") == "instantActions"
            if of_an_action or error.error_type == "noOrderToCancel":
                continue
            is_new = state.errors.count(error) > self._older_errors.count(error)
            if is_new and (REJECTION.search(error.error_type) or (order_id and not self.confirmed)):
                return error
        return None
