"""What Prometheus reads. A label is always one of the program's own words, and never a user's."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from app.sockets.feed import Feed
from twin.fleet.missions import UNFINISHED
from twin.fleet.state import Activity
from twin.jobs.jobs import JobState
from twin.twin import Twin
from twin.watch.alarm import Priority

PROCESS = CollectorRegistry()
"""What outlasts a twin, which each import replaces."""
ProcessCollector(registry=PROCESS)
REQUEST_SECONDS = Histogram(
    "floortwin_request_seconds",
    "Time until a reply begins, by the operation's id in OpenAPI.",
    ("operation", "status"),
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 5),
    registry=PROCESS,
)


@dataclass(frozen=True)
class Reading:
    """Taken only when Prometheus asks, so a scan pays nothing for it."""

    twin: Twin
    feed: Feed
    database_answers: bool

    def text(self) -> bytes:
        return generate_latest(PROCESS) + generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        yield from self._levels()
        yield from self._totals()
        yield from self._states()

    def _levels(self) -> Iterator[Metric]:
        now, audience = self.twin.snapshot, self.feed.audience
        for name, meaning, value in (
            ("loop_lag_seconds", "Time since the loop's last step. It steps every 0.1 s.", self.twin.lag_s),
            ("database_up", "1 if the database answers.", self.database_answers),
            ("assets", "Known assets.", len(now.assets.ids)),
            ("assets_seen", "Assets that were heard lately.", int(now.assets.seen(now.now_s).sum())),
            ("viewer_sockets", "Open sockets of viewers.", audience.viewers),
            ("device_sockets", "Open sockets of devices.", audience.devices),
        ):
            yield GaugeMetricFamily(f"floortwin_{name}", meaning, value)

    def _totals(self) -> Iterator[Metric]:
        twin = self.twin
        for name, meaning, value in (
            ("scans", "Scans taken.", twin.intake.scans_taken),
            ("ingest_refused", "Scans and positions refused as too many.", twin.intake.refused),
            ("frames_dropped", "Frames and events not sent to a slow reader.", self.feed.audience.dropped),
            ("missions_done", "Missions done.", twin.snapshot.fleet.missions_done),
        ):
            yield CounterMetricFamily(f"floortwin_{name}", meaning, value)
        told = Counter[tuple[str, str]]()
        for source in twin.sources.known():  # not by name, as an agent's is a user's
            report = twin.sources.report(source)
            told[source.transport, "accepted"] += report.accepted
            told[source.transport, "refused"] += report.refused
        messages = CounterMetricFamily("floortwin_messages", "From devices.", labels=("transport", "outcome"))
        for labels, count in told.items():
            messages.add_metric(labels, count)
        yield messages

    def _states(self) -> Iterator[Metric]:
        fleet, jobs, alarms = self.twin.snapshot.fleet, self.twin.jobs.unfinished(), self.twin.alarms.active()
        yield _by("activity", Activity, "robots", [each.activity for each in fleet.robots.values()])
        yield _by("state", UNFINISHED, "missions", [each.state for each in fleet.missions])
        yield _by("state", (JobState.QUEUED, JobState.RUNNING), "jobs", [each.state for each in jobs])
        yield _by("priority", Priority, "open_alarms", [each.priority for each in alarms])


def _by(label: str, words: Iterable[str], things: str, found: list[str]) -> Metric:
    """Each word has a sample, also at 0, so that no series comes and goes."""
    family = GaugeMetricFamily(f"floortwin_{things}", f"How many there are of each {label}.", labels=[label])
    for word in words:
        family.add_metric([str(word)], found.count(word))
    return family
