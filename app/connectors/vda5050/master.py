"""Keeps a connection to the broker that the operator has set, and runs the robots on it."""

from app.connectors.mqtt import BrokerClient, Session
from app.connectors.vda5050.roster import Roster, topics_to_hear
from twin.devices.connections import Broker
from twin.live_floor import STEP_S
from twin.loop import Repeater
from twin.twin import Twin

SET_BACK_S = 2.0
LEFT = "is out of reach, as Floortwin has left its broker"


class MasterControl(Repeater):
    """Idle until a broker is set. Start it after the twin, and stop it before."""

    def __init__(self, twin: Twin) -> None:
        super().__init__("VDA 5050 master control", self._step, STEP_S)
        self._twin = twin
        self._link: tuple[BrokerClient, Roster] | None = None
        self._session: Session | None = None
        self._stepped_s = twin.clock()

    def stop(self) -> None:
        super().stop()
        self._switch_to(None)

    def _step(self) -> None:
        status, now_s = self._twin.connections.status, self._twin.clock()
        if now_s < self._stepped_s - SET_BACK_S:  # no timeout would run out, so begin again
            self._switch_to(None, "is left alone, as the twin's clock was set back")
        self._stepped_s = now_s
        if status.broker != (self._link[0].broker if self._link else None):
            self._switch_to(status.broker)
        if not self._link:
            return
        client, roster = self._link
        session = client.session
        if self._session and session is not self._session:
            roster.lose_all("is out of reach, as the broker was lost")
        self._session = session
        for delivery in session.inbox.take() if session else ():
            roster.hear(delivery)
        roster.step(status.in_use)
        self._twin.connections.tell(client.broker, *client.health, roster.found(), roster.refusal)

    def _switch_to(self, broker: Broker | None, how: str = LEFT) -> None:
        if self._link:
            client, roster = self._link
            roster.part(how)
            client.stop()
        self._link = self._session = None
        if broker:
            client = BrokerClient(broker, topics_to_hear(broker.interface))
            self._link = client, Roster(self._twin, broker.interface, self._publish)
            client.start()

    def _publish(self, topic: str, payload: bytes) -> None:
        """Into the session whose messages led to it, and never into a later one."""
        if self._session:
            self._session.publish(topic, payload)
