"""Small surveys to compare models on."""

import numpy as np

from tests.bench import RECEIVERS, rssi_at
from twin.radio.comparing.engine import prepare
from twin.radio.comparing.request import ComparisonRequest
from twin.radio.trained import Source


def scans_csv(columns, rows):
    """Each row is its cells, and then the point at which it heard the bench's receivers."""
    noise = np.random.default_rng(0)
    lines = [",".join([*columns, *RECEIVERS])]
    for *cells, point in rows:
        dbm = (round(value + noise.normal(), 1) for value in rssi_at(*point).values())
        lines.append(",".join(map(str, [*cells, *dbm])))
    return "\n".join(lines).encode()


def named_places_csv(names=("dock", "store", "office")):
    points = dict(zip(names, [(1, 1), (9, 1), (5, 5)], strict=True))
    return scans_csv(["place"], [(name, point) for name, point in points.items() for _ in range(20)])


def prepared(folder, survey, test=None, **request):
    files = {"survey.csv": survey, "test.csv": test} if test else {"survey.csv": survey}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    paths, tested = [folder / name for name in files], Source(name="test.csv") if test else None
    return prepare(paths, [Source(name="survey.csv")], tested, ComparisonRequest(**request))
