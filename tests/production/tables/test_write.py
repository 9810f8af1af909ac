import pytest
from openpyxl import load_workbook

from twin.demo.shop import generated_shop, lab_shop
from twin.errors import InputError
from twin.production.shop import Machine, Shop
from twin.production.tables.read import read_shop
from twin.production.tables.write import write_shop

MONDAY_S = 1_799_020_800


@pytest.mark.parametrize("name", ["shop.xlsx", "shop"])
@pytest.mark.parametrize(
    "shop",
    [
        lab_shop(MONDAY_S),
        lab_shop(MONDAY_S).model_copy(update={"time_zone": "Europe/Athens"}),  # orders are due at midnight
        generated_shop(1, MONDAY_S),
        generated_shop(2, MONDAY_S, machines=20),
    ],
)
def test_a_written_shop_reads_back_equal(tmp_path, name, shop):
    write_shop(shop, tmp_path / name, "Made up")
    assert read_shop(tmp_path / name, pytest.fail) == shop


def test_names_never_become_formulas(tmp_path):
    shop = Shop(machines=[Machine(name="=1+1", position=(-1.5, 2))])
    for name in ("shop.xlsx", "shop"):
        write_shop(shop, tmp_path / name, "Made up")
        assert read_shop(tmp_path / name) == shop
    assert load_workbook(tmp_path / "shop.xlsx")["Machines"]["A3"].data_type == "s"
    assert "\n'=1+1,-1.5," in (tmp_path / "shop" / "machines.csv").read_text("utf-8")


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "shop.xlsx").write_text("mine")
    for path in (tmp_path / "shop.xlsx", tmp_path):
        with pytest.raises(InputError, match="exists already"):
            write_shop(Shop(), path, "Made up")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
