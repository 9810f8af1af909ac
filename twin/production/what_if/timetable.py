"""Converts between the clock and working time, which stands still outside the spans of work."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from twin.production.calendar import Span, merged_spans


class Timetable:
    def __init__(self, spans: Iterable[Span]) -> None:
        merged = merged_spans(spans)
        self._starts_s, self._ends_s = [span[0] for span in merged], [span[1] for span in merged]
        self._by_end_s = list(accumulate(b - a for a, b in zip(self._starts_s, self._ends_s, strict=True)))
        self.total_s = self._by_end_s[-1] if self._by_end_s else 0.0

    def worked_s(self, by_s: float) -> float:
        at = bisect_right(self._starts_s, by_s) - 1
        return self._by_end_s[at] - max(self._ends_s[at] - by_s, 0.0) if at >= 0 else 0.0

    def after(self, now_s: float, work_s: float) -> float:
        """When that much work is done. Infinite if the spans end first."""
        by_s = self.worked_s(now_s) + work_s
        at = bisect_left(self._by_end_s, by_s)
        if at == len(self._ends_s):
            return math.inf
        return max(now_s, self._ends_s[at] - (self._by_end_s[at] - by_s))

    def opens(self, now_s: float) -> float:
        """Now, or the start of the next span."""
        at = bisect_right(self._ends_s, now_s)
        return max(now_s, self._starts_s[at]) if at < len(self._ends_s) else math.inf
