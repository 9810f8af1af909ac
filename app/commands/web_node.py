"""The command that serves a twin's frames to more viewers than one process can."""

import logging
import signal
import sys
import time
from typing import Annotated

from typer import Option

from app.commands.options import Host, Port

log = logging.getLogger(__name__)


def web_node(
    twin: Annotated[
        str, Option(metavar="URL", envvar="FLOORTWIN_URL", help="The twin, which checks each viewer's token.")
    ],
    redis: Annotated[
        str, Option(metavar="URL", envvar="FLOORTWIN_REDIS", help="The same as the twin's --redis.")
    ],
    host: Host = "127.0.0.1",
    port: Port = 8051,
) -> None:
    """Pass a twin's frames on to viewers. A proxy sends /socket.io here, and all else to the twin.

    Example: floortwin web-node --twin http://127.0.0.1:8050 --redis redis://127.0.0.1
    """
    from app.logs import start_logging
    from app.sockets.node import Node
    from app.web.server import HttpServer

    start_logging()
    node, http = Node(twin, redis), HttpServer(host, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        node.thread.start()
        http.serve(node)
        print(f"A web node is running at {http.url}", flush=True)
        while http.serving:
            time.sleep(0.2)
        sys.exit("The web server has failed.")
    except KeyboardInterrupt:
        log.info("Stopping.")
