"""A quick seeded run. For a long one: FLOORTWIN_FUZZ_SEEDS=20 pytest tests/app/fuzzing"""

import os

import pytest

from tests.access.plant import Plant
from tests.app.fuzzing.fuzzer import Fuzzer
from twin.devices.sources import Source
from twin.traffic.live import LiveTraffic
from twin.watch.webhook import Webhook

SEEDS = int(os.environ.get("FLOORTWIN_FUZZ_SEEDS", 1))
TRIES = 40 if SEEDS > 1 else 2


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """It calls no address that it is given: no connector runs, and the other two ways out are shut."""
    monkeypatch.setattr(LiveTraffic, "_open", lambda *_: None)
    monkeypatch.setattr(Webhook, "send", lambda *_: None)
    with Plant(tmp_path) as made:
        made.furnish()
        yield made


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_nearly_valid_request_breaks_a_route_the_twin_or_its_restart(plant, seed, caplog):
    fuzzer = Fuzzer(plant, seed)
    fuzzer.walk_events(2 * TRIES)
    assert Source("socket", "scans") in plant.twin.sources.known()
    fuzzer.walk(TRIES)
    fuzzer.read_all()
    fuzzer.restart()
    fuzzer.read_all()
    assert fuzzer.faults == {}
    assert [record for record in caplog.records if record.exc_info] == []
    assert len(fuzzer.accepted) > len(fuzzer.routes) / 2  # so it does get past the checks
