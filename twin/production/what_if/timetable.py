"""Converts between the clock and working time, which stands still outside the spans of work."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from twin.production.calendar import Span
from twin.production.kpis.steps import from_spans


class Timetable:
    """Looks single moments up in plain lists, as a run asks far too often for NumPy."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.is_working = from_spans(list(spans))
        starts_s, ends_s = self.is_working.starts_s.reshape(-1, 2).T
        self._starts_s: list[float] = starts_s.tolist()
        self._ends_s: list[float] = ends_s.tolist()
        self._by_end_s: list[float] = self.is_working.integral(ends_s).tolist()
        self.total_s = self._by_end_s[-1] if self._by_end_s else 0.0

    def worked_s(self, by_s: float) -> float:
        at = bisect_right(self._starts_s, by_s) - 1
        if at < 0:
            return 0.0
        left_s = self._ends_s[at] - by_s
        return self._by_end_s[at] - left_s if left_s > 0 else self._by_end_s[at]

    def after(self, now_s: float, work_s: float) -> float:
        """When that much work is done. Infinite if the spans end first."""
        at = bisect_right(self._starts_s, now_s)
        if at and now_s + work_s <= self._ends_s[at - 1]:
            return now_s + work_s
        by_s = self.worked_s(now_s) + work_s
        at = bisect_left(self._by_end_s, by_s)
        if at == len(self._ends_s):
            return math.inf
        return max(now_s, self._ends_s[at] - (self._by_end_s[at] - by_s))

    def opens(self, now_s: float) -> float:
        """Now, or the start of the next span."""
        at = bisect_right(self._ends_s, now_s)
        if at == len(self._ends_s):
            return math.inf
        return now_s if now_s >= self._starts_s[at] else self._starts_s[at]
