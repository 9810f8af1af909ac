"""What robots publish. Only the fields that the twin uses are read, so makers may add or omit others."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from twin.devices.connections import MapId
from twin.messages import Metres

MAX_WORDS = 300
MAX_LISTED = 200
"""Of longer lists, only the latest actions and errors count, so that one robot cannot slow the rest."""
COMMANDABLE_MODES = ("AUTOMATIC", "SEMIAUTOMATIC")
MODE_WORDS = {
    "MANUAL": "It is driven by hand",
    "SERVICE": "It is being serviced",
    "TEACHIN": "It is being taught",
}


def _version_two(version: str) -> str:
    if not re.fullmatch(r"[vV]?2(\.\d{1,4}){0,2}", version):
        raise ValueError("only VDA 5050 2.0 and 2.1 are spoken here")
    return version


Number = Annotated[float, Field(allow_inf_nan=False)]
Text = Annotated[str, AfterValidator(lambda text: text[:MAX_WORDS])]
Version = Annotated[str, AfterValidator(_version_two)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, coerce_numbers_to_str=True)


class Position(Part):
    x: Metres
    y: Metres
    theta: Number | None = None
    map_id: MapId
    position_initialized: bool = True
    deviation_range: Metres | None = None


class Battery(Part):
    battery_charge: Number
    charging: bool = False

    @property
    def share(self) -> float:
        return min(max(self.battery_charge / 100, 0.0), 1.0)


class Safety(Part):
    e_stop: str
    field_violation: bool


class Reference(Part):
    reference_key: str
    reference_value: Any = None


class Error(Part):
    error_type: Text
    error_level: str = "WARNING"
    error_description: Text | None = None
    error_hint: Text | None = None
    error_references: tuple[Reference, ...] | None = None

    def reference(self, key: str) -> str | None:
        matches = (each for each in self.error_references or () if each.reference_key == key)
        return next((str(each.reference_value) for each in matches), None)

    @property
    def words(self) -> str:
        """Without a description, "laserScannerDirty" becomes "Laser scanner dirty"."""
        spelt_out = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.error_type).lower()
        words = self.error_description or spelt_out or "An error without a name"
        hint = f" ({self.error_hint})" if self.error_hint else ""
        return (words[0].upper() + words[1:] + hint)[:MAX_WORDS]


class ActionState(Part):
    action_id: str
    action_status: str

    @property
    def ended(self) -> bool:
        return self.action_status in ("FINISHED", "FAILED")


class NodeState(Part):
    """Only counted."""


def _latest_and_fatal(errors: tuple[Error, ...]) -> tuple[Error, ...]:
    earlier_fatal = [error for error in errors[:-MAX_LISTED] if error.error_level == "FATAL"]
    return (*earlier_fatal[:1], *errors[-MAX_LISTED:])


class State(Part):
    version: Version
    order_id: str
    order_update_id: int
    last_node_id: str
    last_node_sequence_id: Annotated[int, Field(ge=0, lt=2**32)]
    node_states: tuple[NodeState, ...]
    driving: bool
    paused: bool | None = None
    operating_mode: Text
    agv_position: Position | None = None
    battery_state: Battery
    safety_state: Safety
    action_states: Annotated[tuple[ActionState, ...], AfterValidator(lambda each: each[-MAX_LISTED:])] = ()
    errors: Annotated[tuple[Error, ...], AfterValidator(_latest_and_fatal)] = ()

    @property
    def commandable(self) -> bool:
        return self.operating_mode in COMMANDABLE_MODES

    @property
    def fault(self) -> str:
        """Why it can drive no order until a person helps."""
        safety = self.safety_state
        # Many robots report somebody in their safety field as an emergency stop that clears by itself.
        if safety.e_stop != "NONE" and not (safety.e_stop == "AUTOACK" and safety.field_violation):
            return "Its emergency stop is on"
        if not self.commandable:
            return MODE_WORDS.get(self.operating_mode, "It is not in automatic mode")
        return next((error.words for error in self.errors if error.error_level == "FATAL"), "")


class Visualization(Part):
    agv_position: Position | None = None


class Connection(Part):
    version: Version
    connection_state: Annotated[str, Field(pattern="^(ONLINE|OFFLINE|CONNECTIONBROKEN)$")]


class TypeSpecification(Part):
    series_name: Text = ""


class ArrayLimits(Part):
    """0 is no limit."""

    nodes: int = Field(default=0, ge=0, alias="order.nodes")
    edges: int = Field(default=0, ge=0, alias="order.edges")


class Timing(Part):
    min_order_interval: Number = 0.0


class Limits(Part):
    max_array_lens: ArrayLimits = ArrayLimits()
    timing: Timing = Timing()


class Factsheet(Part):
    version: Version | None = None
    type_specification: TypeSpecification = TypeSpecification()
    protocol_limits: Limits = Limits()


Incoming = State | Visualization | Connection | Factsheet
TOPICS: dict[str, type[Incoming]] = {
    "connection": Connection,
    "factsheet": Factsheet,
    "state": State,
    "visualization": Visualization,
}
