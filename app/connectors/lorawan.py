"""ChirpStack v4 and The Things Stack v3: an uplink tells how well each gateway heard the device.

Both leave out values that are zero. A device is known by its EUI in lower case, whichever of them it uses.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from pydantic import Field

from twin.messages import MAX_READINGS, Message, Moment, Name, ScanMessage, parse

CHIRPSTACK_TOPIC = "application/+/device/+/event/up"
THINGS_STACK_TOPIC = "v3/+/devices/+/up"

Decibels = Annotated[float, Field(allow_inf_nan=False)]


class ChirpStackDevice(Message):
    eui: Name = Field(alias="devEui")


class ChirpStackReception(Message):
    gateway: Name = Field(alias="gatewayId")
    rssi: Decibels = 0
    snr: Decibels = 0


class ChirpStackUplink(Message):
    device: ChirpStackDevice = Field(alias="deviceInfo")
    time: Moment | None = None
    receptions: list[ChirpStackReception] = Field(default=[], alias="rxInfo", max_length=MAX_READINGS)


class ThingsDevice(Message):
    device_id: Name
    dev_eui: Name | None = None
    """A device that is activated by hand may have none."""


class ThingsGateway(Message):
    gateway_id: Name


class PacketBroker(Message):
    forwarder_gateway_id: Name | None = None
    forwarder_gateway_eui: Name | None = None


class ThingsReception(Message):
    gateway_ids: ThingsGateway
    packet_broker: PacketBroker | None = None
    rssi: Decibels = 0
    channel_rssi: Decibels = 0
    snr: Decibels = 0

    @property
    def gateway(self) -> str | None:
        """All gateways of other networks have the id "packetbroker", and may withhold their own."""
        if self.packet_broker:
            return self.packet_broker.forwarder_gateway_id or self.packet_broker.forwarder_gateway_eui
        return self.gateway_ids.gateway_id


class ThingsUplink(Message):
    rx_metadata: list[ThingsReception] = Field(default=[], max_length=MAX_READINGS)


class ThingsMessage(Message):
    end_device_ids: ThingsDevice
    received_at: Moment | None = None
    uplink_message: ThingsUplink | None = None


def chirpstack_scans(uplink: ChirpStackUplink) -> list[ScanMessage]:
    heard = [(each.gateway, each.rssi, each.snr) for each in uplink.receptions]
    return _scans(uplink.device.eui.lower(), uplink.time, heard)


def things_stack_scans(message: ThingsMessage) -> list[ScanMessage]:
    receptions = message.uplink_message.rx_metadata if message.uplink_message else []
    heard = [(each.gateway, each.rssi or each.channel_rssi, each.snr) for each in receptions if each.gateway]
    device = message.end_device_ids
    return _scans((device.dev_eui or device.device_id).lower(), message.received_at, heard)


def _scans(tag: str, time: datetime | None, heard: Iterable[tuple[str, float, float]]) -> list[ScanMessage]:
    """A gateway repeats once an antenna. The strongest counts."""
    best = {name: (rssi, snr) for name, rssi, snr in sorted(heard, key=lambda each: each[1]) if rssi}
    rssi, snr = ({name: pair[at] for name, pair in best.items()} for at in (0, 1))
    time_s = time.timestamp() if time else None
    return [parse(ScanMessage, {"tag": tag, "time": time_s, "rssi": rssi, "snr": snr})] if best else []
