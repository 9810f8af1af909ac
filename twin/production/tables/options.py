"""What may be said about an uploaded file."""

from typing import Literal

from pydantic import ConfigDict, Field

from twin.messages import Message
from twin.production.tables.rows import Kind


class UploadOptions(Message):
    model_config = ConfigDict(extra="forbid")

    mode: Literal["replace", "add"] = "replace"
    """Only orders can be added."""
    table: Kind | None = Field(
        default=None, description="Which table it is, if its name and headings do not say."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="For a date such as 01/02/2027."
    )
    decimal: Literal["point", "comma"] | None = Field(default=None, description="For a number such as 1,234.")
    encoding: str | None = Field(default=None, max_length=40, description="Of a CSV file that is not UTF-8.")
