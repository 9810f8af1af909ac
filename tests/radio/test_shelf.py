import io

import pytest

from tests.bench import survey_csv
from twin.errors import InputError
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.trained import train_on_file
from twin.site.floors import load_floors
from twin.store.files import add_file, file_on_disk


@pytest.fixture
def add(database):
    def train_and_add(**survey):
        file_id = add_file(database, "survey.csv", io.BytesIO(survey_csv(**survey)))
        with file_on_disk(database, file_id) as path:
            return ModelShelf(database).add(
                train_on_file(path, SurveyOptions(), Recipe()), [file_id], load_floors(database), 0
            )

    return train_and_add


def test_a_better_model_goes_live_and_the_previous_one_can_come_back(database, add):
    first, second = add(noise_db=3), add(noise_db=1)
    shelf = ModelShelf(database)
    assert [model.state for model in shelf.records.latest()] == ["live", "previous"]
    assert shelf.live().expected == second.expected
    shelf.use(first.id)
    assert [model.state for model in shelf.records.latest()] == ["previous", "live"]
    assert shelf.live().expected == first.expected
    with pytest.raises(InputError, match="live model"):
        shelf.remove(first.id)
    shelf.remove(second.id)
    assert len(shelf.records.latest()) == 1


@pytest.mark.parametrize(
    ("survey", "concern"),
    [
        ({"noise_db": 6}, "expected error"),
        ({"noise_db": 1, "written": lambda x, y: (x + 100, y)}, "outside the plan"),
        ({"noise_db": 1, "width_m": 4}, "covers only"),
        ({"noise_db": 1, "written": lambda x, y: (10 - x, y)}, "mirrored"),
        ({"noise_db": 1, "names": [f"wap{number}" for number in range(5)]}, "knows only 0"),
    ],
)
def test_the_operator_is_asked_about_a_doubtful_model(database, add, survey, concern):
    present, new = add(), add(**survey)
    assert new.state == "waiting"
    assert concern in new.outcome
    assert ModelShelf(database).live().expected == present.expected


def test_even_the_first_model_must_fit_the_plan(add):
    assert add(written=lambda x, y: (100 * x, 100 * y)).state == "waiting"
