"""What a device's data items say now, in the twin's words. It knows nothing of time."""

from typing import NamedTuple

from app.connectors.mtconnect.streams import CONDITIONS, Observation
from twin.production.events import LARGEST_AMOUNT, MOST_SENSORS, State

MAX_ITEMS = 1000
UNAVAILABLE = "UNAVAILABLE"
COUNTERS = {"": "made_counter", "ALL": "made_counter", "GOOD": "good_counter", "BAD": "scrap_counter"}
MODES: dict[str, State] = {"SETUP": "setup", "TEARDOWN": "setup"}
WAITS: dict[str, State] = {
    "MATERIAL_LOAD": "starved",
    "PART_LOAD": "starved",
    "MATERIAL_UNLOAD": "blocked",
    "PART_UNLOAD": "blocked",
}


class Status(NamedTuple):
    state: State
    reason: str | None
    counters: dict[str, float]
    power_kw: float | None
    sensors: dict[str, float]


class Device:
    def __init__(self) -> None:
        self._latest: dict[str, Observation] = {}
        self._faults: dict[tuple[str, str], str] = {}
        self._chosen: dict[str, str] = {}

    def clear(self) -> None:
        self._latest, self._faults = {}, {}

    def hear(self, seen: Observation) -> None:
        if seen.kind in CONDITIONS:
            self._hear_condition(seen)
        elif seen.item in self._latest or len(self._latest) < MAX_ITEMS:
            self._latest[seen.item] = seen

    def status(self) -> Status:
        counters = {}
        for field in dict.fromkeys(COUNTERS.values()):
            items = [each for each in self._of("PartCount") if COUNTERS.get(_subtype(each)) == field]
            if (count := self._one_of(field, items)) is not None and count >= 0:
                counters[field] = count
        watts = self._one_of("power", self._measured("Wattage"))
        sensors = {
            each.attributes.get("name", "").strip()[:128] or each.item.strip()[:128] or "temperature": value
            for each in self._measured("Temperature")[:MOST_SENSORS]
            if (value := _number(each)) is not None
        }
        return Status(*self._state(), counters, None if watts is None else max(watts, 0) / 1000, sensors)

    def _hear_condition(self, seen: Observation) -> None:
        """An item may have several faults at once. A Normal clears the one that it names, or else all."""
        code = seen.attributes.get("conditionId") or seen.attributes.get("nativeCode", "")
        if seen.kind == "Fault":
            words = seen.text or f"{seen.attributes.get('type', '')} fault {code}".strip()
            if len(self._faults) < MAX_ITEMS:
                self._faults[seen.item, code] = words[:500]
        elif seen.kind == "Unavailable" or (seen.kind == "Normal" and not code):
            self._faults = {key: words for key, words in self._faults.items() if key[0] != seen.item}
        else:
            self._faults.pop((seen.item, code), None)

    def _state(self) -> tuple[State, str | None]:
        if any(each.component == "Device" and each.text == UNAVAILABLE for each in self._of("Availability")):
            return "unknown", None
        if "MAINTENANCE" in (modes := self._texts("FunctionalMode")):
            return "maintenance", None
        if self._faults:  # the first is most often the cause of the others, and of an emergency stop
            return "down", next(iter(self._faults.values()))
        if "TRIGGERED" in self._texts("EmergencyStop"):
            return "down", "Emergency stop"
        if setups := [MODES[mode] for mode in modes if mode in MODES]:
            return setups[0], None
        # A conveyor or a bar feeder may have an Execution too.
        executions = self._texts("Execution", ("Path", "Controller")) or self._texts("Execution")
        known = [each for each in executions if each and each != UNAVAILABLE]
        if not known:
            return "unknown", None
        if "ACTIVE" in known:
            return "running", None
        if "WAIT" in known and (waits := [each for each in self._texts("WaitState") if each in WAITS]):
            return WAITS[waits[0]], _words(waits[0])
        return "idle", _words(next((each for each in known if each != "READY"), "READY"))

    def _one_of(self, purpose: str, items: list[Observation]) -> float | None:
        """Paths count the same parts, and a meter includes its motors, so a sum would count twice."""
        if not any(each.item == self._chosen.get(purpose) for each in items):
            if not (readable := [each for each in items if _number(each) is not None]):
                return None
            first = min(readable, key=lambda each: (each.component not in ("Device", "Electric"), each.item))
            self._chosen[purpose] = first.item
        return _number(self._latest[self._chosen[purpose]])

    def _of(self, kind: str) -> list[Observation]:
        return [each for each in self._latest.values() if each.kind == kind]

    def _measured(self, kind: str) -> list[Observation]:
        return [each for each in self._of(kind) if _subtype(each) not in ("TARGET", "COMMANDED")]

    def _texts(self, kind: str, components: tuple[str, ...] = ()) -> list[str]:
        return [
            each.text.upper() for each in self._of(kind) if not components or each.component in components
        ]


def _subtype(seen: Observation) -> str:
    return seen.attributes.get("subType", "")


def _number(seen: Observation) -> float | None:
    try:
        number = float(seen.text)
    except ValueError:
        return None
    return number if abs(number) <= LARGEST_AMOUNT else None


def _words(value: str) -> str:
    return value.replace("_", " ").capitalize()[:100]
