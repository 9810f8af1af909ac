"""Makes a small site with something of every stored kind, which every later release must open.

Run `python -m tests.store.sites.make` when a release changes what is stored. It writes a folder named after
the format. Folders of earlier releases are never made again. All the data are simulated.
"""

import io
import lzma
import tempfile
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import ezdxf

from tests.bench import Bench, rssi_at, survey_csv
from tests.production.forecasts.plants import pumps
from tests.production.forecasts.sites import wearing
from tests.production.live.shops import START_S, shop
from twin.access.acting import Actor, Role
from twin.editing.things import Change, Thing
from twin.fleet.drivers import LIVE_SETTING, Training
from twin.jobs.jobs import JobState
from twin.messages import PositionMessage, ScanMessage
from twin.plan.options import PlanOptions
from twin.plan.places import Station, Zone
from twin.plan.read import read_plan
from twin.production.events import MachineEvent
from twin.production.forecasts.options import HistoryOptions
from twin.production.kpis.logs.options import LogOptions
from twin.production.what_if.changes import TakeDown
from twin.production.what_if.trial import Trial
from twin.radio.comparing.request import ComparisonRequest
from twin.radio.reading.options import SurveyOptions
from twin.radio.sampling import SampleRequest
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.floors import add_plan_file
from twin.store import formats, schema
from twin.store.database import Database
from twin.store.files import add_file
from twin.store.records import Records
from twin.store.site_file import write_site
from twin.tracking.tags import TagChange
from twin.traffic.scenarios.sketch import Sketch, add
from twin.traffic.scenarios.staging import pack, stage
from twin.traffic.shelf import ScenarioShelf
from twin.traffic.state import Figures
from twin.watch.rules import Rule

NOW_S = START_S + 12 * 3600
BRIEF = Trial(runs=2, days=1)
LOG = b"""machine,time,state,made
Saw,2027-01-14T06:00:00Z,running,0
Saw,2027-01-14T07:00:00Z,down,50
Saw,2027-01-14T07:30:00Z,running,0
Saw,2027-01-14T08:00:00Z,idle,25
"""


def finish(twin, job_id):
    while not (job := twin.jobs.get(job_id)).ended:
        twin.jobs.run_next()
    assert job.state == JobState.DONE, job.message


def add_plan(database, folder):
    drawing = ezdxf.new("R12")
    walls = drawing.modelspace()
    walls.add_polyline2d([(0, 0), (10, 0), (10, 6), (0, 6)], close=True, dxfattribs={"layer": "walls"})
    walls.add_line((5, 0), (5, 4), dxfattribs={"layer": "walls"})
    drawing.saveas(path := folder / "room.dxf")
    options = PlanOptions(unit="m")
    add_plan_file(database, path, read_plan(path, options), options)


def add_radio(bench):
    twin = bench.twin
    finish(twin, twin.training.upload("survey.csv", io.BytesIO(survey_csv()), SurveyOptions()).id)
    finish(twin, twin.comparisons.start(ComparisonRequest(models=("knn-euclidean",), splits=(), folds=2)).id)
    twin.siting.place([AccessPoint("ap1", 0, 0)])
    twin.sampling.record(request := SampleRequest(tag="trolley", spot=(2, 5)), bench.now_s)
    for second in range(round(request.duration_s) + 2):
        twin.receive_scans([ScanMessage(tag="trolley", rssi=rssi_at(2 + second / 100, 5))])
        bench.run(1, twin.map_survey.step)


