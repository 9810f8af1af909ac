"""What the pages know of the site beyond its live state."""

from collections.abc import Callable
from dataclasses import dataclass

GUIDE_PATH = "/set-up"


@dataclass(frozen=True)
class SiteInfo:
    name: str
    simulated: bool = True
    sample_survey: Callable[[], bytes] | None = None
