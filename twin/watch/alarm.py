"""An alarm and its states, after ISA-18.2, and what a watcher says to raise one."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple, Self

from twin.store.records import Record

CROWD = ""
"""The source of the one alarm that stands for a flood. No real source has an empty name."""


class Priority(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class State(StrEnum):
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    RETURNED = "returned"
    """To normal, before anyone acknowledged it."""
    CLEARED = "cleared"


OPEN = (State.UNACKNOWLEDGED, State.ACKNOWLEDGED, State.RETURNED)


class Watch(NamedTuple):
    """One thing that is looked for: a rule, or a kind of fault."""

    key: str
    title: str
    priority: Priority
    on_delay_s: float
    off_delay_s: float
    link: str
    """The page that shows its sources."""
    sources: str
    """What they are, such as "machines"."""
    of_assets: bool = False
    """The sources are assets' ids, which are named only when they are shown."""


class Report(NamedTuple):
    """Any source that is in neither is normal."""

    watch: Watch
    found: Mapping[str, str]
    """What is wrong with each source. The words never name a person."""
    unsure: Collection[str] = ()
    """Those of which nothing is known now, as after a restart. Their alarms stay as they are."""


class Alarm(Record):
    watch: str
    title: str
    source: str
    asset: str | None = None
    words: str
    priority: Priority
    link: str
    state: State = State.UNACKNOWLEDGED
    raised_s: float
    since_s: float
    """When it last recurred."""
    times: int = 1
    crowd: int = 0
    """In a flood, how many sources it stands for."""
    crowd_seen: int = 0
    returned_s: float | None = None
    acknowledged_by: str | None = None
    acknowledged_s: float | None = None
    shelved_by: str | None = None
    shelved_until_s: float | None = None
    simulated: bool = False

    @property
    def acknowledged(self) -> bool:
        return self.acknowledged_s is not None

    @property
    def stands(self) -> bool:
        """Its cause is still there."""
        return self.returned_s is None

    @property
    def shelved(self) -> bool:
        return self.shelved_until_s is not None

    @property
    def urgency(self) -> tuple[bool, bool, int, float, int]:
        """Sorts the most urgent first."""
        return (
            not self.stands,
            self.acknowledged,
            list(Priority).index(self.priority),
            -self.raised_s,
            self.id,
        )

    def recurred(self, now_s: float) -> Self:
        again = self.changed(since_s=now_s, times=self.times + 1, returned_s=None)
        return again._with(acknowledged_by=None, acknowledged_s=None, crowd_seen=self.crowd)

    def returned(self, now_s: float) -> Self:
        return self._with(returned_s=now_s)

    def acknowledge(self, by: str, now_s: float) -> Self:
        return self if self.acknowledged else self._with(acknowledged_by=by, acknowledged_s=now_s)

    def shelve(self, by: str, until_s: float) -> Self:
        return self._with(shelved_by=by, shelved_until_s=until_s)

    def unshelved(self) -> Self:
        """One that still stands calls for a person anew."""
        back = self.changed(shelved_until_s=None)
        if self.stands:
            return back._with(acknowledged_by=None, acknowledged_s=None)
        return back.changed(state=State.CLEARED)

    def ended(self, now_s: float) -> Self:
        """Without a person's word, as when its rule is removed."""
        return self.changed(state=State.CLEARED, returned_s=self.returned_s or now_s, shelved_until_s=None)

    def _with(self, **fields: object) -> Self:
        alarm = self.changed(**fields)
        if alarm.stands:
            return alarm.changed(state=State.ACKNOWLEDGED if alarm.acknowledged else State.UNACKNOWLEDGED)
        # A shelved alarm stays open, or its next recurrence would come off the shelf.
        return alarm.changed(
            state=State.CLEARED if alarm.acknowledged and not alarm.shelved else State.RETURNED
        )
