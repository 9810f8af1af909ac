"""Spares a server's start the work that its libraries would do for nothing."""

import importlib
import sys


def load_libraries() -> None:
    _load_socketio_alone()
    _spare_dash_the_search()


def _load_socketio_alone() -> None:
    """It would bring along what only its clients and its Redis queue need: 0.1 s and 10 MB."""
    hidden = [name for name in ("redis", "requests", "websocket") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("socketio")
    finally:
        for name in hidden:
            del sys.modules[name]


def _spare_dash_the_search() -> None:
    """It looks for its caller's name even when given one, and reads every module's path for it: 0.09 s."""
    vars(importlib.import_module("dash.dash"))["get_caller_name"] = lambda: __name__
