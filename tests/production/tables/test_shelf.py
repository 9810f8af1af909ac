import io
import zipfile

import pytest
from flask import Flask
from openpyxl import load_workbook

from app.api.core import api_routes
from app.api.production import production_routes
from tests.bench import Bench
from twin.demo.shop import generated_shop, lab_shop
from twin.errors import InputError
from twin.plan.places import Station
from twin.production.shop import Machine, Order, Shop
from twin.production.tables.edits import Conflict, Edit, RefusedRow
from twin.production.tables.options import UploadOptions
from twin.production.tables.read import read_upload
from twin.production.tables.revise import with_edits, with_tables
from twin.production.tables.rows import HEADINGS
from twin.production.tables.shelf import VERSIONS_KEPT
from twin.production.tables.write import shop_file

MONDAY_S = 1_799_020_800.0


def new(table, *cells):
    return Edit(table=table, now=cells + ("",) * (len(HEADINGS[table]) - len(cells)))


def typed(tables, table, row, heading, text):
    was = tables.texts()[table][row - 1]
    now = [text if name == heading else cell for name, cell in zip(HEADINGS[table], was, strict=True)]
    return Edit(table=table, was=was, now=now)


def add_order(tables, name):
    order = Order(name=name, product="Pin", quantity=1, release_s=MONDAY_S + 0.123)
    tables.change(lambda shop: shop.model_copy(update={"orders": (*shop.orders, order)}))
    return order


@pytest.fixture
def bench(database):
    return Bench(database, robots=())


@pytest.fixture
def tables(bench):
    tables = bench.twin.production.tables
    tables.edit(
        [
            new("machines", "Saw"),
            new("machines", "Mill", "2", "3", "", "4"),
            new("routings", "Pin", "Cut", "", "Saw", "100 s"),
            new("routings", "Pin", "Turn", "Cut", "Mill", "1.2340"),
            new("products", "Pin", "5", "Steel"),
            new("materials", "Steel", "40"),
            new("orders", "A", "Pin", "10", "", "2027-02-01"),
            new("maintenance", "Saw", "2027-01-20 08:00", "2027-01-20 09:00"),
        ]
    )
    return tables


@pytest.fixture
def uploaded(tables, tmp_path):
    """The shop that a file would give, without the job round it."""

    def read(name, content, **options):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        found = read_upload(path, UploadOptions(**options), print)
        return (
            found
            if isinstance(found, Shop)
            else with_tables(tables.written, found, UploadOptions(**options), print)
        )

    return read


def test_a_shop_starts_with_one_machine_and_is_there_after_a_restart(bench, database):
    bench.twin.production.tables.edit([new("machines", "Total")])
    assert Bench(database).twin.production.tables.shop == Shop(machines=(Machine(name="Total"),))


def test_typed_cells_are_read_as_in_files_and_do_not_change_their_neighbours(tables):
    tables.edit(
        [
            typed(tables, "routings", 1, "Cycle time (min)", "12,5"),
            typed(tables, "settings", 3, "Value", "2 min"),
            new("orders", "B", "pin", "3", "31.01.2027 14:00"),
        ]
    )
    assert [step.ways[0].cycle_s for step in tables.shop.products[0].steps] == [750, 74.04]
    assert tables.shop.handling_s == 120
    assert tables.texts()["orders"][1] == ("B", "Pin", "3", "2027-01-31 14:00", "")


@pytest.mark.parametrize("shop", [lab_shop(MONDAY_S), generated_shop(1, MONDAY_S)], ids=["lab", "generated"])
def test_what_is_not_edited_stays_exactly_as_it_was(shop):
    assert with_edits(shop, [], print) == shop


@pytest.mark.parametrize(
    ("table", "row", "heading", "text", "cause"),
    [
        ("routings", 2, "Machine", "Mil", "Did you mean 'Mill'"),
        ("routings", 2, "Cycle time (min)", "-5", "must be a time"),
        ("routings", 1, "After", "Turn", "makes a loop"),
        ("orders", 1, "Due", "01/02/2027", "Write it as 2027-01-31"),
        ("products", 1, "Material", "Brass", "not among the materials"),
        ("settings", 1, "Value", "Berlin", "Europe/Berlin"),
    ],
)
def test_a_contradiction_is_refused_with_its_row_and_changes_nothing(
    tables, table, row, heading, text, cause
):
    before, edit = tables.shop, typed(tables, table, row, heading, text)
    with pytest.raises(RefusedRow, match=f"{table.title()}, row {row}: .*{cause}") as refusal:
        tables.edit([new("machines", "Lathe"), edit])
    assert (refusal.value.cells, tables.shop, len(tables.versions)) == (edit.now, before, 1)


def test_a_renamed_machine_is_renamed_wherever_it_is_named(tables):
    notes = tables.edit([typed(tables, "machines", 1, "Machine", "Band saw")])
    assert (
        tables.shop.products[0].steps[0].ways[0].machine == tables.shop.maintenance[0].machine == "Band saw"
    )
    assert len(notes) == 2


def test_edits_to_other_rows_and_tables_are_all_kept(tables):
    mine = [typed(tables, "orders", 1, "Quantity", "11"), new("orders", "B", "Pin", "1")]
    theirs = add_order(tables, "Theirs")
    tables.edit([typed(tables, "machines", 2, "Buffer (lots)", "9")])
    tables.edit(mine)
    assert [(each.name, each.quantity) for each in tables.shop.orders] == [("A", 11), ("Theirs", 1), ("B", 1)]
    assert (tables.shop.orders[1], tables.shop.machines[1].buffer) == (theirs, 9)


