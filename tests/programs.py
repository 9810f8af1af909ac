"""Server programs that tests run on loopback: PostgreSQL, Redis, nginx and Mosquitto alike."""

import socket
import subprocess
from contextlib import contextmanager

from benchmarks.running import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, folder, port, answers=listens, **options):
    """Yields the process once `answers(port)`, and ends it afterwards. It must stay in the foreground.

    It works in `folder`, and writes to `<port>.log` there. Further options go to `Popen`.
    """
    log = folder / f"{port}.log"
    with log.open("a") as output:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output, **options)
    try:
        wait_until(lambda: process.poll() is not None or answers(port))
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()  # as a kill would leave nginx's workers behind
        process.wait(30)
