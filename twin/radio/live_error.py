"""How far the radio is off, measured live on assets that also report a better position."""

import math
import statistics
from collections import OrderedDict

WINDOW_S = 600.0
FEWEST_SPOTS, MOST_SPOTS = 10, 1000


class LiveError:
    """Each square metre counts once, or a robot parked on a lucky spot would set the figure."""

    def __init__(self) -> None:
        self._spots: OrderedDict[tuple[int, int], tuple[float, float]] = OrderedDict()
        self.mean_m: float | None = None

    def add(self, known: tuple[float, float], fix: tuple[float, float], now_s: float) -> None:
        spot = round(known[0]), round(known[1])
        self._spots[spot] = now_s, math.dist(known, fix)
        self._spots.move_to_end(spot)

    def step(self, now_s: float) -> None:
        spots = self._spots
        while spots and (len(spots) > MOST_SPOTS or now_s - next(iter(spots.values()))[0] > WINDOW_S):
            spots.popitem(last=False)
        errors_m = [error_m for _, error_m in spots.values()]
        self.mean_m = statistics.fmean(errors_m) if len(errors_m) >= FEWEST_SPOTS else None
