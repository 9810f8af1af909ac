import ast
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from benchmarks.running import TOKEN
from twin.radio import scanner

AP = "02:00:00:00:00:0a"
FAKE_IW = f"""#!/bin/sh
n=50; [ -f "$0.n" ] && read n < "$0.n"; echo $((n + 1)) > "$0.n"
printf 'BSS {AP}(on %s)\\n\\tsignal: -%s.00 dBm\\n' "$2" "$n"
"""
"""Each scan is 1 dB weaker than the last, from -50, which shows their order."""


class Board:
    """A computer with a fake iw and bare Python."""

    def __init__(self, home):
        self.home = home
        self.install("iw", FAKE_IW)

    def install(self, tool, script):
        (self.home / tool).write_text(script)
        (self.home / tool).chmod(0o755)

    def run(self, url, scans, *options, token=TOKEN):
        arguments = ["--url", url, "--tag", "cart7", "--every", "0.03", "--count", str(scans), *options]
        return subprocess.run(
            [sys.executable, "-I", "-S", scanner.__file__, "--interface", "fake0", *arguments],
            env={"PATH": str(self.home), "HOME": str(self.home), "FLOORTWIN_TOKEN": token},
            capture_output=True,
            text=True,
            timeout=60,
        )


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        scans = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["scans"]
        readings = [scan["rssi"][AP] for scan in scans]
        status = self.server.status_for(readings)
        self.server.paths.append(self.path)
        self.server.taken += readings * (status == 200)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b'{"accepted": 1}')

    def log_message(self, *_):
        pass


@pytest.fixture
def board(tmp_path):
    (tmp_path / "board").mkdir()
    return Board(tmp_path / "board")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), StandIn) as stand_in:
        stand_in.taken, stand_in.paths, stand_in.url = [], [], f"127.0.0.1:{stand_in.server_port}"
        stand_in.status_for = lambda readings: 200
        threading.Thread(target=stand_in.serve_forever, args=[0.01], daemon=True).start()
        yield stand_in
        stand_in.shutdown()


def test_kept_scans_reach_a_real_twin_in_order_with_their_own_times(board, server, start):
    server.shutdown()
    server.server_close()
    assert board.run(server.url, 2).stderr.count("Cannot reach") == 1
    twin = start("serve", "site.floortwin")
    refused = board.run(twin.url, 5, token="wrong")
    assert (refused.returncode, refused.stderr.count("refused the token")) == (2, 1)

    with twin.socket() as listener:
        listener.call("subscribe", ["scans"])
        assert board.run(f"{twin.url}/?token={TOKEN}", 1, token="").returncode == 0
        scans = []
        while len(scans) < 4:
            event, content = listener.receive(timeout=30)
            scans += content["scans"] if event == "scans" else []
    assert [(scan["tag"], scan["rssi"]) for scan in scans] == [("cart7", {AP: -50 - n}) for n in range(4)]
    times = [scan["time"] for scan in scans]
    assert times == sorted(set(times))


def test_an_outage_is_logged_once_at_each_end_and_loses_nothing(board, server):
    server.status_for = lambda readings: 503 if len(server.paths) < 3 else 200
    log = board.run(server.url, 30).stderr
    assert (log.count("answers 503"), log.count("is back"), len(log.splitlines())) == (1, 1, 3)
    assert server.taken == list(range(-50, -80, -1))
    assert TOKEN not in log


def test_the_spool_keeps_the_newest_and_a_rejected_scan_costs_only_itself(board, server):
    server.status_for = lambda readings: 503
    board.run(server.url, 8, "--keep", "5")
    server.status_for = lambda readings: 422 if -55 in readings else 200
    assert board.run(server.url, 1).stderr.count("Dropped a scan") == 1
    assert server.taken == [-53, -54, -56, -57, -58]


def test_a_redirect_is_not_followed(board, server):
    server.status_for = lambda readings: 307
    assert "answers 307" in board.run(f"{server.url}/twin/", 1).stderr
    assert server.paths == ["/twin/api/v1/scans"]


def test_nmcli_stands_in_where_iw_is_not_permitted(board, server):
    board.install("iw", "#!/bin/sh\necho 'Operation not permitted' >&2; exit 1\n")
    assert board.run(server.url, 3, "--tool", "iw").stderr.count("Operation not permitted") == 1
    escaped = AP.upper().replace(":", "\\:")
    board.install("nmcli", f"#!/bin/sh\nprintf '%s\\n' '{escaped}:44:2412 MHz:100'\n")
    board.run(server.url, 1)
    assert server.taken == [-40]


@pytest.mark.parametrize(
    ("options", "token", "cause"),
    [(["--url", "127.0.0.1:port"], TOKEN, "--url"), ([], "", "token"), (["--spool", "."], TOKEN, "--spool")],
)
def test_bad_options_exit_with_the_cause(board, server, options, token, cause):
    run = board.run(server.url, 1, *options, token=token)
    assert run.returncode == 2
    assert cause in run.stderr.splitlines()[-1]


def test_it_is_written_for_python_3_7():
    ast.parse(Path(scanner.__file__).read_text(encoding="utf-8"), feature_version=(3, 7))
