import pytest

from twin.tables import Settings, read_table


def familiarity(headings):
    return len({name.casefold() for name, _ in headings} & {"machine", "parts", "time"})


@pytest.fixture(scope="session")
def table_of(tmp_path_factory):
    """Read text or bytes as a machine log."""
    path = tmp_path_factory.mktemp("tables") / "log.csv"

    def read(content, **settings):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Settings(familiarity=familiarity, **settings))

    return read
