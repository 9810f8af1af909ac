"""Scans through the real server, beside a plain Flask route with scikit-learn's kNN."""

import io
import logging
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import requests
from flask import Flask, request
from sklearn.neighbors import KNeighborsRegressor
from werkzeug.serving import make_server

from benchmarks.report import DATA, Row, median_seconds
from benchmarks.running import FLOORTWIN, RunningTwin
from twin.radio.reading import read_recording, read_survey

UJI = DATA / "radio" / "uji"
UNHEARD_DBM = -105.0
SENDING_S = 3


def run() -> list[Row]:
    scans = read_recording(UJI / "validationData.csv.gz").scans
    messages = [{"tag": f"tag{number}", "rssi": scan.rssi_dbm} for number, scan in enumerate(scans)]
    peer = make_server("127.0.0.1", 0, _plain_flask(), threaded=True)
    threading.Thread(target=peer.serve_forever, daemon=True).start()
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningTwin(["serve", "uji.floortwin"], Path(folder)) as twin,
    ):
        started_s = time.perf_counter()
        survey = io.BytesIO((UJI / "trainingData.csv.gz").read_bytes())
        twin.ended(f"jobs/{twin.call('PUT', 'surveys/uji.csv.gz', data=survey).json()['job']}")
        rows = [Row("UJI survey: upload to live model", f"{time.perf_counter() - started_s:.1f} s")]
        with twin.socket() as client, requests.Session() as session:
            client.call("subscribe", [])
            for size in (1, 500):
                rate = partial(_scans_a_second, messages, size)
                theirs = rate(lambda body: session.post(f"http://127.0.0.1:{peer.port}/", json=body))
                for door, ours in (
                    ("HTTP", rate(lambda body: twin.call("POST", "scans", json=body).raise_for_status())),
                    ("Socket.IO", rate(lambda body: client.call("scans", body)["located"])),
                ):
                    what = f"UJI scans a second over {door}, {size} a message"
                    rows.append(
                        Row(
                            what,
                            f"{ours:,.0f} ({ours / theirs:.0f}x)",
                            f"{theirs:,.0f}",
                            "2x",
                            ours >= 2 * theirs,
                        )
                    )
    peer.shutdown()
    help_s = median_seconds(lambda: subprocess.run([*FLOORTWIN, "--help"], capture_output=True, check=True))
    return [*rows, Row("floortwin --help", f"{help_s:.2f} s")]


def _scans_a_second(messages: list[dict[str, Any]], size: int, send: Callable[[Any], object]) -> float:
    """Every scan is a new one for its tag, so that none can be skipped as a repeat."""
    sent, started_s = 0, time.perf_counter()
    while (elapsed_s := time.perf_counter() - started_s) < SENDING_S:
        batch = [
            messages[(sent + number) % len(messages)] | {"tag": f"tag{number}"} for number in range(size)
        ]
        send({"scans": batch})
        sent += size
    return sent / elapsed_s


def _plain_flask() -> Flask:
    survey = read_survey(UJI / "trainingData.csv.gz")
    dbm = survey.fingerprints.rssi_dbm.toarray()
    knn = KNeighborsRegressor(5, metric="manhattan", weights="distance").fit(
        np.where(dbm, dbm, UNHEARD_DBM), survey.xy
    )
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app = Flask(__name__)

    @app.post("/")
    def locate() -> dict[str, Any]:
        names = survey.fingerprints.transmitters
        rows = [
            [scan["rssi"].get(name, UNHEARD_DBM) for name in names] for scan in request.get_json()["scans"]
        ]
        return {"positions": knn.predict(np.array(rows, np.float32)).tolist()}

    return app
