import io
import zipfile

import pytest

from layouts.radio import survey
from tests.bench import rssi_at
from tests.connectors.plant import Plant
from twin.errors import InputError
from twin.messages import PositionMessage, ScanMessage
from twin.radio.sampling import FILE_NAMES, HEADER, Sample, SampleRequest
from twin.store.database import Database
from twin.store.files import add_file, file_content
from twin.store.replacing import backups, replace_site
from twin.tracking.tags import TagChange

ALICE = "badge-4711"


@pytest.fixture
def plant(database):
    plant = Plant(database)
    plant.twin.tags.change([ALICE], TagChange(name="Alice", kind="person"))
    return plant


def record(plant):
    plant.twin.map_survey.record(SampleRequest(tag=ALICE, spot=(2, 2)))
    plant.twin.receive_scans([ScanMessage(tag=ALICE, rssi=rssi_at(2, 2))])


def test_the_survey_on_the_map_names_no_hidden_person(plant):
    twin = plant.twin
    twin.tags.hide_names(True)
    record(plant)
    assert survey.tag_options(twin) == [{"label": "Person 1", "value": "hidden-1"}]
    assert "Recording Person 1" in str(survey.status(twin))
    twin.sampling.step(twin.clock() + 10)
    assert b"4711" not in twin.sampling.as_survey([1])


def test_erasing_reaches_the_samples_of_earlier_releases_and_a_recording(plant, database):
    twin, rows = plant.twin, f"1.5,{ALICE},ap1,-50,,2,2,0,\r\n".encode()
    twin.sampling.records.add(Sample(tag=ALICE, spot=(2, 2), floor=0, readings=1), rows)
    file_id = add_file(database, FILE_NAMES[0], io.BytesIO(HEADER + rows))
    record(plant)
    twin.erase(ALICE)
    assert (twin.sampling.recording, twin.sampling.recent_tags()) == (None, [])
    assert twin.sampling.records.get(1).tag == "a tag"
    nameless = HEADER + rows.replace(ALICE.encode(), b"a tag")
    assert twin.sampling.as_survey([1]) == file_content(database, file_id) == nameless


def test_erasing_reaches_the_backups_and_names_one_that_is_damaged(plant, database, tmp_path):
    plant.twin.receive_positions([PositionMessage(id=each, x=1, y=1) for each in (ALICE, "cart7")])
    with Database(tmp_path / "empty") as empty:
        backup = replace_site(database, empty, plant.bench.now_s)
    backup.with_name("before-import-9.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"not in before-import-9\.zip, which"):
        plant.twin.erase(ALICE)
    with zipfile.ZipFile(backups(database)[-1]) as archive:
        held = b"".join(map(archive.read, archive.namelist()))
    assert b"cart7" in held and ALICE.encode() not in held and b"Alice" not in held


def test_of_what_receivers_overhear_only_adopted_tags_are_repeated(plant):
    repeated = []
    plant.twin.when_scanned(repeated.extend)
    plant.twin.tags.change([ALICE], TagChange(adopted=True))
    plant.post("/passive", {"d": "gate", "s": {"bluetooth": {ALICE: -50, "stranger": -60}}})
    assert [(scan.tag, scan.rssi) for scan in repeated] == [(ALICE, {"gate": -50})]
