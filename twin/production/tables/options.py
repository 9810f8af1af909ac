"""What may be said about an uploaded file."""

from typing import Literal

from pydantic import ConfigDict, Field

from twin.file_options import DayOrMonthFirst, DecimalMark, Encoding
from twin.messages import Message
from twin.production.tables.rows import Kind


class UploadOptions(Message):
    model_config = ConfigDict(extra="forbid")

    mode: Literal["replace", "add"] = "replace"
    """Only orders can be added."""
    table: Kind | None = Field(
        default=None, description="Which table it is, if its name and headings do not say."
    )
    date_order: DayOrMonthFirst = None
    decimal: DecimalMark = None
    encoding: Encoding = None
