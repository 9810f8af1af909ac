"""Every reader of files, with a sample. Each gives plain values, so that two readings can be compared."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.crowd_tracks import read_tracks
from benchmarks.files import samples
from models.driving import policy as driving_policy
from models.signals import policy as signal_policy
from twin.errors import InputError
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.production.forecasts.forecaster import Forecaster
from twin.production.forecasts.history import read_history
from twin.production.forecasts.options import HistoryOptions
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.read import read_log
from twin.production.schedules.job_files import read_job_file
from twin.production.shop import Shop
from twin.production.tables.read import read_shop
from twin.radio.model import RadioModel
from twin.radio.reading import read_access_points, read_recording, read_survey
from twin.store.site_file import unpack_site
from twin.traffic.scenarios.staging import stage


class Reader(NamedTuple):
    file: str
    sample: Callable[[], bytes | str]
    read: Callable[[Path], object]
    cases: int = 24
    """Damaged copies in a quick run. Fewer where one reading is slow."""


def _survey(path: Path) -> object:
    survey = read_survey(path)
    heard = survey.fingerprints
    return heard.transmitters, survey.xy.tolist(), heard.rssi_dbm.data.tolist(), survey.level.tolist()


def _recording(path: Path) -> object:
    return [(scan.tag, scan.time_s, scan.rssi_dbm) for scan in read_recording(path).scans]


def _outline(plan: Plan) -> object:
    return plan.bounds, plan.obstacles.length, [label.text for label in plan.labels]


def _plan(path: Path) -> object:
    return _outline(read_plan(path, confined=True))


def _picture(path: Path) -> object:
    return _outline(read_plan(path, PlanOptions(metres_per_pixel=0.1)))


def _stored_plan() -> bytes:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "hall.map")).write_text(samples.MOVINGAI)
        return plan_to_bytes(read_plan(path))


def _shop(path: Path) -> object:
    return read_shop(path, lambda note: None).model_dump()


def _log(path: Path) -> object:
    return read_log(path, LogOptions(), Shop()).events.rows.select("machine", "time", "state", "good").rows()


def _history(path: Path) -> object:
    history = read_history(path, HistoryOptions())
    inputs, _ = history.inputs(for_life=False)
    return [each.model_dump() for each in inputs], history.line.time.tolist()


def _scenario(path: Path) -> object:
    with TemporaryDirectory() as folder:
        scenario = stage(path, Path(folder), confined=False)
        return scenario.begin_s, scenario.end_s, sorted(each.name for each in Path(folder).iterdir())


def _model(path: Path) -> object:
    return RadioModel.from_bytes(path.read_bytes()).locate_scans([{"ap1": -50.0, "ap2": -60.0}]).xy.shape


def _policy(
    read: Callable[[bytes], driving_policy.Policy | signal_policy.SignalPolicy], path: Path
) -> object:
    try:
        return [float(layer.sum()) for layer in read(path.read_bytes()).weights]
    except ValueError as error:  # models/ knows no InputError
        raise InputError(str(error)) from None


def _site(path: Path) -> object:
    with TemporaryDirectory() as folder:
        return unpack_site(path, Path(folder, "site"), path.name, lambda share: None).rows


_RAW = {"0_0.txt": samples.IWLIST, "3_0.txt": samples.IW, "3_4.txt": samples.NMCLI}
_INDEXED = {"a.txt": samples.IWLIST, "b.txt": samples.IW, "index.csv": "file,x,y\na.txt,0,1.5\nb.txt,3,4\n"}

READERS = {
    "wide survey": Reader("survey.csv", samples.wide_survey, _survey),
    "long survey": Reader("survey.csv", samples.long_survey, _survey, 8),
    "gzipped survey": Reader("survey.csv.gz", lambda: gzip.compress(b"x,y,AP1\n1,2,-50\n", mtime=0), _survey),
    "survey workbook": Reader("survey.xlsx", lambda: samples.workbook(samples.wide_survey()), _survey),
    "raw scans": Reader("walk.zip", lambda: samples.zipped(_RAW), _survey),
    "raw scans with an index": Reader("walk.zip", lambda: samples.zipped(_INDEXED), _survey),
    "recording": Reader("walk.csv", samples.long_survey, _recording, 8),
    "access points": Reader("receivers.csv", lambda: samples.ACCESS_POINTS, read_access_points),
    "DXF": Reader("plan.dxf", samples.drawing, _plan, 8),
    "PDF": Reader("plan.pdf", lambda: samples.picture("PDF"), _picture, 1),
    "PNG": Reader("plan.png", lambda: samples.picture("PNG"), _picture, 8),
    "JPEG": Reader("plan.jpg", lambda: samples.picture("JPEG"), _picture, 6),
    "TIFF": Reader("plan.tif", lambda: samples.picture("TIFF", 30), _picture, 8),
    "ROS map": Reader("map.zip", samples.ros_map, _plan),
    "MovingAI map": Reader("hall.map", lambda: samples.MOVINGAI, _plan),
    "stored plan": Reader("plan", _stored_plan, lambda path: _outline(plan_from_bytes(path.read_bytes()))),
    "shop as CSV": Reader("shop.zip", lambda: samples.shop("shop.zip"), _shop, 3),
    "shop workbook": Reader("shop.xlsx", lambda: samples.shop("shop.xlsx"), _shop, 2),
    "event log": Reader("log.csv", samples.event_log, _log, 8),
    "sensor history": Reader("history.csv", samples.sensor_history, _history, 8),
    "job shop": Reader("jobs.fjs", lambda: samples.JOB_SHOP, read_job_file),
    "SUMO scenario": Reader("roads.zip", samples.scenario, _scenario),
    "OpenStreetMap": Reader("town.osm", samples.street_map, _scenario, 1),
    "radio model": Reader("model", samples.radio_model, _model),
    "driving policy": Reader(
        "policy", driving_policy.SHIPPED.read_bytes, partial(_policy, driving_policy.Policy.from_bytes), 8
    ),
    "signal policy": Reader(
        "policy",
        signal_policy.SHIPPED.read_bytes,
        partial(_policy, signal_policy.SignalPolicy.from_bytes),
        8,
    ),
    "forecaster": Reader(
        "forecaster",
        samples.forecaster,
        lambda path: Forecaster.from_bytes(path.read_bytes(), "It").summary.kind,
    ),
    "site export": Reader("site.zip", samples.site_export, _site, 2),
    "crowd tracks": Reader("tracks.txt", samples.crowd_tracks, lambda path: read_tracks(path).rows.tolist()),
}
