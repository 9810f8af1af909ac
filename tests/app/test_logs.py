import logging
import os
import re
import subprocess
import sys

import pytest

from app.logs import PlainLines, start_logging
from twin.errors import InputError


def lines_of(message, error=None):
    failure = error and (type(error), error, None)
    record = logging.LogRecord("twin.jobs", logging.WARNING, "", 0, "%s", (message,), failure)
    record.created, record.msecs = 1_800_000_000.25, 250
    return PlainLines().format(record).splitlines()


def test_a_line_has_its_time_in_utc_and_its_level():
    assert lines_of("Süd") == ["2027-01-15T08:00:00.250Z WARNING twin.jobs: Süd"]


def test_no_text_can_start_a_line_of_its_own():
    forged = "x\n2027-01-15T08:00:00.250Z INFO forged\r\x1b[2J\u2028\x85\ud800"
    first, *traceback = lines_of(forged, ValueError(forged))
    assert first.endswith(r"x\n2027-01-15T08:00:00.250Z INFO forged\r\x1b[2J\u2028\x85\ud800")
    assert traceback and all(line.startswith("    ") and line.isprintable() for line in traceback)


def test_secrets_that_a_library_quotes_are_hidden():
    quoted = "redis://me:s3@cret@host /t/cret/data /?token=cret&a=1 Bearer cret password=cret"
    text = "".join(lines_of(quoted, ValueError(quoted)))
    assert "cret" not in text and "redis://***@host /t/***/data /?token=***&a=1" in text


def test_an_unknown_level_is_refused(monkeypatch):
    monkeypatch.setenv("FLOORTWIN_LOG", "loud")
    with pytest.raises(InputError, match="FLOORTWIN_LOG=loud: choose one of debug, info"):
        start_logging()


def test_each_event_is_told_once_and_libraries_tell_no_details():
    script = """
import logging, socketio, app.logs
app.logs.start_logging()
socketio.Server(async_mode="threading")
logging.getLogger("engineio.server").error("once")
logging.getLogger("urllib3").info("never")
logging.getLogger("twin.jobs").debug("own")
"""
    environment = os.environ | {"FLOORTWIN_LOG": "DEBUG"}
    told = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert re.sub(r"\S+Z ", "", told.stderr) == "ERROR engineio.server: once\nDEBUG twin.jobs: own\n"
