"""Surveys, scans and recordings from the files that people bring."""

from importlib import import_module
from typing import TYPE_CHECKING

from twin.radio.reading.options import SurveyOptions

if TYPE_CHECKING:
    from twin.radio.reading.access_points import read_access_points
    from twin.radio.reading.files import Recording, read_fingerprints, read_recording, read_survey

__all__ = [
    "Recording",
    "SurveyOptions",
    "read_access_points",
    "read_fingerprints",
    "read_recording",
    "read_survey",
]


def __getattr__(name: str) -> object:
    """The readers load on first use, so that listing the options does not import polars and SciPy."""
    if name not in __all__:
        raise AttributeError(name)
    module = "access_points" if name == "read_access_points" else "files"
    return getattr(import_module(f"{__name__}.{module}"), name)
