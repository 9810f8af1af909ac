import sys

import pytest

from benchmarks.kills import kill_and_restart


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_what_was_acknowledged_outlasts_a_kill_under_load(tmp_path):
    found = kill_and_restart(tmp_path, kills=1, loaded_s=(0.0, 0.0))
    assert found.faults == []
    assert all(found.acknowledged.values()), found.acknowledged
