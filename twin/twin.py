"""The running twin, and each thing that a page, a route or a device can ask of it."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Self

from twin.access.acting import Role, did, require
from twin.access.deeds import Deeds
from twin.access.tokens import Tokens
from twin.devices.connections import Connections
from twin.devices.sources import Sources
from twin.editing.editor import Editor
from twin.errors import InputError, Unavailable
from twin.fleet.drivers import Drivers
from twin.fleet.mission_desk import MissionDesk
from twin.fleet.pilot.messages import Command, RobotSenses
from twin.fleet.pilot.pilots import Pilots
from twin.history.history import History
from twin.jobs.jobs import Jobs
from twin.live_floor import LiveFloor
from twin.loop import Clock, Repeater
from twin.messages import PathMessage, PositionMessage, RobotReport, ScanMessage
from twin.production.production import Production
from twin.radio.aligning import Aligning
from twin.radio.comparing.shelf import Comparisons
from twin.radio.inbox import Fix
from twin.radio.map_survey import MapSurvey
from twin.radio.retraining import Retraining
from twin.radio.shelf import ModelShelf
from twin.site.drawings import Drawings
from twin.site.places import Places
from twin.site.transfer import Transfer
from twin.snapshot import Snapshot
from twin.store.ageing import Ageing
from twin.store.database import Database
from twin.store.replacing import rewrite_backups
from twin.tracking.intake import Intake
from twin.tracking.overheard import Overheard
from twin.tracking.posted_survey import PostedSurvey
from twin.tracking.presence import clean_scan
from twin.tracking.stopped_clocks import StoppedClocks
from twin.tracking.tags import TagChange, Tags
from twin.traffic.roads import Roads
from twin.units import HOUR_S
from twin.watch.alarms import Alarms
from twin.watch.equipment import EquipmentWatch
from twin.watch.zones import ZoneWatch

SAVE_POSITIONS_S = 0.5
WATCH_S = 0.5
PLACE_POSTED_S = 2.0
TIDY_S = 5.0

log = logging.getLogger(__name__)


class Twin:
    """Every method may be called from any thread. `with twin:` runs it; tests may call `step` instead.

    Devices are served here, and all else by the parts that `__init__` lists.
    """

    def __init__(self, database: Database, clock: Clock = time.time) -> None:
        self.database, self.models, self.jobs = database, ModelShelf(database), Jobs(database)
        self.tags: Tags = Tags(database, clock, lambda: self._live.republish())
        self._live = live = LiveFloor(database, self.models, self.tags, clock)
        self._loop, self._presence, self._dispatcher = live.loop, live.presence, live.dispatcher
        self.clock, self.health, self.intake = clock, live.presence.health, Intake(live)
        self._stopped_clocks = StoppedClocks()
        self._scan_listeners: list[Callable[[Sequence[ScanMessage]], None]] = []
        jobs = self.jobs

        def now() -> Snapshot:
            return live.snapshot

        desk = MissionDesk(live)
        self.preview_trip, self.send_robot, self.mission = desk.preview_trip, desk.send_robot, desk.mission
        self.cancel_mission, self.prioritise_mission = desk.cancel_mission, desk.prioritise_mission
        self.resume_mission, self.resume_missions = desk.resume_mission, desk.resume_missions
        self.hold_robots = desk.hold_robots
        self.training = Retraining(database, jobs, self.models, now, live.load_model)
        self.drawings = Drawings(database, jobs, live.load_plans)
        self.comparisons = Comparisons(database, jobs, self.models)
        self.siting, self.sampling = self.training.siting, self.training.sampling
        self.map_survey = MapSurvey(self.training, self.models, now)
        self.aligning = Aligning(self.training, self.models, now)
        self.drivers = Drivers(database, jobs, now)
        self.pilots = Pilots(lambda: self.drivers.live)
        self.roads = Roads(database, jobs, clock)
        self.production = Production(database, jobs, clock, now)
        self.connections = Connections(database)
        self.sources = Sources(database, clock, lambda: self.tags.names_hidden)
        self.places = Places(
            database, lambda: now().floors, lambda: now().fleet.robots, live.show_places, live.loading
        )
        self.editor = Editor(
            database, now, self.places, self.siting, self.production.tables, self.training, live.load_plans
        )
        self.tokens, self.deeds = Tokens(database, clock), Deeds(database, clock)
        self.transfer = Transfer(database, jobs)
        self.overheard = Overheard(self.tags, clock)
        self.posted_survey = PostedSurvey(database, self.training, now)
        self.history = History(database, now, self.tags, clock, lambda: self.production.tables.shop)
        self.alarms = Alarms(database, self.tags, clock)
        self.zones = ZoneWatch(database, now, self.tags, self.alarms, clock)
        watched = self.health, self.overheard, self.sources, self.connections, self.production, self.roads
        self.equipment = EquipmentWatch(self.alarms, now, *watched, clock)
        self.chores = [
            Repeater("saving of positions", self.save_positions, SAVE_POSITIONS_S),
            Repeater("recording of history", self.history.record, SAVE_POSITIONS_S),
            Repeater("tidying of history", self.history.tidy_when_due, TIDY_S),
            Repeater("watch over zones", self.zones.step, WATCH_S),
            Repeater("watch over equipment", self.equipment.step, WATCH_S),
            Repeater("recording of samples", self.map_survey.step, SAVE_POSITIONS_S),
            Repeater("placing of posted scans", self.posted_survey.step, PLACE_POSTED_S),
            Repeater("forgetting of passers-by", self.overheard.expire, WATCH_S),
            Repeater("following of machines", self.editor.follow_tables, WATCH_S),
            Repeater("remembering of the time", Ageing(database, clock).remember, HOUR_S),
            self.production.thread,
        ]

    def __enter__(self) -> Self:
        for thread in (self._loop.thread, *self.chores, self.jobs.thread):
            thread.start()
        self.roads.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.jobs.close()
        self.roads.close()
        for thread in (*reversed(self.chores), self._loop.thread):
            thread.stop()
        for close in (self.save_positions, self.history.close, self.alarms.close):
            try:
                close()
            except Unavailable as error:
                log.warning("The last moments could not be stored. %s", error)

    @property
    def snapshot(self) -> Snapshot:
        return self._live.snapshot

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
    def lag_s(self) -> float:
        """Since the loop last ended a step well. One that hangs or keeps failing is still `running`."""
        return self._loop.lag_s

    @property
    def unlocated(self) -> Mapping[str, float]:
        """When each tag last sent a scan that gave no fix, as all do before there is a survey."""
        return self._presence.unlocated

    def step(self) -> None:
        self._loop.call(self._live.step)
        self.overheard.expire()

    def save_positions(self) -> None:
        self._live.save_positions()

    # Devices

    def when_scanned(self, listener: Callable[[Sequence[ScanMessage]], None]) -> None:
        """It hears the scans of tracked tags, by whichever way they came, once the twin has taken them."""
        self._scan_listeners.append(listener)

    def receive_scans(self, messages: Sequence[ScanMessage], fixes: Sequence[Fix | None] = ()) -> int:
        """Returns how many tags got a fix. `fixes` are those that a locator worker has made of the scans."""
        with self.intake.admitting([message.tag for message in messages]) as left_out:
            now_s = self.clock()
            timed = self._stopped_clocks.wound_on(messages, now_s)
            taken = [pair for pair in zip_longest(timed, fixes) if pair[0].tag not in left_out]
            scans = [clean_scan(message, now_s, fix) for message, fix in taken]
            messages = [message for message, _ in taken]
            self.sampling.hear(scans, now_s)
            self.pilots.hear(scans, self.snapshot)
            kinds = {message.tag: message.kind for message in messages if message.kind}
            self.tags.notice_people([tag for tag, kind in kinds.items() if kind == "person"])
            located = self.intake.locate(scans, kinds)
            for listener in self._scan_listeners:
                listener(messages)
        return located

    def overhear(self, messages: Sequence[ScanMessage]) -> None:
        """From fixed receivers. Only adopted tags are tracked."""
        if scans := self.overheard.sift(messages):
            self.receive_scans(scans)

    def receive_surveyed(self, label: str, message: ScanMessage) -> None:
        self.posted_survey.hear(label, clean_scan(message, self.clock()), self.clock())

    def receive_positions(self, positions: Sequence[PositionMessage]) -> None:
        with self.intake.admitting([each.id for each in positions]) as left_out:
            timed = self._stopped_clocks.wound_on(positions, self.clock())
            taken = [each for each in timed if each.id not in left_out]
            self.tags.notice_people([each.id for each in taken if each.kind == "person"])
            self._loop.call(lambda: self._presence.place(taken, self.clock()))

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

        self._live.hear_robots(hear)

    def lose_robot(self, robot_id: str, reason: str) -> None:
        self._loop.call(lambda: self._dispatcher.lose(robot_id, reason))

    def forget_robot(self, robot_id: str) -> None:
        self._loop.call(lambda: self._dispatcher.forget(robot_id))
        self.pilots.forget(robot_id)
        did(f"forgot the robot {robot_id}")

    # Privacy

    def erase(self, asset_id: str) -> None:
        """Forget a person or a tag for good. A device that goes on reporting starts a new history."""
        require(Role.ADMIN)
        if asset_id in self.snapshot.fleet.robots:
            raise InputError(f"{asset_id} takes orders. Forget it on the Fleet page first.")
        tag = self.tags.naming.tags.get(asset_id)
        if tag and tag.adopted:  # or receivers would bring it back meanwhile
            self.tags.change([asset_id], TagChange(adopted=False))
        for part in (self._live, self.history, self.zones, self.alarms, self.sampling):
            part.erase(asset_id)
        self.deeds.erase([asset_id, tag.name] if tag and tag.name else [asset_id])
        self.sources.drop_excerpts()
        self.tags.erase(asset_id)  # last, as it is what hides a person
        did("erased a person or a tag, with all history")
        try:
            self.database.scrub()
        finally:
            rewrite_backups(self.database, lambda backup: Twin(backup, self.clock).erase(asset_id))
