import pytest

from tests.watch.control_room import ControlRoom


@pytest.fixture
def room(database):
    return ControlRoom(database)
