"""What a user can tell the reader where a file alone leaves two readings open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class SurveyOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sheet: str | None = Field(default=None, description="The workbook's sheet to read, by name.")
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
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="Whether 01/02/2026 has the day first (dmy) or the month first (mdy)."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, for numbers such as 1,234 that can be read both ways."
    )
    encoding: str | None = Field(
        default=None,
        description="The text encoding of a CSV file that is not UTF-8, such as cp1252 or utf-16.",
    )
    window_s: float | None = Field(
        default=None,
        ge=0.001,
        description="Seconds of readings that make one scan in a file with a row a reading (1).",
    )


NO_OPTIONS = SurveyOptions()
