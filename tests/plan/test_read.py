import pytest

from twin.errors import InputError
from twin.plan.read import read_plan


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hall.DWG", b"AC1032", "Save As and the type DXF"),
        ("renamed.dxf", b"AC1032\0\0", "a DWG file under another name"),
        ("empty.dxf", b"", "no DXF file"),
        ("letter.dxf", b"Dear colleague,\nhere is the plan.\n", "no DXF file"),
        ("plan.svg", b"<svg>", r"Use one of \.dxf"),
        ("plan.png", b"not a picture", "damaged or of an unknown kind"),
        ("map.zip", b"not an archive", "not a zip"),
        ("map.yaml", b"image: a.pgm\nresolution: [1", "line 2 is not valid YAML"),
        ("map.yaml", b"just words", "needs image, resolution and origin"),
        ("map.yaml", b"image: a.pgm\nresolution: -1\norigin: [0, 0, 0]", "resolution: .*greater"),
        ("map.yaml", b"image: a.pgm\nresolution: 1\norigin: [0, 0, 0]", r"'a\.pgm' was not found"),
        ("grid.map", b"height 2\nwidth 2\nmap\n..\n.\n", "line 5 has 1 cells"),
        ("grid.map", b"height 1\nwidth 2\nmap\n.x\n", "line 4 holds 'x'"),
        ("grid.map", b"height 3\nwidth 2\nmap\n..\n", "height of 3, but 1 rows"),
        ("grid.map", b"height 1\nmap\n..\n", "width 64"),
        ("grid.map", b"\xff\xfe", "'map'"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_plan(tmp_path / name)


@pytest.mark.parametrize("name", ["gone.dxf", "gone.yaml", "gone.map", "gone.png", "gone.zip"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"^{name}: .*No such file"):
        read_plan(tmp_path / name)
