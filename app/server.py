"""Puts the twin, its pages, its API and its feed together, and serves them until told to stop."""

import gc
import logging
import os
import signal
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import quote
from wsgiref.types import WSGIApplication

from flask import Blueprint, Flask, Response, send_file

from app.access import guard
from app.api.access import access_routes
from app.api.alarms import alarm_routes
from app.api.attachments import attachment
from app.api.comparison import comparison_routes
from app.api.connections import connection_routes
from app.api.core import api_routes, reply
from app.api.devices import device_routes
from app.api.editor import editor_routes
from app.api.feed import feed_routes
from app.api.fleet import fleet_routes
from app.api.history import history_routes
from app.api.kiosk import kiosk_routes
from app.api.monitoring import monitoring_routes
from app.api.plans import plan_routes
from app.api.production import production_routes
from app.api.roads import road_routes
from app.api.site import site_routes
from app.api.sources import source_routes
from app.connectors.listener import Listener
from app.connectors.mtconnect import Pollers
from app.connectors.vda5050 import MasterControl
from app.sockets.feed import Feed
from app.start_token import TOKEN_VARIABLE, operator_token
from app.web.pulse_turns import make_pulses_take_turns
from app.web.server import HttpServer
from layouts.guide.steps import is_empty
from layouts.radio.health import SCANNER_PATH
from layouts.shell import add_pages
from layouts.site import GUIDE_PATH, SiteInfo
from layouts.surveys import SAMPLE_PATH
from twin.loop import Repeater
from twin.store.files import MAX_FILE_BYTES
from twin.twin import Twin

if TYPE_CHECKING:
    from app.sockets.relay import Publisher

BEFORE_IMPORT_S, BEFORE_STOP_S = 5.0, 0.5
"""How long the requests that are under way may still take."""
THREAD_TURN_S = 0.001
"""A scan waits for the interpreter a dozen times on its way. Python's turns of 5 ms would add up."""

log = logging.getLogger(__name__)


def _blueprints(twin: Twin, site: SiteInfo, feed: Feed) -> list[Blueprint]:
    return [
        api_routes(twin, feed),
        monitoring_routes(twin, feed),
        feed_routes(feed),
        fleet_routes(twin),
        comparison_routes(twin),
        connection_routes(twin),
        source_routes(twin.sources),
        road_routes(twin.roads),
        production_routes(twin.production),
        plan_routes(twin, site.simulated),
        site_routes(twin),
        device_routes(twin, feed),
        access_routes(twin),
        editor_routes(twin),
        alarm_routes(twin),
        history_routes(twin),
        kiosk_routes(twin),
    ]


def web_application(
    twin: Twin, site: SiteInfo, token: str, publisher: "Publisher | None" = None
) -> tuple[Flask, Feed]:
    server = Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = MAX_FILE_BYTES
    feed = Feed(server, twin, publisher)
    for blueprint in _blueprints(twin, site, feed):
        server.register_blueprint(blueprint)
    add_pages(server, twin, site)
    make_pulses_take_turns(server)

    @server.get(SCANNER_PATH)
    def download_scanner() -> Response:
        return send_file(str(files("twin.radio") / "scanner.py"), "text/plain", as_attachment=True)

    if sample_survey := site.sample_survey:

        @server.get(SAMPLE_PATH)
        def download_sample() -> Response:
            return attachment(SAMPLE_PATH.lstrip("/"), sample_survey())

    guard(server, twin, site, token)
    return server, feed


def serve(
    twin: Twin,
    site: SiteInfo,
    http: HttpServer,
    open_browser: bool,
    devices: Sequence[Repeater] = (),
    publisher: "Publisher | None" = None,
) -> bool:
    """Says whether the twin has stopped for an import. Until the next one is served, requests get a 503."""
    token = operator_token()
    application, feed = web_application(twin, site, token, publisher)
    twin.snapshot.floors.prepare_routes()
    gc.freeze()  # or each full collection would pause the feed to walk every module
    gc.enable()
    sys.setswitchinterval(THREAD_TURN_S)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    threads = [feed.thread, MasterControl(twin), Listener(twin), Pollers(twin), *devices]
    with twin:
        try:
            for thread in threads:
                thread.start()
            first = not http.serving
            http.serve(application)
            if first:
                log.info("Floortwin %s has started on %s.", version("floortwin"), http.url)
                _announce(http.url + (GUIDE_PATH[1:] if is_empty(twin.snapshot) else ""), token, open_browser)
            while not twin.transfer.confirmed:
                time.sleep(0.2)  # unlike a wait, this hears Ctrl+C on Windows too
                if not http.serving:
                    sys.exit("The web server has failed.")
                if twin.database.ousted:
                    sys.exit(twin.database.ousted)
            http.pause(_away("A site is being imported."), BEFORE_IMPORT_S)
            application.extensions["socketio"].server.shutdown()
            return True
        except KeyboardInterrupt:
            log.info("Stopping.")
            # Nothing may be acknowledged after the twin has saved for the last time.
            http.pause(_away("The twin is stopping."), BEFORE_STOP_S)
            return False
        finally:
            for thread in threads:
                thread.stop()


def _away(reason: str) -> WSGIApplication:
    """A page that is opened meanwhile asks again by itself."""
    response = reply({"error": f"{reason} Try again in a few seconds."}, 503)
    response.headers.update({"Retry-After": "2", "Refresh": "2"})
    return response


def _announce(url: str, token: str, open_browser: bool) -> None:
    link = f"{url}?token={quote(token)}"
    # A token that the user chose stays out of the log.
    print(f"Floortwin is running at {url if os.environ.get(TOKEN_VARIABLE) else link}", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
