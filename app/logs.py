"""The log of a process that serves: on standard error, a line for each event, with UTC time and level."""

import logging
import os
import re
import time

from twin.errors import InputError

LEVEL_VARIABLE = "FLOORTWIN_LOG"
LEVELS = ("debug", "info", "warning", "error")
OWN_PACKAGES = ("app", "layouts", "twin", "models")
SELF_PRINTING = ("dash.dash", "engineio.server", "socketio.server")
"""Each would add a handler of its own, if it found no handler or no level."""
LONGEST_MESSAGE = 2_000
SECRET = re.compile(
    r"(?<=://)[^/\s]*(?=@)|(?<=/t/)[^/\s]+|(?:(?<=token=)|(?<=password=)|(?<=Bearer ))[^&\s]+", re.IGNORECASE
)
"""No line is meant to hold one. This is for what a library or an exception quotes."""


class PlainLines(logging.Formatter):
    """Only an event starts in the first column: a traceback is indented, and line breaks are escaped."""

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created))
        message = record.getMessage()[:LONGEST_MESSAGE]
        lines = [f"{moment}.{int(record.msecs):03d}Z {record.levelname} {record.name}: {message}"]
        if record.exc_info:
            lines += self.formatException(record.exc_info).split("\n")
        return "\n    ".join(_printable(SECRET.sub("***", line[: 2 * LONGEST_MESSAGE])) for line in lines)


def start_logging() -> None:
    """Libraries never tell more than their warnings, as below those they quote requests and queries."""
    name = os.environ.get(LEVEL_VARIABLE, "").strip().lower() or "info"
    if name not in LEVELS:
        raise InputError(f"{LEVEL_VARIABLE}={name}: choose one of {', '.join(LEVELS)}.")
    level = logging.getLevelNamesMapping()[name.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(PlainLines())
    handler.setLevel(level)
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    for package in OWN_PACKAGES:
        logging.getLogger(package).setLevel(level)
    for library in map(logging.getLogger, SELF_PRINTING):
        library.setLevel(logging.ERROR)
        library.addHandler(logging.NullHandler())


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
