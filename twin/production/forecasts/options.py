"""What a user can say where a file alone leaves it open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from twin.file_options import DayOrMonthFirst, DecimalMark, Encoding, SheetName

Kind = Literal["risk", "life"]


class FileOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sheet: SheetName = None
    date_order: DayOrMonthFirst = None
    decimal: DecimalMark = None
    encoding: Encoding = None


class HistoryOptions(FileOptions):
    machine: str | None = Field(default=None, description="The column that names the machine, or none.")
    time: str | None = Field(default=None, description="The column of times or cycles, or none.")
    failure: str | None = Field(default=None, description="The column that marks failures, or none.")
    failed_value: str | None = Field(
        default=None, description="What that column says at a failure, with commas between several."
    )
    kind: Kind | None = Field(
        default=None, description="Failure risk or remaining life. By default, what the history supports."
    )
    horizon: float | None = Field(
        default=None,
        ge=1e-6,
        le=1e12,
        description="The longest remaining life to tell apart, in hours or the time column's own unit. "
        "By default 60% of a usual life.",
    )
    ignore: str | None = Field(default=None, description="Columns to leave out, with commas between.")
    keep: str | None = Field(default=None, description="Columns to use though they look like leaks.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Shuffles stratified folds.")
