"""A what-if's figures as they are written, with their 95% confidence intervals."""

import math

from twin.production.what_if.results import MEANINGS, Difference, Measure


def cells(found: Difference, measure: Measure) -> list[str]:
    """Baseline, changed and difference, all to the four digits of the larger side."""
    scale = MEANINGS[measure].scale
    size = max((abs(each.mean) * scale for each in (found.baseline, found.changed) if each), default=0.0)
    decimals = min(max(3 - math.floor(math.log10(size)), 0), 6) if size else 0
    return [
        f"{each.mean * scale:{sign}z,.{decimals}f} ± {(each.high - each.mean) * scale:,.{decimals}f}"
        if each
        else "unknown"
        for each, sign in ((found.baseline, ""), (found.changed, ""), (found.change, "+"))
    ]
