"""One robot in use. Each step sends the difference between what the twin wants and the robot's state."""

import math

from app.connectors.vda5050.actions import Actions, is_ours
from app.connectors.vda5050.drive import Drive, nodes_reached, our_order_id
from app.connectors.vda5050.incoming import Position, State
from app.connectors.vda5050.outgoing import Outbox
from app.connectors.vda5050.pause import Pause
from app.connectors.vda5050.sighting import SILENT_AFTER_S, STATE_DUE_S, Sighting
from twin.devices.connections import Frame, RobotUse
from twin.fleet.orders import Order
from twin.messages import MAX_ERRORS, RobotReport, parse

DRIVING_STATE_DUE_S = 2.0
"""A robot that drives is asked for its state, or a lost one would hide its arrival for half a minute."""
FULL = 0.95
"""A robot that has stopped charging above this is left alone."""
PATIENCE_S = {"startPause": 5.0, "stopPause": 15.0, "cancelOrder": 30.0, "stopCharging": 60.0}
IGNORED = {
    "startPause": "It does not pause when told to",
    "stopPause": "It does not end its pause when told to",
    "cancelOrder": "It does not cancel its order when told to",
    "stopCharging": "It does not stop charging when told to",
}


class Vehicle:
    def __init__(self, use: RobotUse, sighting: Sighting, outbox: Outbox) -> None:
        self.use, self.sighting = use, sighting
        self._outbox, self._actions, self._pause = outbox, Actions(outbox), Pause()
        self._drive: Drive | None = None
        self._doubt_since_s: float | None = None
        """An order was taken back unconfirmed. The robot may be driving it, its state having been lost."""
        self._wants_factsheet = sighting.factsheet.version is None
        self._ignored = ""
        self._losses = sighting.losses

    @property
    def settled(self) -> bool:
        """Nothing that the twin began is left on the robot, as far as can be known."""
        state = self.sighting.state
        return not state or not (self._must_cancel(state) or (self._pause.on and self._pause.ours))

    def take_loss(self) -> bool:
        """Whether the robot was lost since the last call. Its order is then over, even if it is back."""
        lost, self._losses = self._losses != self.sighting.losses, self.sighting.losses
        if lost:
            self._drive = None
        return lost

    def step(self, order: Order | None, held: bool, now_s: float) -> None:
        sighting, state = self.sighting, self.sighting.state
        self._outbox.version = sighting.version
        if state is None:
            self._actions.insist(["stateRequest"] if sighting.may_answer else [], None, now_s)
            return
        self._pause.see(state, sighting.state_s, held)
        self._follow(order, state, now_s)
        # In the other modes, the standard forbids a master control to send anything.
        wanted = self._actions_wanted(order, held, state, now_s) if state.commandable else []
        repeated = self._actions.insist(wanted, state, now_s)
        ignored = (
            kind for kind, limit_s in PATIENCE_S.items() if self._actions.waited_s(kind, now_s) > limit_s
        )
        self._ignored = IGNORED.get(next(ignored, ""), "")
        if order and self._drive:
            if held or not order.may_move or self._hindrance(state) or self._fault(state):
                self._drive.wait(now_s)
            else:
                limits = sighting.factsheet.protocol_limits
                repeated |= self._drive.send(order, state, limits, self._outbox, now_s)
        # A robot ignores what it already has, so if its answer was lost, none would come.
        if repeated and "stateRequest" not in wanted:
            self._actions.ask_once("stateRequest")
        if self._wants_factsheet and state.commandable:
            self._wants_factsheet = False
            self._actions.ask_once("factsheetRequest")

    def part(self) -> None:
        """A last word before the connection closes. A paused robot stands anyway."""
        drive = self._drive
        driving = drive and (
            drive.unconfirmed or (drive.confirmed and drive.reached < len(drive.confirmed.nodes))
        )
        if driving and not self._pause.on:
            self._actions.ask_once("cancelOrder")

    def report(self) -> RobotReport | None:
        state = self.sighting.state
        if state is None:
            return None
        errors = (error.words for error in state.errors if error.error_type != "noOrderToCancel")
        fields = {
            "id": self.use.name,
            "link": "vda5050",
            "silent_after_s": SILENT_AFTER_S + 1,  # the connector notices first, and knows the reason
            "battery": state.battery_state.share,
            "charging": state.battery_state.charging,
            "errors": tuple(dict.fromkeys(errors))[:MAX_ERRORS],
            "unavailable": self._fault(state),
            "waiting": self._hindrance(state) if not (self._pause.on and self._pause.ours) else "",
        }
        return parse(RobotReport, fields | self._place() | self._progress(state))

    def _follow(self, order: Order | None, state: State, now_s: float) -> None:
        if self._doubt_since_s is not None and self.sighting.state_s > self._doubt_since_s:
            self._doubt_since_s = None
        if self._drive and (order is None or order.id != self._drive.id):
            if self._drive.unconfirmed and not self._drive.confirmed:
                self._doubt_since_s = now_s
            self._drive = None
        located = self._located()
        if order and not self._drive and located:
            self._drive = Drive(order.id, located[0].map_id, located[1])
        if order and (drive := self._drive):
            drive.follow(state, now_s)
            if located and (located[1] != drive.frame or located[1].floor != order.floor):
                drive.fail("It has changed to another map")

    def _actions_wanted(self, order: Order | None, held: bool, state: State, now_s: float) -> list[str]:
        cancel = self._must_cancel(state)
        stand = held or (order is not None and not order.may_move)
        # Until an order is cancelled, ending the pause would let the robot drive it.
        wanted = ["cancelOrder" if cancel else None, self._pause.action(stand, not cancel, now_s)]
        battery = state.battery_state
        if order and order.charge:
            wanted.append("startCharging" if not battery.charging and battery.share < FULL else None)
        elif self._drive and not (self._drive.confirmed or self._drive.failure or stand):
            wanted.append("stopCharging" if battery.charging else None)
        if now_s - self.sighting.state_s > (DRIVING_STATE_DUE_S if state.driving else STATE_DUE_S + 2):
            wanted.append("stateRequest")
        return [kind for kind in wanted if kind]

    def _must_cancel(self, state: State) -> bool:
        order_id, drive = our_order_id(state), self._drive
        stood_behind = drive is not None and drive.id == order_id and not drive.failure
        stray = order_id is not None and bool(state.node_states) and not stood_behind
        return stray or self._doubt_since_s is not None

    def _hindrance(self, state: State) -> str:
        """Why the robot can take no order or update just now."""
        if state.safety_state.field_violation:
            return "Something is in its safety field"
        if self._pause.on:
            return "It has been paused at the robot"
        drive, running = self._drive, [each.action_id for each in state.action_states if not each.ended]
        if self._must_cancel(state) or any(is_ours(action_id, "cancelOrder") for action_id in running):
            return "It is ending its last order"
        docked = state.battery_state.charging or any(is_ours(each, "startCharging") for each in running)
        return "It is leaving the charger" if drive and not drive.confirmed and docked else ""

    def _fault(self, state: State) -> str:
        at = self.sighting.position
        if fault := state.fault or self._ignored:
            return fault
        if at is None or not at.position_initialized:
            return "It does not know where it is"
        if at.map_id not in self.use.frames:
            return f"Its map “{at.map_id}” has not been placed on the plan"
        if state.node_states and our_order_id(state) is None:
            return "It has an order from another master control"
        return "It has been paused at the robot" if self._pause.by_hand and not self._drive else ""

    def _located(self) -> tuple[Position, Frame] | None:
        at = self.sighting.position
        frame = self.use.frames.get(at.map_id) if at and at.position_initialized else None
        return (at, frame) if at and frame else None

    def _place(self) -> dict[str, object]:
        if not (located := self._located()):
            return {"floor": next(iter(self.use.frames.values())).floor}
        at, frame = located
        x, y = frame.to_plan((at.x, at.y))
        heading_rad = None if at.theta is None else math.remainder(at.theta + frame.rotation_rad, math.tau)
        radius_m = None if at.deviation_range is None else abs(at.deviation_range)
        return {"x": x, "y": y, "floor": frame.floor, "heading_rad": heading_rad, "radius_m": radius_m}

    def _progress(self, state: State) -> dict[str, object]:
        drive, order_id = self._drive, our_order_id(state)
        busy = order_id is not None and (bool(state.node_states) or state.driving)
        if drive and (drive.confirmed or drive.held_back or drive.failure):
            # A refusal tells the twin that the robot stands. A fault pauses the mission, which is kinder.
            refusal = "" if (busy and order_id == drive.id) or self._fault(state) else drive.failure
            return {"order_id": drive.id, "points_reached": drive.reached, "refusal": refusal}
        if order_id is not None and busy:
            return {"order_id": order_id, "points_reached": nodes_reached(state, order_id)}
        return {}
