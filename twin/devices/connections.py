"""How the twin reaches real devices: the MQTT broker, and the robots that were found on it.

Pages and routes change the settings here. A connector follows them, and says here what it finds.
"""

import hashlib
import math
import secrets
import ssl
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import Field, StringConstraints

from twin.access.acting import Role, did, require
from twin.errors import InputError, NotFound
from twin.fleet.routes import Point
from twin.fleet.state import Fleet
from twin.messages import Floor, Message, Metres, Name, parse
from twin.store.database import Database

MAX_FOUND = 500
MAX_MAPS = 50
PORTS = {"mqtt": 1883, "mqtts": 8883}

MapId = Annotated[str, StringConstraints(max_length=200)]
Credential = Annotated[str, StringConstraints(max_length=4096)]


class BrokerRequest(Message):
    """What is left out stays as it is."""

    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4096)] = Field(repr=False)
    user: Credential | None = None
    password: Credential | None = Field(default=None, repr=False)
    ca_certificate: Annotated[str, StringConstraints(strip_whitespace=True, max_length=10**5)] | None = None
    interface: Annotated[str, StringConstraints(pattern=r"^[\w.:-]+(/[\w.:-]+)*$", max_length=200)] | None = (
        None
    )


class Broker(Message):
    host: str
    port: int
    tls: bool
    user: str = ""
    password: str = Field(default="", repr=False)
    ca_certificate: str = ""
    """In PEM. Without it, the system's authorities are trusted."""
    interface: str = "uagv"
    """How VDA 5050 topics begin."""

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


class BrokerState(StrEnum):
    NONE = "no broker"
    CONNECTING = "connecting"
    CONNECTED = "connected"
    UNREACHABLE = "not reachable"
    WRONG_PASSWORD = "wrong password"
    NOT_TRUSTED = "certificate not trusted"
    REFUSED = "refused"
    LOST = "lost"


class Frame(Message):
    """Where a robot's map lies on the plan: its origin, and how far it is turned anticlockwise."""

    floor: Floor = 0
    x: Metres = 0.0
    y: Metres = 0.0
    rotation_rad: Annotated[float, Field(ge=-math.tau, le=math.tau)] = 0.0

    def to_plan(self, point: Point) -> Point:
        x, y = _turned(point, self.rotation_rad)
        return self.x + x, self.y + y

    def to_robot(self, point: Point) -> Point:
        return _turned((point[0] - self.x, point[1] - self.y), -self.rotation_rad)


class RobotUse(Message):
    """The operator's word that the twin may command a robot."""

    name: Name
    frames: dict[MapId, Frame] = Field(min_length=1, max_length=MAX_MAPS)


@dataclass(frozen=True)
class FoundRobot:
    online: bool = False
    version: str = ""
    series: str = ""
    map_id: str | None = None
    position: Point | None = None
    """On its own map."""
    battery: float | None = None


class Refusal(NamedTuple):
    time_s: float
    topic: str
    reason: str


@dataclass(frozen=True)
class ConnectionStatus:
    """Robots go by their address, "maker/serial"."""

    broker: Broker | None
    in_use: Mapping[str, RobotUse]
    state: BrokerState
    advice: str = ""
    found: Mapping[str, FoundRobot] = field(default_factory=dict)
    refusal: Refusal | None = None
    """The last message that could not be used."""
    revision: int = 0
    """Rises with every change, except when a robot merely moves or drains its battery."""


