"""What to compare, and how. The page, the API and the command all ask with this."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from twin.errors import InputError
from twin.radio.recipe import MODEL_TITLES, Recipe

NETWORKS = ("dense", "image-cnn", "cnn-sgd", "cnn-rmsprop", "cnn-adam")
"""The models that are trained with TensorFlow."""
DEFAULT_SECONDS = 20.0
MOST_SECONDS = 86_400.0

LabelKind = Literal["floors", "zones", "places"]


class Split(StrEnum):
    TEST_FILE = "test-file"
    PLACES = "places"
    TIME_BLOCKS = "time-blocks"
    RANDOM_80_20 = "80-20"
    RANDOM_70_30 = "70-30"
    K_FOLD = "k-fold"

    @property
    def optimistic(self) -> bool:
        """A random split tests on near copies of scans that the model was trained on."""
        return self in RANDOM_SPLITS


RANDOM_SPLITS = (Split.RANDOM_80_20, Split.RANDOM_70_30, Split.K_FOLD)
SPLIT_TITLES = {
    Split.TEST_FILE: "Test file",
    Split.PLACES: "Places held out",
    Split.TIME_BLOCKS: "Blocks of time held out",
    Split.RANDOM_80_20: "Random 80/20",
    Split.RANDOM_70_30: "Random 70/30",
    Split.K_FOLD: "Random k-fold",
}


class ComparisonRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    models: tuple[str, ...] = tuple(MODEL_TITLES)
    splits: tuple[Split, ...] = (Split.RANDOM_80_20,)
    """The random ones to run after the headline split, which always runs."""
    seconds: float = Field(default=DEFAULT_SECONDS, gt=0, le=MOST_SECONDS)
    """The time limit for one model on one split."""
    folds: int = Field(default=5, ge=2, le=20)
    seed: int = Field(default=0, ge=0, lt=2**31)
    labels: LabelKind | None = None
    """What accuracy and its kin are counted over. Without a choice, the survey decides."""
    recipe: Recipe = Recipe()
    """The options that every model gets."""

    @field_validator("models")
    @classmethod
    def _quickest_first(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in MODEL_TITLES:
                raise InputError(f"There is no model named {name!r}. Choose from: {', '.join(MODEL_TITLES)}.")
        if not names:
            raise InputError("Choose at least one model.")
        return tuple(name for name in MODEL_TITLES if name in names)

    @field_validator("splits", mode="before")
    @classmethod
    def _random_only(cls, splits: object) -> tuple[Split, ...]:
        if not isinstance(splits, list | tuple) or not all(split in RANDOM_SPLITS for split in splits):
            raise InputError(f"Only random splits can be added. Choose from: {', '.join(RANDOM_SPLITS)}.")
        return tuple(split for split in RANDOM_SPLITS if split in splits)

    def recipe_of(self, model: str) -> Recipe:
        return self.recipe.model_copy(update={"model": model})
