"""What a user can tell the reader where a file alone leaves two readings open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from twin.file_options import DayOrMonthFirst, DecimalMark, Encoding, SheetName


class SurveyOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sheet: SheetName = None
    not_heard: float | None = Field(
        default=None,
        description="The number that the file writes for a transmitter that was not heard, such as -110.",
    )
    unit: Literal["m", "cm", "mm", "in", "ft"] | None = Field(
        default=None, description="The unit of x and y, which are then converted to metres."
    )
    ignore: str | None = Field(
        default=None, description="Columns to leave out, by name, with commas between."
    )
    signals: str | None = Field(
        default=None,
        description="The columns that hold signal strengths, with commas between; * is a wildcard.",
    )
    place: str | None = Field(
        default=None, description="The column that names the place of each scan, if there is no x and y."
    )
    name_order: str | None = Field(
        default=None,
        description="What the numbers in the names of scan files are, such as x,y,scan for 3_2_1.txt.",
    )
    date_order: DayOrMonthFirst = None
    decimal: DecimalMark = None
    encoding: Encoding = None
    window_s: float | None = Field(
        default=None,
        ge=0.001,
        description="Seconds of readings that make one scan in a file with a row a reading (1).",
    )


NO_OPTIONS = SurveyOptions()
