"""Spares a server's start the work that its libraries would do for nothing. Each saves a tenth of a second
or more."""

import importlib
import sys
from collections.abc import Callable
from functools import cache

from werkzeug.routing import Rule


def load_libraries() -> None:
    _load_socketio_alone()
    # Dash asks for its caller's name even when it is given one, and reads the path of every module for it.
    vars(importlib.import_module("dash.dash"))["get_caller_name"] = lambda: __name__


def _load_socketio_alone() -> None:
    """It would bring along what only its clients and its Redis queue need."""
    hidden = [name for name in ("redis", "requests", "websocket") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("socketio")
    finally:
        for name in hidden:
            del sys.modules[name]


class LazyRule(Rule):
    """Compiles the code for `url_for` when that is first asked of it, and not for each route beforehand."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        builder = cache(super()._compile_builder)
        return lambda rule, /, **values: builder(append_unknown)(rule, **values)
