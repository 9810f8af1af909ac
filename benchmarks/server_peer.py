"""What one would write in an afternoon: a Flask route, scikit-learn's kNN, and a SQLite row for each scan.

It runs in its own process, on the same web server as the twin. It neither tracks nor knows of zones.
"""

import multiprocessing
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

UNHEARD_DBM = -105.0


@contextmanager
def running_peer(survey: Path, folder: Path) -> Iterator[str]:
    """Gives its address."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(survey, folder / "peer.sqlite", theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield f"http://127.0.0.1:{ours.recv()}"
    finally:
        process.kill()
        process.join()


def _serve(survey_file: Path, database_file: Path, parent: Connection) -> None:
    import numpy as np
    from cheroot import wsgi
    from flask import Flask, request
    from sklearn.neighbors import KNeighborsRegressor

    from twin.radio.reading import read_survey

    survey = read_survey(survey_file)
    names, dbm = survey.fingerprints.transmitters, survey.fingerprints.rssi_dbm.toarray()
    knn = KNeighborsRegressor(5, metric="manhattan", weights="distance")
    knn.fit(np.where(dbm, dbm, UNHEARD_DBM).astype(np.float32), survey.xy)
    database, writing = sqlite3.connect(database_file, check_same_thread=False), threading.Lock()
    database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE positions (tag, time, x, y)")
    app = Flask(__name__)

    @app.post("/api/v1/scans")
    def locate() -> dict[str, int]:
        scans = request.get_json()["scans"]
        rows = [[scan["rssi"].get(name, UNHEARD_DBM) for name in names] for scan in scans]
        fixes = zip(scans, knn.predict(np.array(rows, np.float32)).tolist(), strict=True)
        with writing, database:
            stored = [(scan["tag"], time.time(), x, y) for scan, (x, y) in fixes]
            database.executemany("INSERT INTO positions VALUES (?, ?, ?, ?)", stored)
        return {"located": len(scans)}

    server = wsgi.Server(("127.0.0.1", 0), app)
    server.prepare()
    parent.send(server.bind_addr[1])
    server.serve()
