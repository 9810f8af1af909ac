"""What a user may tell the plan readers."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from twin.errors import InputError
from twin.plan.terms import Bounds, Role

Unit = Literal["m", "cm", "mm", "in", "ft"]
Direction = Literal["right", "left", "up", "down"]
Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]
Shift = Annotated[float, Field(ge=-1e8, le=1e8)]
WITH_COMMAS = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)


class PlanOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    unit: Unit | None = None
    """The unit of a drawing, in place of the one in its header."""
    walls: tuple[str, ...] = ()
    """These layers are the walls, and no others."""
    roles: dict[str, Role] = Field(default_factory=dict)
    """Roles by layer name, in place of the guessed ones."""
    metres_per_pixel: float | None = Field(default=None, gt=0)
    """May be given as `distance`: the column and row of two pixels, and the metres between them."""
    origin_px: Annotated[tuple[Coordinate, Coordinate] | None, WITH_COMMAS] = None
    """Column and row of a picture's pixel at (0, 0). Without it, the bottom-left corner after turning."""
    x_axis: Direction = "right"
    """Where +x points in a picture."""
    y_axis: Direction = "up"
    page: int = Field(default=1, ge=1)
    """Of a PDF or TIFF."""
    crop: Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None, WITH_COMMAS] = None
    """Two opposite corners of the part to read: in a drawing's own units, or as columns and rows."""
    turn_deg: float = Field(default=0.0, ge=-360, le=360)
    """Anticlockwise about the drawing's origin."""
    shift_m: Annotated[tuple[Shift, Shift], WITH_COMMAS] = (0.0, 0.0)
    """Where the drawing's origin lies on the site."""

    @model_validator(mode="before")
    @classmethod
    def _scale_from_distance(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "distance" not in given:
            return given
        given = dict(given)
        if (distance := given.pop("distance")) is not None:
            if given.get("metres_per_pixel") is not None:
                raise InputError("Give the scale once: as a distance, or as metres per pixel.")
            given["metres_per_pixel"] = _metres_per_pixel(distance)
        return given

    @field_validator("crop")
    @classmethod
    def _least_corner_first(cls, crop: Bounds | None) -> Bounds | None:
        if crop is None:
            return None
        (left, right), (low, high) = sorted(crop[::2]), sorted(crop[1::2])
        if left == right or low == high:
            raise InputError("The crop has no area. Give two opposite corners.")
        return left, low, right, high

    def changed(self, changes: "PlanOptions") -> "PlanOptions":
        """With those options that `changes` was given outright. Roles are added to the earlier ones."""
        given = {name: getattr(changes, name) for name in changes.model_fields_set}
        earlier_roles = {} if changes.walls else self.roles
        return self.model_copy(update=given | {"roles": earlier_roles | changes.roles})


def _metres_per_pixel(distance: Any) -> float:
    try:
        numbers = distance.split(",") if isinstance(distance, str) else distance
        column, row, other_column, other_row, metres = map(float, numbers)
    except (TypeError, ValueError):
        raise InputError("Write the distance as COLUMN,ROW,COLUMN,ROW,METRES.") from None
    pixels = math.hypot(other_column - column, other_row - row)
    if not (pixels >= 1 and metres > 0):
        raise InputError("A scale needs two different points, and a distance above 0 m between them.")
    return metres / pixels
