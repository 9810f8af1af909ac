"""What a user can tell the reader of a machine log."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from twin.file_options import DayOrMonthFirst, DecimalMark, Encoding, SheetName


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
    sheet: SheetName = None
    date_order: DayOrMonthFirst = None
    decimal: DecimalMark = None
    encoding: Encoding = None
