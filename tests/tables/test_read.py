import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.tables import Settings, cells, limits, read_table

CLEAN = "machine,parts\nlathe,12\nmill,7.5\n"


def contents(table):
    machine, parts = table.columns
    names, index = machine.labels()
    return [machine.name, parts.name], [names[at] for at in index], parts.numbers().tolist()


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN, [2, 3]),
        (gzip.compress(CLEAN.encode(), mtime=0), [2, 3]),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        ("machine;parts\nlathe;12\nmill;7,5", [2, 3]),
        (CLEAN.replace(",", "\t"), [2, 3]),
        (CLEAN.replace(",", " | "), [2, 3]),
        ("# machine  parts\nlathe    12\nmill     7.5\n", [2, 3]),
        ('"machine", "parts"\n"lathe", "12"\n"mill", "7,5"\n', [2, 3]),
        ("sep=;\n" + CLEAN.replace(",", ";"), [3, 4]),
        ("Shift report, hall 2\nTime,06:00\n\n" + CLEAN, [5, 6]),
        (",machine,parts,\n,lathe,12,\n,,,\n  \n,mill,7.5,\n,,,\n", [2, 5]),
        ("machine,parts\nlathe,12\n\ufeffmachine,parts\nmill,7.5\n", [2, 4]),
        ("machine,parts\n,[pcs]\nlathe,12\nmill,7.5\n", [3, 4]),
        ('machine,"parts\n(%)"\nlathe,12\nmill,7.5\n', [3, 4]),
        ("```csv\n" + CLEAN + "```\n", [3, 4]),
        (
            "machine,parts\nlathe,12\n# oil, and filter, changed\nmill,7.5\nTotal,19.5\nPrinted by Ann\n",
            [2, 4],
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_table_and_true_lines(table_of, content, lines):
    table = table_of(content)
    assert contents(table) == (["machine", "parts"], ["lathe", "mill"], [12, 7.5])
    assert table.lines.tolist() == lines


def test_rows_left_out_or_padded_are_reported(table_of):
    table = table_of("machine,parts,scrap\nlathe,12\nmill,7,1\nTotal,19,1\n")
    assert table.notes == (
        "Left out line 4: totals or remarks.",
        "Fewer cells than the header on line 2: the last columns were taken as empty.",
    )


def test_units_leave_the_name_but_other_brackets_stay(table_of):
    table = table_of("time [ms],length (Feet),width / cm,press (old)\n1,2,3,4\n")
    assert [(c.name, c.unit) for c in table.columns] == [
        ("time", "ms"),
        ("length", "ft"),
        ("width", "cm"),
        ("press (old)", ""),
    ]


def test_a_header_of_two_interlocking_rows_is_one(table_of):
    table = table_of("time,machine,parts,\n,,good,bad\n1,lathe,3,4\n")
    assert [column.name for column in table.columns] == ["time", "machine", "good", "bad"]
    assert table.lines.tolist() == [3]


def test_columns_may_be_numbered(table_of):
    table = table_of("1,2,10\n-5,NaN,-7\n")
    assert [column.name for column in table.columns] == ["1", "2", "10"]


def test_another_encoding_matters_only_in_a_column_that_is_used(table_of):
    content = "machine,parts\nlathe,1\nFräse,2\n".encode("cp1252")
    machine, parts = table_of(content).columns
    assert parts.numbers().tolist() == [1, 2]
    with pytest.raises(InputError, match=r"line 3: .* option encoding"):
        machine.labels()
    assert table_of(content, encoding="cp1252").columns[0].labels()[0] == ["Fräse", "lathe"]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "log.csv: the file is empty"),
        ("5,2\n3,4\n", {}, "no row of column names"),
        ("5.5\t2\n3\t4\n", {}, "no row of column names"),
        ("machine,parts\nlathe,1\nmill,7,5\n", {}, "line 3: it has 3 cells, but the header names 2"),
        ('machine,parts\n"lathe,1\nmill,2\n', {}, "line 2: a quotation mark is not closed"),
        (CLEAN.encode("utf-16"), {}, "option encoding"),
        (CLEAN, {"encoding": "klingon"}, "no known encoding"),
        (CLEAN, {"encoding": "utf-16"}, "encoding"),
        ('{"machine": "lathe"}', {}, "JSON"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cut short"),
        (b"PK\x03\x04 and no more", {}, "damaged or cut short"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(table_of, content, settings, message):
    with pytest.raises(InputError, match=message):
        table_of(content, **settings)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: it cannot be read"):
        read_table(tmp_path / "gone.csv", Settings(familiarity=len))


@pytest.mark.parametrize(
    ("limit", "value", "what"),
    [
        ("MAX_UNPACKED_BYTES", 5000, "bytes"),
        ("MAX_ROWS", 100, "rows"),
        ("MAX_CELLS", 100, "cells"),
        ("MAX_COLUMNS", 1, "columns"),
        ("MAX_LINE_CHARACTERS", 10, "characters"),
    ],
)
def test_limits_hold_for_the_unpacked_file(table_of, monkeypatch, limit, value, what):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"more than {value:,} {what}"):
        table_of(gzip.compress((CLEAN + "mill,1\n" * 30_000).encode()))


def test_values_survive_the_index_of_spellings_starting_afresh(table_of, monkeypatch):
    monkeypatch.setattr(cells, "_CELLS_A_BATCH", 100)
    monkeypatch.setattr(cells, "_SPELLINGS_REMEMBERED", 120)
    machine, parts = table_of("machine,parts\n" + "".join(f"m{n % 2},{n}\n" for n in range(1000))).columns
    assert parts.numbers().tolist() == list(range(1000))
    assert machine.labels()[0] == ["m0", "m1"]
    assert np.array_equal(machine.labels()[1], np.arange(1000) % 2)


@given(
    rows=st.lists(st.tuples(st.text('ab,;"\t\né', max_size=6), st.integers(-999, 999)), min_size=1),
    separator=st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_quotes_comes_back(table_of, rows, separator):
    named = [(f"m{name}.", parts) for name, parts in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("machine", "parts"), *named])
    _, machines, parts = contents(table_of(text.getvalue()))
    assert list(zip(machines, parts, strict=True)) == named


@given(st.binary(max_size=200))
def test_any_bytes_give_a_table_or_a_refusal(table_of, content):
    try:
        table = table_of(content)
    except InputError as error:
        assert str(error).startswith("log.csv")
    else:
        assert all(len(column) == len(table) for column in table.columns)
