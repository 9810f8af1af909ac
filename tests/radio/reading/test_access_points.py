import pytest

from twin.errors import InputError
from twin.radio.reading import read_access_points


@pytest.fixture
def points_of(tmp_path):
    def read(text):
        (tmp_path / "receivers.csv").write_text(text, encoding="utf-8")
        return read_access_points(tmp_path / "receivers.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "receiver,x,y,z\nDock,1.5,-30,2\nMill,4,-40,2\nDock,1.5,-30,2\n",
        "Access points\n\nNo;Model;Name;X (cm);Y (cm)\n1;U6;Dock;150;-3000\n2;U6;Mill;400,0;-4000\n",
        "AP_y,AP_x,SSID,AP\n-30,1.5,Plant,dock\n-40,4,Plant,mill\n",
        "id,x,y\ndock,1.5,-30\nmill,4,-40\n",
        "location,x,y\ndock,1.5,-30\nmill,4,-40\n",
    ],
)
def test_tables_as_people_keep_them_give_the_same_points(points_of, text):
    assert points_of(text) == [("dock", 1.5, -30, None), ("mill", 4, -40, None)]


def test_an_address_comes_before_a_nickname_and_floors_are_kept(points_of):
    assert points_of("name,MAC,x,y,floor\nDock,AA-BB-CC-00-11-22,1,2,G\n") == [
        ("aa:bb:cc:00:11:22", 1, 2, "G")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("receiver,x,y\na,1,2\nA,1,3\n", "line 3: 'A' .* at another position"),
        ("receiver,x,y\na,1,2\nb,,3\n", "line 3: 'b' .* has no position"),
        ("receiver,x,y\na,1,2\n,1,3\n", "line 3: the column 'receiver' is empty"),
        ("receiver,room\na,dock\n", "the column x is missing"),
        ("x,y,z\n1,2,3\n", "no column names the receivers"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(points_of, text, cause):
    with pytest.raises(InputError, match=f"receivers.csv.*{cause}"):
        points_of(text)


def test_the_receivers_of_a_real_office(data):
    points = read_access_points(data / "radio/ble-office/receivers.csv")
    assert (len(points), points[0]) == (12, ("sensor10", 7.0, 7.09, None))
