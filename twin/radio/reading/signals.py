"""Which columns of a wide table hold signal strengths.

Names decide where they can, so that one row reads alike alone and among thousands. Values decide the rest.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from twin.radio.names import BLUETOOTH_UNAVAILABLE, NOT_HEARD_MARK, WEAKEST_DBM
from twin.radio.reading.layout import Layout, is_listed
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.strength import USUAL_FLOORS_DBM, Tally
from twin.radio.reading.vocabulary import Hint, hint_of
from twin.tables import Column
from twin.wording import listed

_SILENCES = (0, NOT_HEARD_MARK, BLUETOOTH_UNAVAILABLE, -150, 200, -200, 255, -255, 999, -999, -9999)
_STRONGEST_DBM = -10.0
_STRONGEST_MEDIAN_DBM = -20.0

_BY_NAME = "the name says it is something else"
_BY_VALUE = "the values are not signal strengths"
_STRANGER = "not named like the transmitters; if it is one, list them all in the option signals"


@dataclass(frozen=True)
class SignalColumns:
    taken: list[Column]
    notes: list[str]


def quoted(columns: list[Column]) -> str:
    names = [repr(column.name) if column.name else "one with no name" for column in columns]
    return listed(names, 12)


def find_signals(layout: Layout, options: SurveyOptions, *, is_survey: bool) -> SignalColumns:
    """Doubtful columns stay out of a survey. In scans they stay in, as a model skips unknown names."""
    candidates = layout.others
    if options.signals:
        reasons = {c: "not in the option signals" for c in candidates if not is_listed(c, options.signals)}
        guessed = []
    else:
        hints = {column: hint_of(column.name, column.unit) for column in candidates}
        reasons = _reasons_to_leave_out(hints, options.not_heard, is_survey)
        guessed = [column for column in candidates if hints[column] is Hint.NONE and column not in reasons]

    by_reason = defaultdict(list)
    for column, reason in reasons.items():
        by_reason[reason].append(column)
    notes = [f"Left out {quoted(columns)}: {reason}." for reason, columns in by_reason.items()]
    taken = [column for column in candidates if column not in reasons]
    if not taken:
        raise layout.table.source.error(
            f"no column holds signal strengths; it has {quoted(list(layout.table.columns))}. Give each "
            "transmitter a column of dBm (the option signals can name them), or give each reading a row "
            "with the columns receiver and rssi."
        )
    if guessed:
        notes.append(f"Took {quoted(guessed)} for transmitters by their values; the option ignore drops any.")
    return SignalColumns(taken, notes)


def _reasons_to_leave_out(
    hints: dict[Column, Hint], mark: float | None, is_survey: bool
) -> dict[Column, str]:
    reasons = {column: _BY_NAME for column, hint in hints.items() if hint is Hint.OTHER}
    certain = [column for column, hint in hints.items() if hint is Hint.TRANSMITTER]
    doubtful = [column for column, hint in hints.items() if hint in (Hint.RADIO, Hint.NONE)]
    if not doubtful:
        return reasons
    sign = _sign(certain, mark) or _sign(doubtful, mark) or -1
    families = _families(doubtful)
    for family in families:
        if not _could_be_signals(family, sign, mark, is_survey):
            reasons |= dict.fromkeys(family, _BY_VALUE)
    if is_survey:
        plausible = [family for family in families if family[0] not in reasons]
        reasons |= dict.fromkeys(_strangers(plausible, certain, hints, mark), _STRANGER)
    return reasons


def _families(columns: list[Column]) -> list[list[Column]]:
    """Columns such as b1, b2 and b3 stand or fall together, as one of them may never be heard."""
    by_stem = defaultdict(list)
    for column in columns:
        by_stem[re.sub(r"\d+", "#", column.name.casefold())].append(column)
    return list(by_stem.values())


def _strangers(
    plausible: list[list[Column]], certain: list[Column], hints: dict[Column, Hint], mark: float | None
) -> list[Column]:
    """Where most transmitters are named as such, another column must show that it goes unheard too."""
    named = certain + [column for family in plausible for column in family if hints[column] is Hint.RADIO]
    unnamed = [family for family in plausible if hints[family[0]] is Hint.NONE]
    if not named and unnamed and len(largest := max(unnamed, key=len)) >= 3:
        named = largest
        unnamed.remove(largest)
    if len(named) < 2 or sum(map(len, unnamed)) > len(named):
        return []
    marks = [NOT_HEARD_MARK, -200, mark or NOT_HEARD_MARK, *USUAL_FLOORS_DBM]
    named_have_gaps = _gap_share(named) > 0.01
    return [
        column
        for family in unnamed
        if _share_of(family, marks) < 0.1 and not (named_have_gaps and _gap_share(family) >= 0.1)
        for column in family
    ]


def _gap_share(columns: list[Column]) -> float:
    """The share of cells that are empty or 0."""
    filled = sum(counts[values != 0].sum() for values, counts in map(Column.tally, columns))
    return float(1 - filled / max(len(columns) * len(columns[0]), 1))


def _share_of(columns: list[Column], marks: list[float]) -> float:
    marked = sum(counts[np.isin(values, marks)].sum() for values, counts in map(Column.tally, columns))
    return float(marked / max(len(columns) * len(columns[0]), 1))


def _readings(columns: list[Column], mark: float | None) -> Tally:
    """The values, and their counts, that are not a usual way to say "not heard"."""
    tallies = [column.tally() for column in columns]
    values = np.concatenate([np.empty(0), *(values for values, _ in tallies)])
    counts = np.concatenate([np.empty(0, int), *(counts for _, counts in tallies)])
    is_reading = ~np.isin(values, [*_SILENCES, mark or 0])
    return values[is_reading], counts[is_reading]


def _sign(columns: list[Column], mark: float | None) -> int:
    """-1 if these columns write their minus signs, 1 if they do not, and 0 if they do not show."""
    values, counts = _readings(columns, mark)
    looks_like_dbm = (np.abs(values) > -_STRONGEST_MEDIAN_DBM) & (np.abs(values) < -WEAKEST_DBM)
    negative, positive = (counts[looks_like_dbm & side].sum() for side in (values < 0, values > 0))
    # Many things are positive, so even a minority of negative values speaks for signed readings.
    return -1 if 4 * negative > positive else int(positive > 0)


def _could_be_signals(family: list[Column], sign: int, mark: float | None, is_survey: bool) -> bool:
    cells = len(family) * len(family[0])
    numbers = sum(int(column.tally()[1].sum()) for column in family)
    if sum(column.text_cells() for column in family) > numbers:
        return False
    values, counts = _readings(family, mark)
    if not values.size:
        return not is_survey or len(family) >= 3 or _share_of(family, [NOT_HEARD_MARK]) > 0
    dbm = -sign * values
    if counts[(dbm > WEAKEST_DBM) & (dbm <= _STRONGEST_DBM)].sum() < 0.95 * counts.sum():
        return False
    if not is_survey:
        return True
    is_unbroken = counts.sum() == cells >= 8
    is_constant = is_unbroken and len(values) == 1
    is_counter = is_unbroken and len(values) == cells and (np.diff(np.sort(values)) == 1).all()
    is_loud = counts[dbm > _STRONGEST_MEDIAN_DBM].sum() > counts.sum() / 2
    return not (is_constant or is_counter or is_loud)