class Connections:
    """Every method may be called from any thread. `status` is replaced whole, so reading needs no lock."""

    def __init__(self, database: Database) -> None:
        self._database, self._changing = database, threading.Lock()
        self.share_group = ""
        """Of the subscription to scans, once a locator worker has asked to share it."""
        stored = database.setting("broker")
        self.status = self._fresh_status(Broker(**stored) if stored else None, revision=0)

    # The operator's side

    def set_broker(self, request: BrokerRequest | str | None) -> None:
        """Takes a plain address too, such as mqtts://user:password@host. None disconnects."""
        require(Role.ADMIN)
        if isinstance(request, str):
            request = parse(BrokerRequest, {"url": request})
        with self._changing:
            broker = broker_of(request, self.status.broker) if request else None
            if broker != self.status.broker:
                self._database.set_setting("broker", broker.model_dump() if broker else {})
                self.status = self._fresh_status(broker, self.status.revision + 1)
                did(f"set the broker to {broker.url}" if broker else "disconnected from the broker")

    def use_robot(self, address: str, use: RobotUse, fleet: Fleet) -> None:
        with self._changing:
            in_use = self.status.in_use
            before = in_use.get(address)
            if not before and address not in self.status.found:
                raise NotFound(f"No robot {address} has been found on the broker.")
            namesake = fleet.robots.get(use.name)
            if (namesake and namesake.report.link != "vda5050") or any(
                other.name == use.name for at, other in in_use.items() if at != address
            ):
                raise InputError(f"Another robot is called {use.name}. Choose another name.")
            if before and before != use and before.name in fleet.orders:
                raise InputError(f"{before.name} has an order. Change it once that has ended.")
            self._store_in_use({**in_use, address: use})
        did(f"put the robot {address} to use as {use.name}")

    def release_robot(self, address: str) -> None:
        with self._changing:
            if address not in self.status.in_use:
                raise NotFound(f"No robot {address} is in use.")
            self._store_in_use({at: use for at, use in self.status.in_use.items() if at != address})
        did(f"took the robot {address} out of use")

    # The connector's side

    def lasting_id(self) -> str:
        """By which a broker knows this site again after a restart. 23 characters suit every broker."""
        with self._changing:
            if not self._database.setting("mqtt_client_id"):
                self._database.set_setting("mqtt_client_id", f"floortwin{secrets.token_hex(7)}")
            return str(self._database.setting("mqtt_client_id"))

    def share_scans(self) -> str:
        """The group is this site's own, so that two twins on one broker each still hear every scan."""
        self.share_group = self.share_group or hashlib.sha256(self.lasting_id().encode()).hexdigest()[:16]
        return self.share_group

    def tell(
        self,
        broker: Broker,
        state: BrokerState,
        advice: str,
        found: Mapping[str, FoundRobot],
        refusal: Refusal | None,
    ) -> None:
        """News of a broker that has been replaced meanwhile is dropped."""
        with self._changing:
            before = self.status
            if broker == before.broker:
                now = replace(before, state=state, advice=advice, found=found, refusal=refusal)
                self.status = replace(now, revision=before.revision + (_outline(now) != _outline(before)))

    def _fresh_status(self, broker: Broker | None, revision: int) -> ConnectionStatus:
        stored = (self._database.setting("robots_in_use") or {}).get(_fleet_key(broker), {})
        in_use = {address: RobotUse(**use) for address, use in stored.items()}
        state = BrokerState.CONNECTING if broker else BrokerState.NONE
        return ConnectionStatus(broker, in_use, state, revision=revision)

    def _store_in_use(self, in_use: Mapping[str, RobotUse]) -> None:
        stored = self._database.setting("robots_in_use") or {}
        stored[_fleet_key(self.status.broker)] = {at: use.model_dump() for at, use in in_use.items()}
        self._database.set_setting("robots_in_use", stored)
        self.status = replace(self.status, in_use=in_use, revision=self.status.revision + 1)


def _fleet_key(broker: Broker | None) -> str:
    """Leave to command a robot on a test broker is no leave to command its namesake on another."""
    return f"{broker.host}:{broker.port}/{broker.interface}" if broker else ""


def _outline(status: ConnectionStatus) -> object:
    robots = [(at, robot.online, robot.map_id, robot.series) for at, robot in status.found.items()]
    return status.state, status.advice, status.refusal and status.refusal[1:], robots


def broker_of(request: BrokerRequest, before: Broker | None) -> Broker:
    # The address may hold a password, so the refusal does not quote it.
    unreadable = InputError("The broker's address must look like mqtt://host:1883 or mqtts://host:8883.")
    try:
        url = urlsplit(request.url)
        host, port = url.hostname or "", url.port or PORTS[url.scheme]
        host.encode("idna")
    except (ValueError, KeyError):
        raise unreadable from None
    if url.scheme not in PORTS or not host or " " in host or url.path.strip("/") or url.query or url.fragment:
        raise unreadable
    broker = Broker(host=host, port=port, tls=url.scheme == "mqtts")
    kept = before if before and before.url == broker.url else broker
    user = unquote(url.username) if url.username else kept.user if request.user is None else request.user
    password = unquote(url.password) if url.password else request.password
    if password and not user:
        raise InputError("A password needs a user name.")
    if password is None:
        password = kept.password if user == kept.user else ""
    if request.ca_certificate:
        _check_certificate(request.ca_certificate, broker.tls)
    certificate = kept.ca_certificate if request.ca_certificate is None else request.ca_certificate
    interface = request.interface or (before or broker).interface
    return broker.model_copy(
        update={"user": user, "password": password, "ca_certificate": certificate, "interface": interface}
    )


def _check_certificate(pem: str, tls: bool) -> None:
    if not tls:
        raise InputError("A CA certificate needs an address that begins with mqtts://.")
    if "PRIVATE KEY" in pem:
        raise InputError("That text holds a private key. Give the CA's certificate alone.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, TypeError, ValueError):
        raise InputError("The CA certificate is not PEM text, from -----BEGIN CERTIFICATE----- on.") from None


def _turned(point: Point, angle_rad: float) -> Point:
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return cos * point[0] - sin * point[1], sin * point[0] + cos * point[1]
