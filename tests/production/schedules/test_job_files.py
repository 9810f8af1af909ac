import pytest

from twin.errors import InputError
from twin.production.schedules.job_files import JobFile, read_job_file

PLAIN = "2 3\n2 2 1 5 3 4 1 2 0\n1 1 3 7\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "shop.fjs").write_bytes(text.encode(encoding))
        return read_job_file(tmp_path / "shop.fjs")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("2 3\n", "2 3 2\n"),
        PLAIN.replace("2 3\n", "2 3 1.33\n"),
        PLAIN.replace("2 3\n", "2 3 1,33\n"),
        PLAIN.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN + "\x1a",
        "\ufeff\n# a note\n" + PLAIN.strip(),
        "2 3\n2\n 2 1 5 3 4\n 1 2 0\n1\n 1 3 7.0",
        "2 3\n2 2 1 5 3 4\n1 2 0 1 1 3 7\n",
        "2 3\n2 2 0 5 2 4 1 1 0\n1 1 2 7\n",
        "2 3\n2 2 1 5 3 4 1 2 0\n1 2 3 7 3 9\n",
    ],
)
def test_files_are_read_as_people_have_them(read, text):
    assert read(text) == JobFile(3, [[{1: 5, 3: 4}, {2: 0}], [{3: 7}]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        ("2\n", "line 1: the line ends where the number of machines should be"),
        ("jobs machines\n", "line 1: the number of jobs is 'jobs'"),
        ("2 3 x\n", "line 1: 'x' is not a number"),
        ("2 3 1 4\n", "line 1: '4' follows the third number"),
        ("2 3\n", "line 1: the file ends where the number of steps of job 1"),
        ("2 3\n2 2 1 5 3 4 1 2\n1 1 3 7\n", "line 2: the line ends where a time for step 2 of job 1"),
        (PLAIN.replace("2 0", "2 0 9"), "line 2: '9' follows job 1"),
        (PLAIN + "1 1 1 1\n", "line 4: '1' follows job 2"),
        (PLAIN.replace("3 7", "4 7"), "line 3: a machine for step 1 of job 2 is '4'"),
        (PLAIN.replace("3 7", "0 7"), "line 3: machines 0 and 3 both occur"),
        (PLAIN.replace("7", "-7"), "line 3: a time for step 1 of job 2 is '-7'"),
        (PLAIN.replace("7", "7.5"), "line 3: a time .* must be a whole number"),
        (PLAIN.replace("7", "7" * 5000), "line 3: a time"),
        (PLAIN.replace("1 1 3 7", "1 0"), "line 3: the number of machines for step 1 of job 2 is '0'"),
        ("2 1\n" + ("10001" + " 1 1 1" * 10001 + "\n") * 2, "20,002 operations"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(read, text, cause):
    with pytest.raises(InputError, match=f"shop.fjs.*{cause}"):
        read(text)


def test_another_encoding_is_named_as_the_cause(read):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(PLAIN, "utf-16")
