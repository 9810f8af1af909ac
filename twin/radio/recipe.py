"""Which model to fit to a survey, and on which of its readings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

ModelName = Literal[
    "default",
    "knn-euclidean",
    "knn-manhattan",
    "mknn",
    "forest",
    "tree",
    "svm",
    "bayes",
    "boosting",
    "mlp",
    "dense",
    "cnn-adam",
    "cnn-sgd",
    "cnn-rmsprop",
    "image-cnn",
]

MODEL_TITLES: dict[str, str] = {
    "knn-euclidean": "kNN, Euclidean",
    "knn-manhattan": "kNN, Manhattan",
    "mknn": "MKNN",
    "bayes": "Naive Bayes",
    "default": "Floortwin",
    "tree": "Decision tree",
    "forest": "Random forest",
    "svm": "SVM",
    "mlp": "MLP",
    "boosting": "Gradient boosting",
    "dense": "Dense network",
    "image-cnn": "Image CNN",
    "cnn-sgd": "1-D CNN, SGD",
    "cnn-rmsprop": "1-D CNN, RMSProp",
    "cnn-adam": "1-D CNN, Adam",
}
"""The quickest to fit comes first."""

DEFAULT_PLACE_CLASSIFIER: ModelName = "forest"


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: ModelName = Field(default="default", description="The model to fit.")
    ssid: str | None = Field(
        default=None, description="Use only the access points of these networks, with commas between."
    )
    pearson: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Use only transmitters that correlate with x or y at least this much, such as 0.24.",
    )
    weakest_dbm: float | None = Field(
        default=None, lt=0, description="Drop weaker readings as outliers, such as -120 for LoRa."
    )
    strongest_dbm: float | None = Field(
        default=None, le=0, description="Drop stronger readings as outliers, such as -50 for LoRa."
    )
    snr: bool = Field(default=False, description="Learn from signal-to-noise ratios as well.")
    grid_search: bool = Field(
        default=False, description="Try several settings of the model on places held out. Slower."
    )

    def method(self, *, names_places: bool) -> ModelName:
        """What is really fitted: the default locator needs coordinates."""
        return DEFAULT_PLACE_CLASSIFIER if names_places and self.model == "default" else self.model
