"""The command that helps a twin to locate."""

import signal
import time
from contextlib import suppress
from typing import Annotated

from typer import Option

from app.commands.options import TwinUrl


def locator(
    url: TwinUrl,
    mqtt: Annotated[
        str,
        Option(
            metavar="URL", envvar="FLOORTWIN_MQTT", help="The twin's broker, as mqtts://user:password@host."
        ),
    ],
) -> None:
    """Locate a share of a broker's scans for a running twin.

    Example: floortwin locator --url http://127.0.0.1:8050 --mqtt mqtt://127.0.0.1
    """
    from app.clients.locator import Worker
    from app.clients.remote import RemoteTwin
    from app.logs import start_logging
    from twin.devices.connections import BrokerRequest, broker_of
    from twin.messages import parse

    start_logging()
    broker = broker_of(parse(BrokerRequest, {"url": mqtt}), None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with RemoteTwin(url, patience_s=0) as twin:
        worker = Worker(twin, broker)
        worker.start()
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(1)  # unlike a wait, this hears Ctrl+C on Windows too
        worker.stop()
