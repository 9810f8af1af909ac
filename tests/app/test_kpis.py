import json
from pathlib import Path

import pytest

from twin.demo.shop import lab_shop
from twin.production.tables.write import write_shop

LOG = """Beginn,end,state,total count,rejects
2026-01-05 06:00,2026-01-05 13:00,1,19271,423
2026-01-05 08:00,2026-01-05 08:47,Jam,,
"""
MAPPED = "kpis log.csv --column time=Beginn --state 1=running --state jam=down --ideal-cycle-s 1"


@pytest.fixture(autouse=True)
def log(floortwin):
    Path("log.csv").write_text(LOG)


def test_a_mapped_log_gives_the_worked_example(floortwin):
    text = floortwin(*MAPPED.split(), "--by", "shift")
    assert "74.79%" in text and "down: Jam" in text
    period = "--since", "2026-01-05 08:00", "--until", "2026-01-05 09:00", "--time-zone", "Asia/Tokyo"
    whole = json.loads(floortwin(*MAPPED.split(), *period, "--json"))["whole"]
    assert whole["overall"]["availability"] == pytest.approx(13 / 60)


@pytest.mark.parametrize("option", ["--since", "--state", "--column", "--time-zone"])
def test_a_bad_option_is_named(floortwin, option):
    assert f"{option} soon" in floortwin(*MAPPED.split(), option, "soon", status=2)


def test_a_shop_gives_shifts_and_ideal_cycles_and_the_spelling_of_names(floortwin):
    shop = lab_shop(1_767_571_200)
    write_shop(shop, Path("shop.xlsx"), "Lab")
    order = shop.orders[0]
    step = shop.product_named[order.product].steps[0]
    way, work = step.ways[0], f"{order.name},{step.name}"
    rows = [f"2026-01-05 {hour}:00,{way.machine.upper()},{work},run,1,0" for hour in (10, 11)]
    Path("log.csv").write_text("\n".join(["time,machine,order,step,state,good,scrap", *rows]))
    report = json.loads(floortwin("kpis", "log.csv", "--shop", "shop.xlsx", "--by", "shift", "--json"))
    assert report["shifts"][0]["machines"][way.machine]["oee"] == pytest.approx(way.cycle_s / 3600)
    assert "In progress" in floortwin("kpis", "log.csv", "--shop", "shop.xlsx")
