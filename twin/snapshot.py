"""The whole live state at one moment. Pages, the API and the feed read this and nothing else."""

from dataclasses import dataclass

import numpy as np

from twin.fleet.state import Fleet
from twin.levels import Level, LevelName
from twin.radio.model import RadioModel
from twin.site.floors import Floors
from twin.store.assets import Assets
from twin.tracking.presence import ShownPath


@dataclass(frozen=True)
class Snapshot:
    now_s: float
    assets: Assets
    paths: tuple[ShownPath, ...]
    fleet: Fleet
    floors: Floors
    model: RadioModel | None
    misfit: str | None
    """Why the model and the plans seem not to belong together."""
    measured_error_m: float | None
    site_revision: int
    """Rises when a plan, a station, a zone or a model changes."""

    def floor_names(self) -> list[LevelName]:
        """Every floor that has a plan, a survey or an asset, lowest first."""
        levels = [*self._assets_by_level(), *(self.model.levels if self.model else ())]
        names = {level.floor for level in levels} | {name for name in self.floors.plans if name is not None}
        return sorted(names, key=lambda name: (isinstance(name, str), name)) or [0]

    def busiest_floor(self) -> LevelName:
        """The one to show first."""
        by_level = self._assets_by_level()
        return max(
            self.floor_names(), key=lambda floor: sum(n for at, n in by_level.items() if at.floor == floor)
        )

    def _assets_by_level(self) -> dict[Level, int]:
        codes, counts = np.unique(self.assets.rows["level"], return_counts=True)
        return {self.assets.levels[code]: count for code, count in zip(codes, counts.tolist(), strict=True)}


@dataclass(frozen=True)
class Kpis:
    assets_seen: int
    error_m: float | None
    error_is_measured: bool
    """Measured on assets that also report a better position; otherwise expected from the survey."""
    missions_done: int
    robot_use: float | None


def kpis(snapshot: Snapshot) -> Kpis:
    expected_m = (
        snapshot.model.expected.mean_m if snapshot.model and not snapshot.model.names_places else None
    )
    return Kpis(
        assets_seen=int(snapshot.assets.seen(snapshot.now_s).sum()),
        error_m=expected_m if snapshot.measured_error_m is None else snapshot.measured_error_m,
        error_is_measured=snapshot.measured_error_m is not None,
        missions_done=snapshot.fleet.missions_done,
        robot_use=snapshot.fleet.robot_use,
    )
