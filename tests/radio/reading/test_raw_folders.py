import zipfile
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.levels import Level
from twin.radio.reading import SurveyOptions, read_fingerprints, read_survey
from twin.radio.reading.raw import folder as raw_folder


def scan(dbm=-50):
    return f"BSS 02:00:00:00:00:0a(on wlan0)\n\tsignal: {dbm}.00 dBm\n\tSSID: Plant\n"


@pytest.fixture(scope="module", params=["folder", "zip"])
def save(request, tmp_path_factory):
    home, numbers = tmp_path_factory.mktemp("raw"), count()

    def save_files(files):
        files = files if isinstance(files, dict) else dict.fromkeys(files, scan())
        path = home / str(next(numbers)) / "walk"
        path.parent.mkdir()
        if request.param == "zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in files.items():
                    archive.writestr(f"run_1_2/{name}", text)
            return path
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text, encoding="utf-8")
        return path

    return save_files


def spots(survey):
    return [(*xy, survey.levels[at].floor) for xy, at in zip(survey.xy.tolist(), survey.level, strict=True)]


@pytest.mark.parametrize(
    ("name", "options", "spot"),
    [
        ("x3.5_y2_1.txt", {}, (3.5, 2, 0)),
        ("Y=2 X=-3,5 (1).TXT", {}, (-3.5, 2, 0)),
        ("x3p5y2", {}, (3.5, 2, 0)),
        ("x-3_y-2.txt", {}, (-3, -2, 0)),
        ("x350cm_y2m_z1.2.txt", {}, (3.5, 2, 0)),
        ("x3/y2/1.txt", {}, (3, 2, 0)),
        ("3.5,2/scan1.txt", {}, (3.5, 2, 0)),
        ("(3.5, -2)/2.txt", {}, (3.5, -2, 0)),
        ("3_2/a.txt", {}, (3, 2, 0)),
        ("3_2_a.txt", {}, (3, 2, 0)),
        ("3.5_2.5", {}, (3.5, 2.5, 0)),
        ("scan-3-2.txt", {}, (3, 2, 0)),
        ("-3_-2_sample_4.txt", {}, (-3, -2, 0)),
        ("wlan0_3_2_2026-01-31_14-05-09.log", {}, (3, 2, 0)),
        ("Floor 2/3_2.txt", {}, (3, 2, 2)),
        ("1st floor/3_2.txt", {}, (3, 2, 1)),
        ("floor_G/3_2.txt", {}, (3, 2, "G")),
        ("f-1_x3_y2.txt", {}, (3, 2, -1)),
        ("3,5_2.txt", {"decimal": "comma"}, (3.5, 2, 0)),
        ("3_2_1.txt", {"name_order": "x,y,scan"}, (3, 2, 0)),
        ("1_3_2.txt", {"name_order": "floor,x,y"}, (3, 2, 1)),
        ("10_5_a.txt", {"unit": "ft"}, (3.048, 1.524, 0)),
    ],
)
def test_positions_come_from_names_as_people_write_them(save, name, options, spot):
    assert spots(read_survey(save([name]), SurveyOptions(**options))) == [spot]


@given(st.integers(-999, 999), st.integers(-999, 999), st.sampled_from(["x{}_y{}_7", "{}_{}_b", "{},{}/s1"]))
def test_any_position_survives_its_name(save, x_dm, y_dm, pattern):
    name = pattern.format(x_dm / 10, y_dm / 10).replace("s1", "scan1")
    assert spots(read_survey(save([f"{name}.txt"]))) == [(x_dm / 10, y_dm / 10, 0)]


def test_a_dash_before_a_floor_is_a_minus_only_beside_floors_without_one(save):
    assert spots(read_survey(save(["floor-1/3_2", "floor-2/3_2"]))) == [(3, 2, 1), (3, 2, 2)]
    assert spots(read_survey(save(["floor-1/3_2", "floor1/3_2"]))) == [(3, 2, -1), (3, 2, 1)]


