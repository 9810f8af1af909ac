"""The start of what `python -m benchmarks bad_input` runs in full."""

import re

import pytest

from benchmarks.files import samples
from benchmarks.files.damage import cases, verdict
from benchmarks.files.oversized import OVERSIZED
from benchmarks.files.readers import READERS

QUICK = {name: case for name, case in OVERSIZED.items() if not case.slow}


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    reader = READERS[name]
    found = [verdict(reader, case, tmp_path) for case in cases(name, reader, reader.cases)]
    assert not [each for each in found if each.startswith("fault")]


@pytest.mark.parametrize("case", QUICK.values(), ids=QUICK)
def test_a_file_past_a_limit_is_refused_with_that_limit(case, tmp_path):
    assert re.match(f"refused: .*{case.refusal}", verdict(READERS[case.reader], case.content(), tmp_path))


@pytest.mark.parametrize(
    ("name", "clean", "typed"),
    [
        ("long survey", "Wagen Süd", "Wagen\xa0Süd"),
        ("access points", "Halle Süd", "Halle\u202fSüd"),
        ("recording", "north", "\uff4eorth"),
        ("event log", "running", "\uff52unning"),
    ],
)
def test_a_name_typed_once_in_another_way_is_the_same_name(name, clean, typed, tmp_path):
    reader, results = READERS[name], []
    for text in (reader.sample(), reader.sample().replace(clean, typed, 1)):
        (tmp_path / reader.file).write_text(text, "utf-8")
        results.append(reader.read(tmp_path / reader.file))
    assert results[0] == results[1]


def test_a_zip_made_on_windows_may_part_its_folders_with_backslashes(tmp_path):
    files = {"maps\\map.yaml": samples.ROS_YAML, "maps\\map.pgm": samples.picture("PPM")}
    assert verdict(READERS["ROS map"], samples.zipped(files), tmp_path) == "read"


def test_a_locked_zip_is_refused_as_locked(tmp_path):
    content = bytearray(samples.ros_map())
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert "locked with a password" in verdict(READERS["ROS map"], bytes(content), tmp_path)


def test_an_ods_workbook_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"></table:table-cell>'
    rows = ("".join(map(cell.format, row)) for row in (("x", "y", "AP1"), (1, 2, -50)))
    path = tmp_path / "survey.ods"
    path.write_bytes(samples.ods("".join(f"<table:table-row>{row}</table:table-row>" for row in rows)))
    assert READERS["survey workbook"].read(path) == (("ap1",), [[1, 2]], [-50], [0])
