"""Each way in which a device can speak to the twin, with its address and an example to paste."""

from typing import NamedTuple

from twin.connections import Broker
from twin.sources import MACHINES_TOPIC, Source

EVENT = '"state": "running", "made": 1'
BODIES = {
    "machine-events": f'{{"events": [{{"machine": "Test", {EVENT}}}]}}',
    "scans": '{"scans": [{"tag": "cart7", "rssi": {"ap1": -58}}]}',
    "deliveries": '{"material": "Steel", "amount": 100}',
    "positions": '{"assets": [{"id": "cart7", "x": 12.5, "y": 3}]}',
}


class WayIn(NamedTuple):
    source: Source
    title: str
    address: str
    example: str


def ways_in(origin: str, broker: Broker | None) -> dict[str, list[WayIn]]:
    """By heading. `origin` is the twin's own address, as the browser reached it."""
    return {
        "Machines": [
            _http("machine-events", "Events over HTTP", origin),
            _socket("machine-events", "Events over the socket", origin),
            WayIn(
                Source("mqtt", "machine-events"),
                "Events over MQTT",
                f"{MACHINES_TOPIC}/MACHINE",
                f"mosquitto_pub {_login(broker)} -q 1 \\\n  -t {MACHINES_TOPIC}/Test -m '{{{EVENT}}}'",
            ),
            _http("deliveries", "Deliveries over HTTP", origin),
        ],
        "Tags and people": [
            _http("scans", "Scans over HTTP", origin),
            _socket("scans", "Scans over the socket", origin),
            _socket("positions", "Positions over the socket", origin),
        ],
    }


def _http(name: str, title: str, origin: str) -> WayIn:
    url = f"{origin}/api/v1/{name}"
    example = f"curl {url} -H 'Authorization: Bearer TOKEN' \\\n  -d '{BODIES[name]}'"
    return WayIn(Source("http", name), title, f"POST {url}", example)


def _socket(name: str, title: str, origin: str) -> WayIn:
    example = (
        'import socketio  # pip install "python-socketio[client]"\n'
        "with socketio.SimpleClient() as twin:\n"
        f'    twin.connect("{origin}", {{"Authorization": "Bearer TOKEN"}})\n'
        f'    print(twin.call("{name}", {BODIES[name]}))'
    )
    return WayIn(Source("socket", name), title, f"Socket.IO event “{name}” to {origin}", example)


def _login(broker: Broker | None) -> str:
    if not broker:
        return "-h BROKER"
    trust = " --cafile CA.pem" if broker.ca_certificate else " --tls-use-os-certs"
    user = " -u USER -P PASSWORD" if broker.user else ""
    return f"-h {broker.host} -p {broker.port}{trust if broker.tls else ''}{user}"
