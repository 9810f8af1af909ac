"""A fitted forecaster, what is known of its quality, and its file of plain arrays."""

import io
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from models.arrays import indices, stored_arrays
from models.failures.intervals import Intervals
from models.failures.life import LifeModel
from models.failures.risk import RiskModel
from twin.errors import InputError
from twin.production.forecasts.inputs import Input, LeftOut, input_groups
from twin.production.forecasts.options import Kind

VERSION = 1

Validation = Literal["machine", "time", "stratified"]


class Quality(BaseModel):
    """On held-out readings."""

    model_config = ConfigDict(frozen=True)

    validation: Validation
    folds: int
    measure: Literal["PR-AUC", "RMSE"]
    score: float
    naive_score: float
    """The share of failures for a risk. For a life, the error of the usual time left at that age."""
    coverage: float | None
    """Of the 90% intervals, each fold's being set by the others. Unknown with a single fold."""


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    kind: Kind
    readings: int
    failures: int
    machine: str | None
    time: str | None
    date: str | None
    failure: str | None
    failed_value: str | None
    unit: str
    step: float
    """The usual time between readings."""
    counts_age: bool
    horizon: float | None
    inputs: tuple[Input, ...] = Field(min_length=1)
    left_out: tuple[LeftOut, ...]
    quality: Quality
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Forecaster:
    summary: Summary
    model: RiskModel | LifeModel
    intervals: Intervals

    def to_bytes(self) -> bytes:
        summary = np.frombuffer(self.summary.model_dump_json().encode(), np.uint8)
        arrays = {**self.model.to_arrays(), **self.intervals.to_arrays(), "summary": summary}
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, version=np.array([VERSION]), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes, name: str) -> Self:
        try:
            with stored_arrays(stored, "a forecaster", VERSION) as arrays:
                text = indices(arrays, "summary", None, below=256).astype(np.uint8).tobytes()
                summary = Summary.model_validate_json(text)
                width = input_groups(summary.inputs).shape[1]
                read = RiskModel.from_arrays if summary.kind == "risk" else LifeModel.from_arrays
                return cls(summary, read(arrays, width), Intervals.from_arrays(arrays))
        except ValueError as error:
            raise InputError(f"{name} is {error}. Make one with `floortwin forecast train`.") from None
