import os
import sys

import pytest

from twin.jobs.capped import MAX_MEMORY_BYTES, capped


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps memory.")
def test_work_that_wants_too_much_memory_has_no_result():
    assert capped(bytearray, 2 * MAX_MEMORY_BYTES) is None


def test_work_that_ends_its_process_has_no_result():
    assert capped(os._exit, 1) is None
