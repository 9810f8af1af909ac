"""Each way in which a device can speak to the twin, with its address and an example to paste."""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from twin.devices.connections import Broker
from twin.devices.sources import MACHINES_TOPIC, POSITIONS_TOPIC, SCANS_TOPIC, Source

NO_TOKEN = "TOKEN"
EVENT = '"state": "running", "made": 1'
SCAN, POSITION = '{"tag": "cart7", "rssi": {"ap1": -58}}', '{"id": "cart7", "x": 12.5, "y": 3}'
BODIES = {
    "machine-events": f'{{"events": [{{"machine": "Test", {EVENT}}}]}}',
    "scans": f'{{"scans": [{SCAN}]}}',
    "deliveries": '{"material": "Steel", "amount": 100}',
    "positions": f'{{"assets": [{POSITION}]}}',
    "find3": '{"f": "plant", "d": "cart7", "s": {"wifi": {"02:00:00:00:00:a1": -58}}}',
    "find3-passive": '{"f": "plant", "d": "gate", "s": {"bluetooth": {"02:00:00:00:07:07": -70}}}',
    "espresense": '{"id": "cart7", "rssi": -70}',
    "chirpstack": '{"deviceInfo": {"devEui": "0200000000000707"}, '
    '"rxInfo": [{"gatewayId": "02000000000000a1", "rssi": -84, "snr": 7.5}]}',
    "things-stack": '{"end_device_ids": {"device_id": "pallet7"}, "uplink_message": '
    '{"rx_metadata": [{"gateway_ids": {"gateway_id": "roof"}, "rssi": -84, "snr": 7.5}]}}',
    "omlox": '[{"provider_id": "cart7", "position": {"type": "Point", "coordinates": [12.5, 3]}}]',
}
HOW = {
    "find3": "Give this as the server's address in the Android app, or as -server to the command-line "
    "scanner. Any family works. To survey, turn learning on, with a station's name or x,y as the location.",
    "find3-passive": "Give this as -server, with -passive. Then adopt your own tags on the Tags page.",
    "espresense": "Give each receiver this twin's broker. Its room is its name in the survey. "
    "Then adopt your own tags on the Tags page.",
    "chirpstack": "Add an HTTP integration with the encoding JSON and this as its endpoint.",
    "things-stack": "Add a custom webhook with the format JSON and this as its base URL. "
    "Enable the uplink message, with no path.",
    "omlox": "Give this as the hub's address. Coordinates are local: the plan's own metres.",
}


class WayIn(NamedTuple):
    source: Source
    title: str
    address: str
    example: str
    how: str = ""


@dataclass(frozen=True)
class Ways:
    root: str
    """The twin's own address, as the browser reached it."""
    broker: Broker | None
    token: str = NO_TOKEN

    def by_heading(self) -> dict[str, list[WayIn]]:
        chirpstack, things = "application/+/device/+/event/up", "v3/+/devices/+/up"
        return {
            "Scanners and receivers": [
                self._mqtt("espresense", "ESPresense", "espresense/devices/+/+", "cart7", "gate"),
                self._prefixed("find3", "FIND3 scanners", "", "/data"),
                self._prefixed("find3-passive", "FIND3 passive receivers", "", "/passive"),
                self._prefixed("chirpstack", "ChirpStack over HTTP", "/api/v1/chirpstack", "?event=up"),
                self._mqtt("chirpstack", "ChirpStack over MQTT", chirpstack, "1", "0200000000000707"),
                self._prefixed("things-stack", "Things Stack over HTTP", "/api/v1/things-stack"),
                self._mqtt("things-stack", "Things Stack over MQTT", things, "plant", "pallet7"),
                self._prefixed("omlox", "omlox positions", "/v2", "/providers/locations", " -X PUT"),
            ],
            "Your own programs": [
                self._http("scans", "Scans over HTTP"),
                self._socket("scans", "Scans over the socket"),
                self._mqtt("scans", "Scans over MQTT", SCANS_TOPIC),
                self._http("positions", "Positions over HTTP"),
                self._socket("positions", "Positions over the socket"),
                self._mqtt("positions", "Positions over MQTT", POSITIONS_TOPIC),
            ],
            "Machines": [
                self._http("machine-events", "Events over HTTP"),
                self._socket("machine-events", "Events over the socket"),
                WayIn(
                    Source("mqtt", "machine-events"),
                    "Events over MQTT",
                    f"{MACHINES_TOPIC}/MACHINE",
                    f"mosquitto_pub {self._login()} -q 1 \\\n  -t {MACHINES_TOPIC}/Test -m '{{{EVENT}}}'",
                ),
                self._http("deliveries", "Deliveries over HTTP"),
            ],
        }

    def _http(self, name: str, title: str) -> WayIn:
        url = f"{self.root}/api/v1/{name}"
        example = f"curl {url} -H 'Authorization: Bearer {self.token}' \\\n  -d '{BODIES[name]}'"
        return WayIn(Source("http", name), title, url, example)

    def _prefixed(self, name: str, title: str, path: str, appended: str = "", method: str = "") -> WayIn:
        """The address is the one that the device asks for. It adds the rest itself."""
        url = f"{self.root}/t/{self.token}{path}"
        example = f"curl{method} '{url}{appended}' \\\n  -d '{BODIES[name]}'"
        return WayIn(Source("http", name), title, url, example, HOW[name])

    def _socket(self, name: str, title: str) -> WayIn:
        prefix = urlsplit(self.root).path  # the client takes no notice of one in the address
        path = f', socketio_path="{prefix}/socket.io"' if prefix else ""
        example = (
            'import socketio  # pip install "python-socketio[client]"\n'
            "with socketio.SimpleClient() as twin:\n"
            f'    twin.connect("{self.root}", {{"Authorization": "Bearer {self.token}"}}{path})\n'
            f'    print(twin.call("{name}", {BODIES[name]}))'
        )
        return WayIn(Source("socket", name), title, self.root, example, f"The Socket.IO event “{name}”.")

    def _mqtt(self, name: str, title: str, topic_filter: str, *wildcards: str) -> WayIn:
        topic = topic_filter.replace("+", "{}").format(*wildcards)
        example = f"mosquitto_pub {self._login()} \\\n  -t {topic} -m '{BODIES[name]}'"
        how = HOW[name] if name == "espresense" else "Connect the twin to the broker that carries this topic."
        return WayIn(Source("mqtt", name), title, topic_filter, example, how)

    def _login(self) -> str:
        if not (broker := self.broker):
            return "-h BROKER"
        trust = " --cafile CA.pem" if broker.ca_certificate else " --tls-use-os-certs"
        user = " -u USER -P PASSWORD" if broker.user else ""
        return f"-h {broker.host} -p {broker.port}{trust if broker.tls else ''}{user}"
