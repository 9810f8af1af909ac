import sys

import pytest

from app.cli import main
from tests.bench import survey_csv


@pytest.fixture
def floortwin(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds survey.csv, and gives its output or, on failure, its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FLOORTWIN_TOKEN", "unused")
    (tmp_path / "survey.csv").write_bytes(survey_csv())

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["floortwin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run