def test_a_row_that_another_changed_is_neither_overwritten_nor_deleted(tables):
    mine = typed(tables, "orders", 1, "Quantity", "11")
    tables.edit([typed(tables, "orders", 1, "Quantity", "12")])
    for edit in (mine, Edit(table="orders", was=mine.was)):
        with pytest.raises(Conflict, match="set Quantity to '12'"):
            tables.edit([edit])
    assert tables.shop.orders[0].quantity == 12


def test_undoing_keeps_what_a_program_has_added_since(tables):
    before = tables.shop.orders
    tables.edit([typed(tables, "orders", 1, "Quantity", "11"), new("machines", "Lathe")])
    theirs = add_order(tables, "Theirs")
    tables.undo(tables.last_change.id)
    assert (tables.shop.orders, len(tables.shop.machines)) == ((*before, theirs), 2)


def test_versions_are_bounded_and_a_program_does_not_push_them_out(tables):
    first, shop = tables.last_change, tables.shop
    for number in range(VERSIONS_KEPT + 2):
        add_order(tables, f"Order {number}")
    tables.restore(first.id)
    assert (tables.shop, len(tables.versions)) == (shop, 3)
    for robots in range(2, VERSIONS_KEPT + 2):
        tables.change(lambda shop, robots=robots: shop.model_copy(update={"robots": robots}), "Added a robot")
    assert len(tables.versions) == VERSIONS_KEPT


def test_stock_is_counted_when_its_number_changes_and_undoing_brings_the_count_back(bench, tables):
    first = tables.counted_s
    bench.now_s += 60
    tables.edit([new("machines", "Lathe")])
    assert tables.counted_s == first
    tables.edit([typed(tables, "materials", 1, "On hand", "35")])
    assert tables.counted_s == {"Steel": bench.now_s}
    tables.undo(tables.last_change.id)
    assert tables.counted_s == first


def test_a_machine_without_a_position_stands_at_the_station_of_its_name(bench, tables):
    revision = tables.revision
    for name, position in (("saw", (1, 1)), ("Mill", (8, 1))):
        bench.twin.places.add_station(Station(name=name, position=position))
    bench.run(0.1)
    assert [each.position for each in tables.shop.machines] == [(1, 1), (2, 3)]
    assert tables.revision > revision
    assert tables.texts()["machines"][0][1:3] == ("", "")


def test_one_table_replaces_only_itself_and_is_known_by_its_headings(tables, uploaded):
    shop = uploaded("export.csv", "Job;Part;Qty;Due date\nX;Pin;4;31.01.2027\n")
    assert [each.name for each in shop.orders] == ["X"]
    assert shop.model_copy(update={"orders": tables.shop.orders}) == tables.shop


def test_orders_can_be_added_but_not_twice(uploaded):
    shop = uploaded("more.csv", "Product,Quantity\nPin,4\n", mode="add")
    assert [each.name for each in shop.orders] == ["A", "Order 1"]
    with pytest.raises(InputError, match=r"more\.csv, line 3: 'a' .* listed twice"):
        uploaded("more.csv", "Order,Product,Quantity\nB,Pin,4\na,Pin,4\n", mode="add")


def test_bare_headings_empty_a_table_but_a_stray_line_does_not(uploaded):
    assert uploaded("orders.csv", "Order,Product,Quantity\n").orders == ()
    with pytest.raises(InputError, match="no rows"):
        uploaded("orders.csv", "The export failed, try again\n")


def test_uploaded_routings_bring_their_new_products(uploaded):
    shop = uploaded("routings.csv", "Product,Step,Machine,Cycle\nPin,Cut,Saw,1 min\nRod,Cut,Saw,2 min\n")
    assert [(each.name, each.lot_size) for each in shop.products] == [("Pin", 5), ("Rod", 1)]


def test_a_table_that_another_contradicts_is_refused_with_that_row(uploaded):
    with pytest.raises(InputError, match="Routings, row 2: 'Mill'"):
        uploaded("machines.csv", "Machine\nSaw\n")


@pytest.mark.parametrize(
    "name", ["shop.xlsx", "shop.zip", "orders.xlsx", *(f"{kind}.csv" for kind in HEADINGS)]
)
def test_a_download_uploads_as_the_same_shop(tables, uploaded, name):
    assert uploaded(name, shop_file(tables.written, name)) == tables.written


def test_routes_give_files_without_formulas_and_take_an_upload_as_a_job(bench, tables):
    server = Flask(__name__)
    server.register_blueprint(api_routes(bench.twin, None))
    server.register_blueprint(production_routes(bench.twin.production))
    client = server.test_client()

    job = client.put("/api/v1/shops/new.csv?mode=add", data="Order,Product,Qty\n=1+1,Pin,2").json["job"]
    add_order(tables, "Meanwhile")
    bench.twin.jobs.run_next()
    assert client.get(f"/api/v1/jobs/{job}").json["message"] == "new.csv added to the orders: 1 row."
    assert [each["name"] for each in client.get("/api/v1/shop").json["orders"]] == ["A", "Meanwhile", "=1+1"]

    assert b"\n'=1+1," in client.get("/api/v1/shop/files/orders.csv").data
    cell = load_workbook(io.BytesIO(client.get("/api/v1/shop/files/shop.xlsx").data))["Orders"]["A4"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert (
        len(zipfile.ZipFile(io.BytesIO(client.get("/api/v1/shop/templates/shop.zip").data)).namelist()) == 8
    )
    assert client.get("/api/v1/shop/files/shop.csv").status_code == 404
    assert client.put("/api/v1/shops/a.csv?mode=add&table=shifts", data="a").status_code == 422
    short = {"edits": [{"table": "orders", "now": ["B"]}]}
    assert client.patch("/api/v1/shop/rows", json=short).status_code == 422
