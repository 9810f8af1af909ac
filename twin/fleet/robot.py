"""All that the dispatcher knows of one robot: what it last said, where it is bound, and its order."""

import math
from dataclasses import dataclass, field, replace

from twin.fleet.logbook import Logbook
from twin.fleet.missions import URGENCY, Mission
from twin.fleet.orders import Order
from twin.fleet.right_of_way import Traveller, Way
from twin.fleet.routes import Point
from twin.fleet.state import Activity, RobotStatus
from twin.messages import RobotReport
from twin.plan.places import Station, StationKind

IN_FLIGHT_S = 2.0
"""An order that was taken back before it was acknowledged may still reach the robot for this long."""
STALLED_AFTER_S, HEADWAY_M = 20.0, 0.2
HELD = "All robots are held"


@dataclass
class Robot:
    report: RobotReport
    heard_s: float
    logbook: Logbook
    offline: str = ""
    """Why, if it is."""
    position: Point | None = None
    """The last that it knew. A robot that has lost its bearings still stands somewhere."""

    mission: Mission | None = None
    stays_until_s: float | None = None
    """Set while it is at one of its mission's stops."""
    station: Station | None = None
    """Where it parks or charges."""
    parked: bool = False
    dead_chargers: dict[int, float] = field(default_factory=dict)
    """Those that gave it no charge, and when."""
    must_charge: bool = False
    battery_trouble: str = ""
    paused: bool = False
    """A fault or restart took its order or mission. It does not park, charge or make way by itself."""
    pausing: str = ""
    """Why it was stopped, until its missions are stored as paused."""
    interrupted: int | None = None
    """The mission that a fault broke off. It takes no other until a person has resumed or cancelled that."""
    distrusted_until_s: float = -math.inf
    """After it has failed an order, other robots go first."""

    order: Order | None = None
    way: Way | None = None
    """The floor that it holds. That outlasts an order that was taken back, until the robot stands."""
    ordered_s: float = -math.inf
    """When its order was last given, or taken back."""
    acknowledged: bool = False
    hindrance: str = ""
    """Who it waits for."""
    stalled: bool = False
    _headway: tuple[Point, float] | None = None

    @property
    def id(self) -> str:
        return self.report.id

    @property
    def fault(self) -> str:
        """Why it cannot drive at all."""
        if self.offline:
            return self.offline
        if self.report.unavailable:
            return f"{self.id} is unavailable: {self.report.unavailable}"
        if self.report.position:
            return ""
        return f"{self.id} does not know where it is" + (f": {why}" if (why := self.report.waiting) else "")

    @property
    def excuse(self) -> str:
        """Why it takes no further mission."""
        if self.interrupted and not self.fault:
            return f"{self.id} waits until mission #{self.interrupted} is resumed or cancelled"
        if self.paused and self.must_charge and not self.fault:
            return f"{self.id} must charge first, and waits for Resume on the Fleet page"
        return self.fault or self.battery_trouble

    @property
    def awaits_a_person(self) -> bool:
        return self.interrupted is not None or self.paused

    @property
    def goal(self) -> Point | None:
        if self.mission:
            return self.mission.stops_left[0].position if self.stays_until_s is None else None
        return self.station.position if self.station and not self.parked else None

    @property
    def points_reached(self) -> int:
        on_its_way = self.way and self.report.order_id == self.way.id
        return min(self.report.points_reached, self.way.released) if self.way and on_its_way else 0

    @property
    def stopping(self) -> bool:
        return self.way is not None and self.order is None

    def hear(self, report: RobotReport, now_s: float) -> None:
        self.report, self.heard_s, self.position = report, now_s, report.position or self.position

    def shift_times(self, jump_s: float) -> None:
        self.ordered_s += jump_s
        self.distrusted_until_s += jump_s
        if self.stays_until_s is not None:
            self.stays_until_s += jump_s

    def watch_headway(self, held: bool, now_s: float) -> None:
        could_drive = self.order and self.way and not (held or self.hindrance or self.report.waiting)
        if not (could_drive and self.position):
            self._headway = None
        elif self._headway is None or math.dist(self._headway[0], self.position) > HEADWAY_M:
            self._headway = self.position, now_s
        self.stalled = self._headway is not None and now_s - self._headway[1] > STALLED_AFTER_S

    def has_stopped(self) -> bool:
        """Whether the reports since its order was taken back show that it stands."""
        if self.way and self.report.order_id == self.way.id:
            return self.points_reached == self.way.released or bool(self.report.refusal)
        return self.heard_s >= self.ordered_s + (0 if self.acknowledged else IN_FLIGHT_S)

    def traveller(self, position: Point, attended: bool) -> Traveller:
        busy = self.stays_until_s is not None or (self.parked and self.must_charge and self.report.charging)
        awake = self.mission is not None or (attended and not self.awaits_a_person)
        return Traveller(
            id=self.id,
            position=position,
            goal=self.goal,
            priority=URGENCY[self.mission.priority] if self.mission else int(self.must_charge) - 1,
            movable=awake and not (self.fault or self.stopping or busy),
            way_id=self.way.id if self.way else None,
            points_reached=self.points_reached,
        )

    def give(self, way: Way, speeds_m_s: tuple[float, ...], now_s: float) -> None:
        if self.way is None or self.order is None:
            self.order = Order(way.id, self.report.floor, way.points, way.released, speeds_m_s)
            self.ordered_s, self.acknowledged = now_s, False
            if self.parked:  # it makes way for another
                self.station, self.parked = None, False
        else:
            self.order = replace(self.order, points=way.points, released=way.released, speeds_m_s=speeds_m_s)
        self.way = way

    def allow(self, may_move: bool) -> None:
        if self.order and self.order.may_move != may_move:
            self.order = replace(self.order, may_move=may_move)

    def withdraw(self, now_s: float) -> None:
        if self.order:
            self.order, self.ordered_s = None, now_s

    def park(self) -> None:
        """It has arrived at its station."""
        self.parked, self.way = True, None
        charger = self.station is not None and self.station.kind == StationKind.CHARGER
        self.order = replace(self.order, charge=True) if self.order and charger else None

    def leave_station(self) -> None:
        if self.parked:
            self.order = None
        self.station, self.parked = None, False

    def doing(self, held: bool) -> tuple[Activity, str]:
        """And why, in words."""
        if fault := self.fault:
            return Activity.OFFLINE if self.offline else Activity.UNAVAILABLE, fault
        if self.mission and self.stays_until_s is not None:
            return Activity.AT_A_STOP, f"At {self.mission.stops_left[0].name}"
        if self.way or self.goal:
            if waiting := HELD if held else self._why_it_stands():
                return Activity.WAITING, waiting
            return (Activity.DRIVING, "") if self.mission else (Activity.MOVING_ASIDE, self._errand())
        if self.station:
            rests = f"At {self.station.name}"
        else:
            rests = self.excuse or ("Stays here until Resume is pressed" if self.paused else "")
        return Activity.CHARGING if self.report.charging else Activity.IDLE, self.report.waiting or rests

    def status(self, held: bool, now_s: float) -> RobotStatus:
        activity, reason = self.doing(held)
        return RobotStatus(
            report=self.report,
            activity=activity,
            reason=reason,
            mission_id=self.mission.id if self.mission else None,
            timeline=self.logbook.timeline,
            seconds=dict(self.logbook.seconds),
            distance_m=self.logbook.distance_m,
            missions_done=self.logbook.missions_done,
            excuse=self.excuse,
            awaits_a_person=self.awaits_a_person,
            distrusted=now_s < self.distrusted_until_s,
        )

    def _why_it_stands(self) -> str:
        if self.stopping:
            return "Stopping"
        return self.report.waiting or self.hindrance or ("It may drive, but does not" if self.stalled else "")

    def _errand(self) -> str:
        return f"On its way to {self.station.name}" if self.station else "Making way for another robot"