def add_floor(bench):
    twin = bench.twin
    twin.places.add_station(Station(name="Dock", position=(8, 1)))
    twin.editor.apply(Change(now=Thing(kind="wall", points=[(9, 5), (9, 6)])))
    zone = twin.places.add_zone(
        Zone(name="Presse Süd", kind="area", outline=[(6, 4), (8, 4), (8, 6), (6, 6)])
    )
    twin.zones.add_rule(Rule(kind="forbidden", zone_id=zone.id))
    bench.send((3, 1))
    for x in (4, 5, *[7] * 8):
        twin.receive_positions([PositionMessage(id="badge-7", kind="person", x=x, y=5)])
        bench.run(1, lambda: (twin.zones.step(), twin.history.step()))
    bench.send((8, 1))
    twin.tags.change(["badge-7"], TagChange(name="Visitor 1", group="Early shift"))
    twin.deeds.add(Actor("Gate", Role.OPERATOR), ["sent a robot to Dock"])
    return twin.tokens.make("Gate", Role.OPERATOR)[1]


def add_production(twin, now_s):
    production = twin.production
    production.tables.change(lambda _: shop(), "Made the shop")
    finish(twin, production.logs.upload("log.csv", io.BytesIO(LOG), LogOptions()).id)
    history = pumps(machines=3, lives=4).drop("left", "cycle").write_csv().encode()
    finish(twin, production.forecasts.upload("pumps.csv", io.BytesIO(history), HistoryOptions()).id)
    cutting = MachineEvent(machine="Saw", time=now_s, state="running", order="A1", made=3)
    production.machines.receive([*wearing("Mill 1", 42, now_s), cutting])
    finish(twin, production.schedules.search("makespan", 1).id)
    production.schedules.adopt(production.schedules.kept[0].id)
    outage = TakeDown(machine="Saw", start_s=now_s + 60, end_s=now_s + 3600)
    finish(twin, production.what_ifs.run("Saw down", [outage], BRIEF).job_id)
    finish(twin, production.actions.suggest(BRIEF).id)


def add_roads_and_policies(database, folder):
    """The policies are copies of the shipped ones, stored as a site's own are."""
    sketch = Sketch()
    for name, x in (("west", -100), ("gate", 0), ("east", 100)):
        add(sketch.nodes, "node", id=name, x=x, y=0, type="priority" if x else "traffic_light")
    add(sketch.edges, "edge", id="in", from_="west", to="gate")
    add(sketch.edges, "edge", id="out", from_="gate", to="east")
    add(sketch.demand, "flow", id="lorries", begin=0, end=60, number=5, from_="in", to="out")
    (folder / "staged").mkdir()
    staged = stage(sketch.write(folder, "gate", 60), folder / "staged", confined=False)
    shelf = ScenarioShelf(database)
    scenario = shelf.add(replace(staged, config=Path(staged.config.name)), pack(staged), None)
    signals, driving = (files(f"models.{each}") / "shipped_policy.npz" for each in ("signals", "driving"))
    shelf.change(scenario.id, policy_id=add_file(database, "policy", io.BytesIO(signals.read_bytes())))
    training = Training(job_id=0, state="adopted")
    driver = Records(database, schema.drivers, Training).add(training, driving.read_bytes())
    database.set_setting(LIVE_SETTING, driver.id)
    figures = Figures(mean_delay_s=4.5, arrived=5)._asdict()
    row = {"time_s": NOW_S, "source": "gate", "road_time_s": 60, "figures": figures}
    database.upsert(schema.traffic_figures, [row])


def make(target, folder):
    target.mkdir(exist_ok=True)
    with Database(folder / "site") as database:
        add_plan(database, folder)
        add_roads_and_policies(database, folder)
        bench = Bench(database, now_s=NOW_S)
        add_radio(bench)
        (target / "token.txt").write_text(add_floor(bench) + "\n")
        add_production(bench.twin, bench.now_s)
        bench.twin.save_positions()
        bench.twin.history.close()
        database.scrub()
        manifest = write_site(database, target / "export.zip", bench.now_s, with_secrets=True)
    assert all(manifest.rows.values()), manifest.rows
    (target / "site.floortwin.xz").write_bytes(lzma.compress((folder / "site").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(__file__).with_name(formats.LATEST), Path(scratch))
