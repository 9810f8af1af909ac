"""A site that takes each write up to its end, and then cannot commit it."""

from contextlib import contextmanager

import pytest

from twin.errors import Unavailable

FULL = "The disk is full."


@contextmanager
def outage(database):
    write, nested = database.write, []

    @contextmanager
    def failing_write():
        with write() as connection:
            is_outermost = connection not in nested
            nested.append(connection)
            yield connection
            if is_outermost:
                database.trouble = FULL
                raise Unavailable(FULL)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "write", failing_write)
        yield
