"""How a what-if is run."""

from pydantic import BaseModel, ConfigDict, Field


class Trial(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    runs: int = Field(default=30, ge=2, le=1000)
    days: float = Field(default=7.0, gt=0, le=366)
    spread: float = Field(default=0.1, ge=0, le=2)
    """The standard deviation of a lot's working time, as a share of its mean."""
    seed: int = Field(default=0, ge=0, lt=2**31)
