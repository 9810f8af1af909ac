"""From what a watch finds at each moment to alarms: the delays, and one alarm in place of a flood."""

from collections.abc import Iterable, Iterator, Mapping

from twin.watch.alarm import CROWD, Alarm, Report

FLOOD, FLOOD_S = 10, 600.0
"""ISA-18.2 calls more than ten alarms in ten minutes a flood."""
MOST_OPEN = 50
"""Of one watch."""


class Judge:
    """Of one watch. `alarms` are always its open ones, by their source."""

    def __init__(self) -> None:
        self._found_s: dict[str, float] = {}
        self._normal_s: dict[str, float] = {}

    def changes(self, report: Report, alarms: Mapping[str, Alarm], now_s: float) -> Iterator[Alarm]:
        """The alarms that are new, which have no id yet, and those that have changed."""
        watch, found = report.watch, report.found
        self._found_s = _since(self._found_s, found, now_s)
        if not (found or alarms):
            self._normal_s = {}
            return
        due = [source for source, s in self._found_s.items() if now_s - s >= watch.on_delay_s]
        new = [source for source in due if source not in alarms]
        room, crowd = _room(alarms, now_s), alarms.get(CROWD)
        doubtful = {*found, *report.unsure}
        if len(doubtful.difference(alarms)) > room:
            doubtful.add(CROWD)

        if len(new) > room:
            yield from _flood(report, new, crowd, now_s)
        elif not (crowd and crowd.stands):
            yield from (_raised(report, source, found[source], now_s) for source in new)

        for source in found.keys() & alarms.keys():
            alarm, told = alarms[source], {"words": found[source], "priority": watch.priority}
            if not alarm.stands and now_s - self._found_s[source] >= watch.on_delay_s:
                yield alarm.changed(**told).recurred(now_s)
            elif alarm.stands and (alarm.words, alarm.priority) != tuple(told.values()):
                yield alarm.changed(**told)

        normal = [source for source, alarm in alarms.items() if alarm.stands and source not in doubtful]
        self._normal_s = _since(self._normal_s, normal, now_s)
        for source, normal_s in self._normal_s.items():
            if now_s - normal_s >= watch.off_delay_s:
                yield alarms[source].returned(now_s)


def _since(known_s: Mapping[str, float], sources: Iterable[str], now_s: float) -> dict[str, float]:
    """Never later than now, or a clock that is set back would delay every alarm by as much."""
    return {source: min(known_s.get(source, now_s), now_s) for source in sources}


def _room(alarms: Mapping[str, Alarm], now_s: float) -> int:
    """How many more sources may have an alarm of their own now."""
    own = [alarm for source, alarm in alarms.items() if source != CROWD]
    recent = sum(abs(now_s - alarm.raised_s) < FLOOD_S for alarm in own)
    return max(min(FLOOD - recent, MOST_OPEN - len(own)), 0)


def _flood(report: Report, sources: list[str], alarm: Alarm | None, now_s: float) -> Iterator[Alarm]:
    """It calls again whenever it has doubled, so that acknowledging a small one hides no large one."""
    count = len(sources)
    words = f"{report.watch.title}: more {report.watch.sources} than can be listed one by one"
    if alarm is None:
        yield _raised(report, CROWD, words, now_s).changed(crowd=count, crowd_seen=count)
    elif not alarm.stands or (alarm.acknowledged and count >= 2 * alarm.crowd_seen):
        yield alarm.changed(crowd=count).recurred(now_s)
    elif count != alarm.crowd:
        seen = alarm.crowd_seen if alarm.acknowledged else count
        yield alarm.changed(crowd=count, crowd_seen=seen)


def _raised(report: Report, source: str, words: str, now_s: float) -> Alarm:
    watch = report.watch
    return Alarm(
        watch=watch.key,
        title=watch.title,
        source=source,
        asset=source if watch.of_assets and source != CROWD else None,
        words=words,
        priority=watch.priority,
        link=watch.link,
        raised_s=now_s,
        since_s=now_s,
    )
