"""The command that serves a site."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import Host, NoBrowser, Port
from twin.errors import Unavailable

if TYPE_CHECKING:
    from twin.store.database import Database
    from twin.twin import Twin


@contextmanager
def loading() -> Iterator[None]:
    """Loading makes many objects and no garbage, so the collector rests until the server wakes it."""
    gc.disable()
    try:
        from app.logs import start_logging
        from app.memory import hand_back_freed_memory
        from app.quick_start import load_libraries

        start_logging()
        hand_back_freed_memory()
        load_libraries()
        yield
    finally:
        gc.enable()


@loading()
def serve(
    site: Annotated[
        str,
        Argument(
            envvar=["FLOORTWIN_SITE", "DATABASE_URL"], help="A site file, made if missing, or a database URL."
        ),
    ],
    host: Host = "127.0.0.1",
    port: Port = 8050,
    no_browser: NoBrowser = False,
    mqtt: Annotated[
        str | None,
        Option(
            metavar="URL",
            envvar="FLOORTWIN_MQTT",
            help="The broker of devices, machines and robots, as mqtts://user:password@host.",
        ),
    ] = None,
    redis: Annotated[
        str | None,
        Option(metavar="URL", envvar="FLOORTWIN_REDIS", help="Publish the frames here, for web nodes."),
    ] = None,
) -> None:
    """Serve your own site.

    Example: floortwin serve plant.floortwin
    """
    from app import server
    from app.web.server import HttpServer
    from layouts.site import SiteInfo
    from twin.store.database import Database
    from twin.twin import Twin

    publisher = None
    if redis:
        from app.sockets.relay import Publisher

        publisher = Publisher(redis)
        publisher.thread.start()
    http = HttpServer(host, port)
    with Database(site) as database:
        name = "" if "://" in site else Path(site).stem
        last_import = None
        while True:  # each import ends one twin, and the next starts on what it brought
            twin = Twin(database) if last_import is None else _next_twin(database)
            twin.transfer.replaceable, twin.transfer.last_import = True, last_import
            if mqtt:
                twin.connections.set_broker(mqtt)
            with closing(twin.transfer):
                info = SiteInfo(name, bool(database.setting("simulated")))
                if not server.serve(twin, info, http, not no_browser, publisher=publisher):
                    return
                last_import = twin.transfer.finish()
            print(last_import.words, file=sys.stderr)
            del twin
            gc.unfreeze()
            gc.collect()  # before the server freezes what is left


def _next_twin(database: "Database") -> "Twin":
    """The database may have gone away during an import. Meanwhile, requests get a 503."""
    from twin.twin import Twin

    while not database.ousted:
        with suppress(Unavailable):
            return Twin(database)
        time.sleep(1)
    sys.exit(database.ousted)
