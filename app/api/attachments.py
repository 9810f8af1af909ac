"""Replies that a browser saves as a file."""

from collections.abc import Iterator

from flask import Response

CSV, BYTES = "text/csv", "application/octet-stream"


def attachment(name: str, content: bytes | Iterator[bytes], media_type: str = CSV) -> Response:
    response = Response(content, mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
