"""Reads an agent's XML. Elements are matched by their bare names, so every version's namespace will do."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple
from xml.parsers import expat

from twin.devices.agents import MAX_DEVICES

MAX_DEPTH = 16
LONGEST_TEXT = 500
KINDS = {"Availability", "EmergencyStop", "Execution", "FunctionalMode", "WaitState"}
KINDS |= {"PartCount", "Wattage", "Temperature"}
CONDITIONS = {"Normal", "Warning", "Fault", "Unavailable"}


class Observation(NamedTuple):
    sequence: int
    time_s: float | None
    kind: str
    """The element's name."""
    item: str
    component: str
    """Its type, such as Path."""
    text: str
    attributes: Mapping[str, str]


class Streams(NamedTuple):
    instance: str
    next_sequence: int
    last_sequence: int
    buffer_size: int
    created_s: float | None
    devices: dict[str, list[Observation]]
    """By name, each in the order in which the agent learnt of them."""


class NotMTConnect(Exception):
    pass


class AgentError(Exception):
    def __init__(self, code: str, text: str) -> None:
        super().__init__(f"The agent says {code[:50]}: {text[:200]}")
        self.code = code


def read_streams(document: bytes) -> Streams:
    reader = _Reader()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.enter, reader.leave
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = reader.add_text, _refuse_doctype
    try:
        parser.Parse(document.lstrip(), True)
        header = reader.header
        following = int(header["nextSequence"])
        return Streams(
            header["instanceId"],
            following,
            int(header.get("lastSequence", following - 1)),
            int(header.get("bufferSize", 100)),
            _epoch_s(header.get("creationTime", "")),
            {name: sorted(each, key=lambda seen: seen.sequence) for name, each in reader.devices.items()},
        )
    except expat.ExpatError as error:
        raise NotMTConnect(f"Its reply is not valid XML ({error}).") from None
    except (ValueError, LookupError):
        raise NotMTConnect("Its reply lacks MTConnect's header or sequence numbers.") from None


class _Reader:
    def __init__(self) -> None:
        self.header: dict[str, str] = {}
        self.devices: dict[str, list[Observation]] = {}
        self._open: list[tuple[str, dict[str, str]]] = []
        self._text = ""

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        is_foreign = not self._open and name not in ("MTConnectStreams", "MTConnectError")
        if is_foreign or len(self._open) >= MAX_DEPTH:
            raise NotMTConnect("Its reply is not an MTConnect stream.")
        self._open.append((name, attributes))
        self._text = ""
        if name == "Header":
            self.header = attributes

    def add_text(self, text: str) -> None:
        self._text = (self._text + text).lstrip()[:LONGEST_TEXT]

    def leave(self, _: str) -> None:
        name, attributes = self._open.pop()
        path = [each for each, _ in self._open]
        if path[:1] == ["MTConnectError"]:
            if path[-1] == "Errors" or name == "Error":
                # From 2.6 on, each error has an element of its own.
                code = "OUT_OF_RANGE" if name == "OutOfRange" else attributes.get("errorCode", name)
                raise AgentError(code, self._text.strip())
        elif len(path) == 5 and path[2] == "DeviceStream":
            self._observe(name, attributes, CONDITIONS if path[4] == "Condition" else KINDS)

    def _observe(self, name: str, attributes: dict[str, str], wanted: set[str]) -> None:
        stream, component = self._open[2][1], self._open[3][1].get("component", "")
        device = (stream.get("name") or stream.get("uuid", "")).strip()[:128].strip()
        # From 1.7 on, the agent lists itself as a device.
        if name not in wanted or not device or device == "Agent" or component in ("Agent", "Adapter"):
            return
        if device not in self.devices and len(self.devices) >= MAX_DEVICES:
            raise NotMTConnect(f"It has over {MAX_DEVICES} devices.")
        sequence, time_s = int(attributes["sequence"]), _epoch_s(attributes.get("timestamp", ""))
        item = attributes.get("dataItemId", name)
        observation = Observation(sequence, time_s, name, item, component, self._text.strip(), attributes)
        self.devices.setdefault(device, []).append(observation)


def _refuse_doctype(*_: object) -> None:
    raise NotMTConnect("Its reply has a DOCTYPE, as a web page does.")


def _epoch_s(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
