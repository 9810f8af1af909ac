import pytest

from tests.traffic.scenarios.running import FLOW, config


@pytest.fixture
def files(crossroads_config):
    """The files of a small scenario by name, for a test to change."""
    return {
        "a.sumocfg": config('<end value="90"/>'),
        "a.net.xml": crossroads_config.with_name("crossroads.net.xml").read_text(),
        "a.rou.xml": f"<routes>{FLOW}</routes>",
        "a.add.xml": "<additional/>",
    }
