"""What one robot has said of itself, whether or not it is in use."""

import math
from dataclasses import dataclass, field

from app.connectors.vda5050.incoming import Connection, Factsheet, Incoming, Position, State, Visualization
from twin.devices.connections import FoundRobot

STATE_DUE_S = 30.0
"""The standard's longest gap between two states."""
SILENT_AFTER_S = 45.0
"""Leaves time to ask again for a state that was lost."""
GONE = {"OFFLINE": "has signed off", "CONNECTIONBROKEN": "has lost its connection"}


@dataclass
class Sighting:
    version: str = ""
    factsheet: Factsheet = field(default_factory=Factsheet)
    state: State | None = None
    """Only while it can be trusted to be the present one."""
    state_s: float = -math.inf
    position: Position | None = None
    """From the state or the visualization, whichever came last."""
    online: bool = False
    may_answer: bool = False
    """A robot that has merely gone silent is still worth asking for its state."""
    losses: int = 0
    last_loss: str = ""
    """How it went, as in "has signed off"."""
    heard_s: float = -math.inf
    messages: int = 0

    def hear(self, message: Incoming, retained: bool, now_s: float) -> None:
        """A retained state may be days old. It shows that the robot exists, and no more."""
        self.heard_s = now_s
        if not isinstance(message, Visualization):
            self.version = self.version or message.version or ""
        match message:
            case State() if not retained:
                self.state, self.state_s, self.position = message, now_s, message.agv_position
                self.version, self.online, self.may_answer = message.version, True, True
                self.messages += 1
            case Visualization(agv_position=Position()) if not retained:
                self.position = message.agv_position
                self.messages += 1
            case Connection(connection_state="ONLINE"):
                self.online = self.may_answer = True
                self.version = self.state.version if self.state else message.version
            case Connection() if not (retained and self.state):
                self.lose(GONE[message.connection_state])
            case Factsheet():
                self.factsheet = message

    def age(self, now_s: float) -> None:
        if self.state and now_s - self.state_s > SILENT_AFTER_S:
            self.lose(f"has sent no state for {SILENT_AFTER_S:.0f} s")
            self.may_answer = True

    def lose(self, how: str) -> None:
        self.state, self.online, self.may_answer = None, False, False
        self.losses, self.last_loss = self.losses + 1, how

    def as_found(self) -> FoundRobot:
        at = self.position
        return FoundRobot(
            online=self.online,
            version=self.version,
            series=self.factsheet.type_specification.series_name,
            map_id=at.map_id if at else None,
            position=(at.x, at.y) if at and at.position_initialized else None,
            battery=self.state.battery_state.share if self.state else None,
        )
