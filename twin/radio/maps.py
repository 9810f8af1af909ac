"""Maps of a floor from its survey: one signal, the strongest, the number heard, and the position error.

Each is None where the survey has nothing to show on that floor, or lies wholly off the plan.
"""

import numpy as np
from numpy.typing import NDArray

from models.locating.readings import Floats
from twin.levels import LevelName
from twin.plan.model import Plan
from twin.radio.model import RadioModel
from twin.radio.workbench.confusion import Confusion
from twin.radio.workbench.grid import Grid, RadioMap
from twin.radio.workbench.surveyed import UNHEARD_DBM, SurveyedPlaces, mean_dbm

__all__ = ["RadioMap", "error_map", "heard_map", "places_on", "radio_map", "strongest_map"]

SIGNAL_CELLS = 25_000
ERROR_CELLS = 4_000
RIVALS = 96


def places_on(model: RadioModel, floor: LevelName) -> NDArray[np.bool_]:
    return np.array([level.floor == floor for level in model.levels])[model.places.level]


def radio_map(model: RadioModel, transmitter: str, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """In dBm, around the places that heard the transmitter."""
    return _spread(model, model.radio_map(transmitter), floor, plan)


def strongest_map(model: RadioModel, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """In dBm."""
    return _spread(model, np.fmax.reduce(mean_dbm(model), axis=1).astype(float), floor, plan)


def heard_map(model: RadioModel, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """How many transmitters the survey heard."""
    return _spread(model, np.isfinite(mean_dbm(model)).sum(axis=1).astype(float), floor, plan)


def error_map(model: RadioModel, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """The expected error of one scan in metres, over the whole plan where there is one.

    The radio map gives its shape and the places held out in training give its size. Away from the surveyed
    places it grows with the distance to them, and `no_fix` marks where they are out of reach.
    """
    here = places_on(model, floor)
    if not here.any():
        return None
    places = SurveyedPlaces(model.places.xy[here])
    grid = Grid.over(plan.footprint if plan else places.surroundings(places.reach_m), ERROR_CELLS)
    gap_m = places.gap_m(grid.points)
    surveyed = gap_m <= max(places.spacing_m, grid.cell_m)
    if not surveyed.any():
        return None

    dbm = mean_dbm(model)[here]
    dbm = dbm[:, np.isfinite(dbm).any(axis=0)]
    blend = places.blend(grid.points)
    # Far from the survey the blend is flat, which says nothing about the radio there.
    reached = gap_m <= max(places.reach_m, grid.cell_m)
    near = grid.only(reached)
    confusion = Confusion(near, np.arange(len(near.points)), RIVALS)
    margin_db = blend[reached] @ np.nan_to_num(dbm - UNHEARD_DBM)
    confused_m = confusion.error_m(confusion.contrast(margin_db.T))
    at_places_m = SurveyedPlaces(near.points).blend(places.xy) @ confused_m

    # Noise in the map makes the contrast of any one spot a poor witness, so it counts for half.
    shape = np.hypot(np.sqrt(blend @ at_places_m / at_places_m.mean()), gap_m / places.reach_m)
    error_m = shape * model.expected.mean_m / shape[surveyed].mean()
    at_reach_m = error_m * np.minimum(1, np.hypot(1, 1) / np.hypot(1, gap_m / places.reach_m))
    return grid.map_of(np.where(reached, error_m, at_reach_m + gap_m - places.reach_m), no_fix=~reached)


def _spread(model: RadioModel, at_places: Floats, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """NaN in `at_places` is a signal that was not heard."""
    here = places_on(model, floor)
    values = at_places[here]
    heard = np.isfinite(values)
    if not heard.any():
        return None
    places = SurveyedPlaces(model.places.xy[here])
    area = SurveyedPlaces(places.xy[heard]).surroundings(places.reach_m)
    if plan is not None:
        area = area.intersection(plan.footprint)
    if area.area == 0:
        return None
    grid = Grid.over(area, SIGNAL_CELLS)
    return grid.map_of(
        places.blend(grid.points) @ np.where(heard, values, min(UNHEARD_DBM, values[heard].min()))
    )
