"""What a robot without navigation of its own tells the twin about ten times a second, and what it is told."""

from typing import Annotated

from pydantic import Field

from twin.messages import Message, Metres, Name, Share, Time

FEWEST_BEAMS, MOST_BEAMS = 16, 3_600
COMMAND_VALID_S = 0.3
STILL_M_S, STILL_RAD_S = 0.02, 0.05

Rate = Annotated[float, Field(allow_inf_nan=False, ge=-20, le=20)]
Ranges = Annotated[
    list[Annotated[float, Field(ge=0)] | None], Field(min_length=FEWEST_BEAMS, max_length=MOST_BEAMS)
]


class RobotSenses(Message):
    id: Name
    """Also the tag of its radio scans."""
    time: Time | None = None
    """By the same clock as its scans. Without it, the moment of arrival."""
    odometry: tuple[Metres, Metres, Metres]
    """x, y and heading in radians, by its wheels, from wherever they started."""
    speed_m_s: Rate
    turn_rad_s: Rate
    ranges_m: Ranges | None = None
    """Evenly spaced all round, anticlockwise from straight ahead. No echo is null, 0 or infinity."""
    battery: Share | None = None
    charging: bool = False

    @property
    def stands(self) -> bool:
        return abs(self.speed_m_s) < STILL_M_S and abs(self.turn_rad_s) < STILL_RAD_S


class Command(Message):
    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    charge: bool = False
    valid_s: float = COMMAND_VALID_S
    """Unless another command comes within this time, the robot must brake."""
