"""The log of a process that serves: plain lines on standard error."""

import logging


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
