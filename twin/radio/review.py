"""Whether a new model may go live by itself, or why the operator must be asked."""

import math

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from twin.radio.model import RadioModel
from twin.radio.survey import Fingerprints
from twin.site.floors import Floors

ENOUGH = 0.9
"""The share of places that must pass each check."""
WALL_SLACK_M = 1.0
HIT_RATE_SLACK = 0.02
PLACES_COMPARED = 200
OTHER_COORDINATES = "It may use another origin or unit, or be of another site."


def concerns(
    new: RadioModel, present: RadioModel | None, floors: Floors, present_is_predicted: bool
) -> tuple[str, ...]:
    found = [off_the_plan(new, floors)]
    if present is not None and new.names_places != present.names_places:
        found.append("One of the two models gives coordinates, and the other only names places.")
    elif present is not None:
        # A prediction's error is itself only predicted, and no match for a measured one.
        found += [
            None if present_is_predicted else _worse(new, present),
            _covers_less(new, present),
            _disagrees(new, present),
        ]
    return tuple(concern for concern in found if concern)


def off_the_plan(new: RadioModel, floors: Floors) -> str | None:
    inside: list[bool] = []
    for index, level in enumerate(new.levels):
        if level.place is None and (floor_plan := floors.at(level.floor)):
            places = shapely.points(new.places.xy[new.places.level == index])
            inside.extend(shapely.dwithin(floor_plan.plan.footprint, places, WALL_SLACK_M))
    if inside and np.mean(inside) < ENOUGH:
        return f"{1 - np.mean(inside):.0%} of the survey's places lie outside the plan. {OTHER_COORDINATES}"
    return None


def _worse(new: RadioModel, present: RadioModel) -> str | None:
    ours, theirs = new.expected, present.expected
    if round(ours.mean_m, 2) > round(theirs.mean_m, 2):
        return f"Its expected error is {ours.mean_m:.2f} m, and the present model's is {theirs.mean_m:.2f} m."
    level = "place" if new.names_places else "floor"
    if ours.level_hit_rate < theirs.level_hit_rate - HIT_RATE_SLACK:
        return (
            f"It finds the right {level} {ours.level_hit_rate:.0%} of the time, "
            f"and the present model {theirs.level_hit_rate:.0%}."
        )
    return None


def _covers_less(new: RadioModel, present: RadioModel) -> str | None:
    """A survey of one corner has a small error there, and no right answer anywhere else."""
    reach_m = max(present.expected.mean_m, _spacing_m(present))
    covered = 0
    for index, level in enumerate(present.levels):
        if level in new.levels:
            surveyed = KDTree(new.places.xy[new.places.level == new.levels.index(level)])
            distances_m, _ = surveyed.query(present.places.xy[present.places.level == index])
            covered += int(np.sum(distances_m <= reach_m))
    share = covered / len(present.places.xy)
    return f"It covers only {share:.0%} of the area that is covered now." if share < ENOUGH else None


def _spacing_m(model: RadioModel) -> float:
    places = np.unique(model.places.xy, axis=0)
    return float(np.median(KDTree(places).query(places, k=2)[0][:, 1]))


def _disagrees(new: RadioModel, present: RadioModel) -> str | None:
    """A mirrored survey, or one of other transmitters, scores well on itself and is still wrong here."""
    known = len(set(new.transmitters) & set(present.transmitters))
    if known < len(present.transmitters) / 2:
        return f"It knows only {known} of the present model's {len(present.transmitters)} transmitters."
    sample = slice(None, None, math.ceil(len(new.places.xy) / PLACES_COMPARED))
    typical_dbm = np.column_stack([new.radio_map(name)[sample] for name in new.transmitters])
    scans = Fingerprints(new.transmitters, csr_array(np.nan_to_num(typical_dbm).astype(np.float32)))
    gaps_m = np.hypot(*(present.locate(scans).xy - new.places.xy[sample]).T)
    gaps_m = gaps_m[np.isfinite(gaps_m)]
    if len(gaps_m) and np.median(gaps_m) > present.expected.p90_m:
        return (
            f"The present model puts its places about {np.median(gaps_m):.1f} m from where it says they are. "
            "Its axes may be swapped or mirrored, or transmitters may have moved."
        )
    return None
