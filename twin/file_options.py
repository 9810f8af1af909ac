"""The options that every reader of tables offers, in the words that forms, `--help` and the API show."""

from typing import Annotated, Literal

from pydantic import Field

SheetName = Annotated[str | None, Field(description="The workbook's sheet to read, by name.")]
DayOrMonthFirst = Annotated[
    Literal["dmy", "mdy"] | None,
    Field(description="Whether 01/02/2026 has the day first (dmy) or the month first (mdy)."),
]
DecimalMark = Annotated[
    Literal["point", "comma"] | None,
    Field(description="The decimal mark, for numbers such as 1,234 that can be read both ways."),
]
Encoding = Annotated[
    str | None,
    Field(max_length=40, description="The text encoding of a CSV file that is not UTF-8, such as cp1252."),
]
