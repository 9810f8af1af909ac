import pytest

from twin.errors import InputError
from twin.plan.read import read_plan
from twin.plan.units import METRES_PER_UNIT

CODES = {"in": 1, "ft": 2, "mm": 4, "cm": 5, "m": 6}


def drawn_in(unit, drafter):
    drafter.two_rooms()
    for y in (4, 7):
        drafter.door(10.1, y)
    drafter.line((3000, 3000), (3001, 3000))
    drafter.scale(1 / METRES_PER_UNIT[unit])
    return drafter


@pytest.mark.parametrize("header", CODES)
@pytest.mark.parametrize("unit", CODES)
def test_a_header_is_believed_only_if_it_is_right(new_drafter, unit, header):
    drafter = drawn_in(unit, new_drafter(units=CODES[header]))
    if header != unit:
        with pytest.raises(InputError, match=rf"\(20\.0 × 10\.0 m\): give --unit {unit}\."):
            drafter.read()
    plan = drafter.read(unit=None if header == unit else unit)
    assert (plan.unit, plan.width_m, plan.height_m) == (unit, pytest.approx(20), pytest.approx(10))


@pytest.mark.parametrize("unit", CODES)
def test_without_a_unit_the_doors_and_walls_decide_and_a_note_says_so(new_drafter, unit):
    plan = drawn_in(unit, new_drafter(units=0)).read()
    assert plan.unit == unit
    assert "The header gives no unit" in plan.notes[0]


def test_without_a_unit_or_evidence_the_user_is_asked(new_drafter):
    drafter = new_drafter(units=0)
    drafter.box(0, 0, 2000, 1000)
    with pytest.raises(InputError, match=r"no unit.*50\.8 × 25\.4 m.*20\.0 × 10\.0 m"):
        drafter.read()


def test_a_given_unit_is_refused_too_if_it_is_impossible(drafter):
    drafter.two_rooms()
    with pytest.raises(InputError, match=r"0\.02 × 0\.01 m, but a building is 2\.5 to 1500 m.*--unit m\."):
        drafter.read(unit="mm")


def test_a_given_unit_that_is_only_unlikely_is_kept_with_a_warning(drafter):
    plan = drawn_in("m", drafter).read(unit="ft")
    assert plan.width_m == pytest.approx(6.096, abs=0.001)
    assert "more like a drawing in metres" in plan.notes[0]


def test_a_file_with_no_header_is_not_taken_for_metres(tmp_path):
    corners = [(0, 0), (30000, 0), (30000, 20000), (0, 20000)]
    lines = "".join(
        f"0\nLINE\n8\n0\n10\n{x}\n20\n{y}\n11\n{to_x}\n21\n{to_y}\n"
        for (x, y), (to_x, to_y) in zip(corners, corners[1:] + corners[:1], strict=True)
    )
    (tmp_path / "bare.dxf").write_text(f"0\nSECTION\n2\nENTITIES\n{lines}0\nENDSEC\n0\nEOF\n")
    assert read_plan(tmp_path / "bare.dxf").bounds == (0, 0, 30, 20)
