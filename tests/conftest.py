import pytest
from hypothesis import settings

from benchmarks.report import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real plans and surveys."""
    if not DATA.is_dir():
        pytest.skip("The real data sets are absent: set FLOORTWIN_DATA to their folder.")
    return DATA
