"""What a user may tell the plan readers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from twin.plan.model import Role

Unit = Literal["m", "cm", "mm", "in", "ft"]
Direction = Literal["right", "left", "up", "down"]


class PlanOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    unit: Unit | None = None
    """The unit of a drawing, in place of the one in its header."""
    walls: tuple[str, ...] = ()
    """These layers are the walls, and no others."""
    roles: dict[str, Role] = Field(default_factory=dict)
    """Roles by layer name, in place of the guessed ones."""
    metres_per_pixel: float | None = Field(default=None, gt=0)
    origin_px: tuple[float, float] | None = None
    """Column and row of a picture's pixel at (0, 0). Without it, the bottom-left corner after turning."""
    x_axis: Direction = "right"
    """Where +x points in a picture."""
    y_axis: Direction = "up"
