import pytest

from benchmarks.radio_sites import even_grid, generated_plan, simulated_survey
from twin.demo.radio import RadioField
from twin.radio.training import train


@pytest.fixture(scope="session")
def plan():
    return generated_plan("rooms", seed=300)


@pytest.fixture(scope="session")
def field(plan):
    return RadioField(plan, even_grid(plan, 10))


@pytest.fixture(scope="session")
def survey(plan, field):
    return simulated_survey(plan, field)


@pytest.fixture(scope="session")
def model(survey):
    return train(survey)
