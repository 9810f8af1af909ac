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
MOST_CONFUSED = 5.0
"""Times the median. A place that hears next to nothing would otherwise set the scale of the whole map."""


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
    if not here.any() or model.names_places:
        return None
    places = SurveyedPlaces(model.places.xy[here])
    grid = Grid.over(plan.footprint if plan else places.surroundings(places.reach_m), ERROR_CELLS)
    gap_m = places.gap_m(grid.points)
    surveyed = gap_m <= max(places.spacing_m, grid.cell_m)
    if not surveyed.any():
        return None

    reached = gap_m <= max(places.reach_m, grid.cell_m)
    confused_m = places.blend(grid.points) @ _confused_m(places, mean_dbm(model)[here], grid.only(reached))
    shape = confused_m * np.hypot(1, np.minimum(gap_m / places.reach_m, 1))
    error_m = shape * model.expected.mean_m / shape[surveyed].mean()
    # A tag beyond the survey is placed at its edge, at best.
    return grid.map_of(error_m + (gap_m - places.reach_m).clip(min=0), no_fix=~reached)


def _confused_m(places: SurveyedPlaces, dbm: NDArray[np.float32], near: Grid) -> Floats:
    """The error at each place, as far as the radio map explains it. `dbm` is (places, radios)."""
    margin_db = np.nan_to_num(dbm[:, np.isfinite(dbm).any(axis=0)] - np.nanmin(dbm, initial=UNHEARD_DBM))
    confusion = Confusion(near, np.arange(len(near.points)), RIVALS)
    error_m = confusion.error_m(confusion.contrast((places.blend(near.points) @ margin_db).T))
    error_m = error_m.clip(max=MOST_CONFUSED * np.median(error_m))
    return np.asarray(SurveyedPlaces(near.points).blend(places.xy) @ error_m)


def _spread(model: RadioModel, at_places: Floats, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """NaN in `at_places` is a signal that was not heard."""
    here = places_on(model, floor)
    values = at_places[here]
    heard = np.isfinite(values)
    if not heard.any() or model.names_places:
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
