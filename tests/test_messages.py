import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.messages import MissionRequest, PositionBatch, ScanBatch, parse, parse_point


@pytest.mark.parametrize("text", ["-12.5,3", "-12.5, 3", "-12.5 3", "-12,5; 3", "-12,5 3,0", "(−12.5 , 3)"])
def test_points_are_read_as_people_type_them(text):
    assert parse_point(text) == (-12.5, 3)


@pytest.mark.parametrize("text", ["", "5", "1,2,3", "a,b"])
def test_what_is_no_point_is_refused(text):
    with pytest.raises(InputError, match="not a point"):
        parse_point(text)


def test_milliseconds_numbered_tags_and_floors_as_text_are_understood():
    [scan] = parse(ScanBatch, b'{"scans": [{"tag": 7, "time": 1767261600500, "rssi": {}}]}').scans
    assert (scan.tag, scan.time) == ("7", 1767261600.5)
    floors = [parse(MissionRequest, {"goal": [0, 0], "floor": floor}).floor for floor in ("2", 2.0, "G")]
    assert floors == [2, 2, "G"]


def test_a_refusal_names_the_field():
    with pytest.raises(InputError, match=r"assets\.1\.x: .*finite"):
        parse(
            PositionBatch, {"assets": [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": float("nan"), "y": 0}]}
        )


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["scans", "tag", "rssi", "time", "goal", "floor"]), inner)
    ),
)


@given(JSON, st.sampled_from([ScanBatch, MissionRequest]))
def test_any_message_is_understood_or_refused(content, model):
    try:
        assert isinstance(parse(model, content), model)
    except InputError as error:
        assert ": " in str(error)
