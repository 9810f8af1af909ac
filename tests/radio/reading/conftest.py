import pytest

from twin.radio.reading import SurveyOptions, read_fingerprints, read_recording, read_survey


def reader_of_text(read, folder):
    def read_text(text, **options):
        path = folder / "survey.csv"
        path.write_text(text, encoding="utf-8")
        return read(path, SurveyOptions(**options))

    return read_text


@pytest.fixture(scope="session")
def survey_of(tmp_path_factory):
    return reader_of_text(read_survey, tmp_path_factory.mktemp("survey"))


@pytest.fixture(scope="session")
def scans_of(tmp_path_factory):
    return reader_of_text(read_fingerprints, tmp_path_factory.mktemp("scans"))


@pytest.fixture(scope="session")
def recording_of(tmp_path_factory):
    return reader_of_text(read_recording, tmp_path_factory.mktemp("recording"))


@pytest.fixture(scope="session")
def heard():
    """Fingerprints as a dictionary a scan."""
    return lambda scans: [
        {name: dbm for name, dbm in zip(scans.transmitters, row, strict=True) if dbm}
        for row in scans.rssi_dbm.toarray().tolist()
    ]