@pytest.mark.parametrize(
    ("names", "places"),
    [
        (["Kitchen_1.txt", "Kitchen_2.txt", "paint shop-a.txt"], ["Kitchen", "paint shop"]),
        (["dock/scan1.txt", "dock/2.txt", "Mill 2/a.txt"], ["dock", "Mill 2"]),
        (["room_1.txt", "room_2.txt", "P1_1.txt", "P1_2.txt"], ["P1", "room_1", "room_2"]),
    ],
)
def test_names_that_are_only_words_are_places(save, names, places):
    survey = read_survey(save(names))
    assert survey.levels == tuple(Level(place=place) for place in places)
    assert not survey.xy.any()


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["3_2_1.txt"], "3_2_1.txt' holds 3 numbers.*name_order"),
        (["3,5_2.txt"], "option decimal"),
        (["1/3_2.txt", "2/3_2.txt"], "holds 3 numbers"),
        (["x3_5_y2.txt"], "spare number"),
        (["x-3-y-2.txt"], "may be minus signs"),
        (["point_3_2.txt"], "or a place and a count"),
        (["3_2.txt", "test.txt"], "test.txt' has no coordinates, unlike"),
        (["3_2.txt", "floor1/3_2.txt"], "has a floor, unlike"),
        (["kitchen_1_1.txt", "mill_1_1.txt"], "may not be x and y"),
        (["monday/scan1.txt", "monday/scan2.txt"], "neither a position nor a place"),
    ],
)
def test_ambiguous_names_are_refused_with_the_cause(save, names, cause):
    with pytest.raises(InputError, match=f"^walk: the name .*{cause}"):
        read_survey(save(names))


def test_strays_and_empty_scans_are_left_out_with_a_note(save):
    strays = {".DS_Store": "\0\0", "__MACOSX/._1_1.txt": "\0", "README.md": scan(), "todo.txt": "buy tape"}
    path = save(strays | {"1_10.txt": scan(-60), "1_2.txt": scan(-50) + scan(-52), "1_3.txt": ""})
    survey = read_survey(path)
    assert spots(survey) == [(1, 2, 0), (1, 2, 0), (1, 10, 0)]
    assert all(name in " ".join(survey.report.notes) for name in [*strays, "1_3.txt"])
    assert read_fingerprints(path).rssi_dbm.toarray().ravel().tolist() == [-50, -52, 0, -60]


@pytest.mark.parametrize(
    "table",
    [
        "file,x,y,floor\na/1.txt,1.5,2,1\nb/1.txt,3,4,2\ngone.txt,0,0,1\n",
        "Survey of the hall\n\nLog;X (cm);Y (cm);Level\nC:\\scans\\A\\1;150;200;1\n./b/1.TXT;300;400;2\n",
        "floor,y,x,point\n1,2,1.5,a\n2,4,3,b\n",
    ],
)
def test_an_index_table_places_the_files_it_lists(save, table):
    survey = read_survey(save({"a/1.txt": scan(), "b/1.txt": scan(), "c/2.txt": scan(), "where.csv": table}))
    assert spots(survey) == [(1.5, 2, 1), (3, 4, 2)]
    assert any("c/2.txt': not in the index" in note for note in survey.report.notes)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a/1.txt,1,2\na/1.txt,1,3", "line 3: .* at another position"),
        ("1.txt,1,2", "line 2: .* several folders"),
        ("other.txt,1,2", "line 2: .* is no scan file"),
        ("a/1.txt,one,2", "line 2: 'one' .* not a number"),
    ],
)
def test_a_faulty_index_is_refused_at_its_line(save, rows, cause):
    with pytest.raises(InputError, match=f"index.csv, {cause}"):
        read_survey(save({"a/1.txt": scan(), "b/1.txt": scan(), "index.csv": f"file,x,y\n{rows}\n"}))


@pytest.mark.parametrize(("table", "cause"), [("", "is empty"), ("file,x,y\n", "no rows")])
def test_an_empty_index_does_not_turn_the_names_into_places(save, table, cause):
    with pytest.raises(InputError, match=cause):
        read_survey(save({"a.txt": scan(), "index.csv": table}))


def test_a_folder_without_scans_or_past_the_limit_is_refused(save, monkeypatch):
    with pytest.raises(InputError, match="holds no output of iwlist"):
        read_survey(save({"survey.csv": "x,y,ap1\n1,2,-50\n"}))
    monkeypatch.setattr(raw_folder, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match="more than 50,000 bytes"):
        read_survey(save({"1_2.txt": scan() * 2000}))


def test_a_damaged_zip_is_refused(tmp_path):
    path = tmp_path / "walk.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("1_2.txt", scan())
    path.write_bytes(path.read_bytes().replace(b"Plant", b"Plank"))
    with pytest.raises(InputError, match=r"walk\.zip: the archive is damaged"):
        read_survey(path)


def test_a_single_file_is_a_survey_of_one_spot(tmp_path):
    path = tmp_path / "x1_y2.txt"
    path.write_text(scan() * 3, encoding="utf-16")
    assert spots(read_survey(path, SurveyOptions(encoding="utf-16"))) == [(1, 2, 0)] * 3
