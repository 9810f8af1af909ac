"""The running twin, and each thing that a page, a route or a device can ask of it."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from twin.access.acting import Role, did, require
from twin.access.deeds import Deeds
from twin.access.tokens import Tokens
from twin.connections import Connections
from twin.drawings import Drawings
from twin.editing.editor import Editor
from twin.errors import InputError
from twin.fleet.dispatch import Dispatcher, at_once
from twin.fleet.drivers import Drivers
from twin.fleet.missions import Mission
from twin.fleet.pilot.messages import Command, RobotSenses
from twin.fleet.pilot.pilots import Pilots
from twin.fleet.preview import Trip, plan_trip
from twin.floors import Floors, load_floors
from twin.history.history import History
from twin.jobs import Jobs
from twin.loop import Clock, Loop, Repeater, Result
from twin.messages import MissionRequest, PathMessage, PositionMessage, Priority, RobotReport, ScanMessage
from twin.overheard import Overheard
from twin.places import Places
from twin.posted_survey import PostedSurvey
from twin.presence import Presence, clean_scan
from twin.production.production import Production
from twin.radio.comparing.shelf import Comparisons
from twin.radio.map_survey import MapSurvey
from twin.radio.model import RadioModel
from twin.radio.retraining import Retraining
from twin.radio.review import off_the_plan
from twin.radio.shelf import ModelShelf
from twin.radio.survey import Scan
from twin.radio.tracking import Tracker
from twin.snapshot import Snapshot
from twin.sources import Sources
from twin.store.assets import delete_asset, load_assets, save_assets
from twin.store.database import Database
from twin.tags import TagChange, Tags
from twin.traffic.roads import Roads
from twin.transfer import Transfer
from twin.watch.alarms import Alarms
from twin.watch.equipment import EquipmentWatch
from twin.watch.zones import ZoneWatch

STEP_S = 0.1
SAVE_POSITIONS_S = 0.5
WATCH_S = 0.5
PLACE_POSTED_S = 2.0


class Twin:
    """Every method may be called from any thread. `with twin:` runs it; tests may call `step` instead.

    Devices and missions are served here. `drawings`, `places`, `training`, `siting`, `map_survey`,
    `comparisons`, `drivers`, `roads`, `production`, `connections`, `sources` and `jobs` serve the rest.
    """

    snapshot: Snapshot

    def __init__(self, database: Database, clock: Clock = time.time) -> None:
        self._database, self.clock = database, clock
        self.models = ModelShelf(database)
        self.jobs = Jobs(database)
        self.training = Retraining(database, self.jobs, self.models, lambda: self.snapshot, self._load_model)
        self.drawings = Drawings(database, self.jobs, self._load_plans)
        self.comparisons = Comparisons(database, self.jobs, self.models)
        self.siting, self.sampling = self.training.siting, self.training.sampling
        self.map_survey = MapSurvey(self.training, self.models, lambda: self.snapshot)
        self._presence = Presence(load_assets(database))
        self.health = self._presence.health
        self.drivers = Drivers(database, self.jobs, lambda: self.snapshot)
        self.pilots = Pilots(lambda: self.drivers.live)
        self.roads = Roads(database, self.jobs, clock)
        self.production = Production(database, self.jobs, clock, lambda: self.snapshot)
        self.connections = Connections(database)
        self.sources = Sources(database, clock, lambda: self.tags.names_hidden)
        self._loading, self._saving = threading.Lock(), threading.Lock()
        self.places = Places(
            database,
            lambda: self.snapshot.floors,
            lambda: self.snapshot.fleet.robots,
            self._show_places,
            self._loading,
        )
        self.editor = Editor(
            database,
            self.jobs,
            lambda: self.snapshot,
            self.places,
            self.siting,
            self.production.tables,
            self.training,
            self._load_plans,
        )
        self.tokens, self.deeds = Tokens(database, clock), Deeds(database, clock)
        self.transfer = Transfer(database, self.jobs)
        self.tags = Tags(database, clock, lambda: self._loop.call(lambda: None))  # each command publishes
        self.tags.notice_people([a.id for a in self._presence.assets.snapshot().each() if a.kind == "person"])
        self.overheard = Overheard(self.tags, clock)
        self.posted_survey = PostedSurvey(database, self.training, lambda: self.snapshot)
        self.history = History(database, lambda: self.snapshot, self.tags, clock)
        self.alarms = Alarms(database, self.tags, clock)
        self.zones = ZoneWatch(database, lambda: self.snapshot, self.tags, self.alarms, clock)
        self.equipment = EquipmentWatch(
            self.alarms,
            lambda: self.snapshot,
            self.health,
            self.sources,
            self.connections,
            self.production,
            self.roads,
            clock,
        )
        self._background = ThreadPoolExecutor(1, "preparation")
        self._dispatcher = Dispatcher(database, clock(), in_background=self._in_background)
        self._floors = load_floors(database)
        self._model: RadioModel | None = None
        self._misfit: str | None = None
        self._site_revision = 0
        self._saved_s = clock()
        self._loop = Loop(self._step, self._publish, STEP_S)
        self._threads = [
            self._loop.thread,
            Repeater("saving of positions", self.save_positions, SAVE_POSITIONS_S),
            Repeater("recording of history", self.history.step, SAVE_POSITIONS_S),
            Repeater("watch over zones", self.zones.step, WATCH_S),
            Repeater("watch over equipment", self.equipment.step, WATCH_S),
            Repeater("recording of samples", self.map_survey.step, SAVE_POSITIONS_S),
            Repeater("placing of posted scans", self.posted_survey.step, PLACE_POSTED_S),
            self.production.thread,
        ]
        self._load_model()

    def __enter__(self) -> Self:
        for thread in (*self._threads, self.jobs.thread):
            thread.start()
        self.roads.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.jobs.close()
        self.roads.close()
        for thread in reversed(self._threads):
            thread.stop()
        self.save_positions()
        self.history.close()
        self.alarms.close()

    @property
    def revision(self) -> int:
        """Rises with each change outside the snapshot that pages should show at once."""
        parts = self.jobs, self.connections.status, self.sources, self.roads, self.production, self.editor
        watchers = self.tags, self.alarms, self.zones, self.tokens, self.deeds
        return sum(part.revision for part in (*parts, *watchers))

    @property
    def running(self) -> bool:
        return self._loop.thread.running

    @property
    def unlocated(self) -> Mapping[str, float]:
        """When each tag last sent a scan that gave no fix, as all do before there is a survey."""
        return self._presence.unlocated

    def step(self) -> None:
        self._loop.call(self._step)

    def save_positions(self) -> None:
        with self._saving:
            snapshot = self.snapshot
            save_assets(self._database, snapshot.assets, self._saved_s, snapshot.now_s)
            self._saved_s = snapshot.now_s

    # Devices

    def receive_scans(self, messages: Sequence[ScanMessage]) -> int:
        """Returns how many tags got a fix."""
        now_s = self.clock()
        scans = [clean_scan(message, now_s) for message in messages]
        self.sampling.hear(scans, now_s)
        self.pilots.hear(scans, self.snapshot)
        kinds = {message.tag: message.kind for message in messages if message.kind}
        self.tags.notice_people([tag for tag, kind in kinds.items() if kind == "person"])
        return self._move_assets(lambda: self._presence.locate(scans, kinds, self.clock()))

    def overhear(self, messages: Sequence[ScanMessage]) -> None:
        """From fixed receivers. Only adopted tags are tracked."""
        if scans := self.overheard.sift(messages):
            self.receive_scans(scans)

    def receive_surveyed(self, label: str, message: ScanMessage) -> None:
        self.posted_survey.hear(label, clean_scan(message, self.clock()), self.clock())

    def receive_positions(self, positions: Sequence[PositionMessage]) -> None:
        self.tags.notice_people([each.id for each in positions if each.kind == "person"])
        self._move_assets(lambda: self._presence.place(positions, self.clock()))

    def receive_path(self, path: PathMessage) -> None:
        self._loop.call(lambda: self._presence.show_path(path, self.clock()))

    def drive(self, senses: RobotSenses) -> Command:
        """Steer a robot that has no navigation of its own. The work is done on the caller's thread."""
        report, command = self.pilots.drive(senses, self.snapshot, self.clock())
        self.receive_robot(report)
        return command

    def receive_robot(self, report: RobotReport) -> None:
        self.receive_robots([report])

    def receive_robots(self, reports: Sequence[RobotReport]) -> None:
        placed = {"id", "x", "y", "floor", "radius_m", "heading_rad"}
        positions = [
            PositionMessage(kind="robot", **each.model_dump(include=placed))
            for each in reports
            if each.position
        ]

        def hear() -> None:
            for report in reports:
                self._dispatcher.hear(report, self.clock())
            self._presence.place(positions, self.clock(), overrule=True)

        self._loop.call(hear)

    def lose_robot(self, robot_id: str, reason: str) -> None:
        self._loop.call(lambda: self._dispatcher.lose(robot_id, reason))

    def forget_robot(self, robot_id: str) -> None:
        self._loop.call(lambda: self._dispatcher.forget(robot_id))
        self.pilots.forget(robot_id)
        did(f"forgot the robot {robot_id}")

    def erase(self, asset_id: str) -> None:
        """Forget a person or a tag for good. A device that goes on reporting starts a new history."""
        require(Role.ADMIN)
        if asset_id in self.snapshot.fleet.robots:
            raise InputError(f"{asset_id} takes orders. Forget it on the Fleet page first.")
        tag = self.tags.naming.tags.get(asset_id)
        if tag and tag.adopted:  # or receivers would bring it back meanwhile
            self.tags.change([asset_id], TagChange(adopted=False))
        with self._saving:
            self._loop.call(lambda: self._presence.remove(asset_id))
            delete_asset(self._database, asset_id)
        for part in (self.history, self.zones, self.alarms):
            part.erase(asset_id)
        self.deeds.erase([asset_id, tag.name] if tag and tag.name else [asset_id])
        self.sources.drop_excerpts()
        self.tags.erase(asset_id)  # last, as it is what hides a person
        self._database.scrub()
        did("erased a person or a tag, with all history")

    def _move_assets(self, command: Callable[[], Result]) -> Result:
        """A new asset is on disk before it is acknowledged. Its later moves follow within a second."""
        known = self.snapshot.assets.ids
        result = self._loop.call(command)
        if self.snapshot.assets.ids is not known:
            self.save_positions()
        return result

    # Missions

    def preview_trip(self, request: MissionRequest) -> Trip:
        """Moves nothing."""
        now = self.snapshot
        return plan_trip(request, now.floors, now.fleet, now.busiest_floor(), now.now_s)

    def send_robot(self, request: MissionRequest) -> Mission:
        trip = self.preview_trip(request)
        mission = Mission(
            stops=trip.stops,
            floor=trip.floor,
            robot=trip.robot,
            any_robot=request.robot is None,
            priority=request.priority,
            rounds=request.rounds,
            created_s=self.clock(),
        )
        mission = self._loop.call(lambda: self._dispatcher.add(mission))
        did(f"sent {mission.robot or 'a robot'} on mission {mission.id}")
        return mission

    def mission(self, mission_id: int) -> Mission:
        return self._loop.call(lambda: self._dispatcher.get(mission_id))

    def cancel_mission(self, mission_id: int) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.cancel(mission_id))
        did(f"cancelled mission {mission_id}")
        return mission

    def resume_mission(self, mission_id: int) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.resume(mission_id))
        did(f"resumed mission {mission_id}")
        return mission

    def resume_missions(self) -> None:
        self._loop.call(self._dispatcher.resume_all)
        did("resumed all missions")

    def prioritise_mission(self, mission_id: int, priority: Priority) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.prioritise(mission_id, priority))
        did(f"gave mission {mission_id} {priority} priority")
        return mission

    def hold_robots(self, held: bool) -> None:
        self._loop.call(lambda: self._dispatcher.hold(held))
        did("held all robots" if held else "released the hold on all robots")

    def _load_model(self) -> None:
        with self._loading:
            self._adopt(self.models.live(), self._floors)

    def _load_plans(self) -> None:
        with self._loading:
            floors = load_floors(self._database)
            floors.prepare_routes()
            self._adopt(self._model, floors)

    def _adopt(self, model: RadioModel | None, floors: Floors) -> None:
        """Do what is slow on the caller's thread, and then swap without a pause."""
        misfit = off_the_plan(model, floors) if model else None
        plan_of = Floors({}).plan_of if misfit else floors.plan_of  # the wrong walls are worse than none
        if model:
            rehearsal = Tracker(model)
            rehearsal.use_plans(plan_of)
            rehearsal.update([Scan("", 0.0, {model.transmitters[0]: -60.0})])

        def swap() -> None:
            self._model, self._misfit = model, misfit
            self._use_floors(floors)
            if model:
                self._presence.use(model, plan_of)

        self._loop.call(swap)

    def _show_places(self, floors: Floors) -> None:
        self._loop.call(lambda: self._use_floors(floors))

    def _use_floors(self, floors: Floors) -> None:
        self._floors = floors
        self._dispatcher.use(floors)
        self._site_revision += 1

    def _in_background(self, work: Callable[[], None]) -> Future[None]:
        """A twin that is stepped by hand waits, so that it does the same in every run."""
        return self._background.submit(work) if self.running else at_once(work)

    def _step(self) -> None:
        self._presence.step(self.clock())
        self.overheard.expire()
        self._dispatcher.step(self.snapshot.assets, self.clock())

    def _publish(self) -> None:
        self.snapshot = Snapshot(
            now_s=self.clock(),
            assets=self._presence.assets.snapshot(self.tags.naming),
            paths=self._presence.paths,
            fleet=self._dispatcher.snapshot(),
            floors=self._floors,
            model=self._model,
            misfit=self._misfit,
            measured_error_m=self._presence.live_error.mean_m,
            site_revision=self._site_revision,
        )
