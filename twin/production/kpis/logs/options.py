"""What a user can tell the reader of a machine log."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class LogOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    columns: dict[str, str] = {}
    """For a role, the name of its column. An empty name drops the guess."""
    states: dict[str, str] = {}
    """For a value in the log, its state."""
    machine: str | None = Field(default=None, description="The machine's name, if no column gives it.")
    ideal_cycle_s: float | None = Field(
        default=None, gt=0, description="Seconds for one part at full speed, instead of the shop's."
    )
    reports: Literal["changes", "regularly", "stops", "stretches"] | None = Field(
        default=None,
        description="What gaps between rows mean: the state holds (changes), is unknown after a silence "
        "(regularly), is running (stops) or is unknown (stretches). Guessed from the rows.",
    )
    silence_s: float | None = Field(
        default=None, gt=0, description="Seconds with no row after which a machine is unknown."
    )
    sheet: str | None = Field(default=None, description="The workbook's sheet to read, by name.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="Whether 01/02/2026 has the day first (dmy) or the month first (mdy)."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, for numbers such as 1,234 that can be read both ways."
    )
    encoding: str | None = Field(
        default=None, description="The text encoding of a CSV file that is not UTF-8, such as cp1252."
    )
