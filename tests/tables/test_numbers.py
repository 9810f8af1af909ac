import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError


@pytest.fixture(scope="session")
def numbers(table_of):
    def read(*cells, separator="\t", **settings):
        text = f"machine{separator}parts\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
        return table_of(text, **settings).columns[1].numbers().tolist()

    return read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("−7", -7),
        ("– 7", -7),
        ("(7.5)", -7.5),
        ("7-", -7),
        ("+7", 7),
        ("'-7", -7),
        ("\uff11\uff12", 12),
        ("1,5E+02", 150),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12 PCS", 12),
    ],
)
def test_numbers_are_read_as_people_write_them(numbers, cell, value):
    assert numbers(cell, cell_units=("pcs",)) == [value]


@pytest.mark.parametrize("cell", ["", "-", "NaN", "n/a", "NULL", "None", "#DIV/0!", "#N/A", "-inf"])
def test_words_for_no_value_are_missing(numbers, cell):
    assert np.isnan(numbers(1, cell)[1])


@pytest.mark.parametrize("cell", ["about 3", "12 ft", "1,2,3", "1 2", "3-4", "1e999"])
def test_other_text_is_refused_with_its_line(numbers, cell):
    with pytest.raises(InputError, match=f"log.csv, line 3: '{cell}' in the column 'parts' is not a number"):
        numbers(1, cell)


def test_the_rest_of_the_column_settles_three_decimals(numbers):
    assert numbers("1,234", "2,5") == [1.234, 2.5]
    assert numbers("1,234", "2.5") == [1234, 2.5]
    assert numbers("1.234", "2,5") == [1234, 2.5]
    assert numbers("1,234", separator=";") == [1.234]


def test_decimals_or_thousands_is_asked_and_not_guessed(numbers):
    with pytest.raises(InputError, match=r"line 3: '1,234'.* option decimal"):
        numbers("7", "1,234")
    assert numbers("1,234", decimal="point") == [1234]
    assert numbers("1,234", decimal="comma") == [1.234]


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_hundredths_come_back_in_every_convention(numbers, hundredths, marks):
    values = [n / 100 for n in hundredths]
    assert numbers(*(f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values)) == values
