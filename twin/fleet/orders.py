"""What a robot is told. Every kind of robot gets an `Order`, and answers with a `RobotReport`."""

from dataclasses import dataclass

from twin.fleet.routes import Point
from twin.levels import LevelName
from twin.messages import RobotReport


@dataclass(frozen=True)
class Order:
    """One drive. A robot whose order is gone, or has another id, must stop and forget the old one."""

    id: int
    floor: LevelName
    points: tuple[Point, ...]
    """The first is where the robot stood."""
    released: int
    """The robot may drive to the first so many points. Those never change; the rest still may."""
    speeds_m_s: tuple[float, ...]
    """The limit on the way to each point."""
    may_move: bool = True
    """False pauses the robot, which keeps the order."""
    charge: bool = False
    """Set once the robot has arrived on a charger. It charges for as long as this order stands."""

    def reached_by(self, robot: RobotReport) -> int:
        """How many of the points the robot has passed."""
        return min(robot.points_reached, self.released) if robot.order_id == self.id else 0

    def way_ahead(self, robot: RobotReport) -> tuple[Point, ...]:
        """From the robot to the last point."""
        ahead = self.points[min(self.reached_by(robot), len(self.points) - 1) :]
        return (robot.position or ahead[0], *ahead)
