import re
import zipfile
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook

from twin.errors import InputError
from twin.production.tables.read import read_shop
from twin.tables import limits

ROUTING = "product,step,machine,cycle (s)"
MACHINES = "machine\nBand saw\nMill 1\nMill 2\n"
BERLIN = "setting,value\nTime zone,europe/berlin\n"


def berlin_s(*moment):
    return datetime(*moment, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Reads a folder of the tables given. By default a shaft is sawn."""

    def read_folder(**tables):
        for name, text in ({"routings": f"{ROUTING}\nShaft,Cut,Band saw,60\n"} | tables).items():
            (tmp_path / f"{name}.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_shop(tmp_path, notes.append)

    return read_folder


def workbook(**sheets):
    book = Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def steps_of(shop):
    return [(step.name, [way.machine for way in step.ways]) for step in shop.products[0].steps]


def test_routings_alone_are_a_shop(read):
    shop = read(orders="", shifts="shift,days,start,end\n")
    assert list(shop.machine_named) == ["Band saw"]
    assert (shop.orders, shop.shifts, shop.time_zone) == ((), (), "UTC")


def test_tables_are_read_as_people_type_them(read, notes):
    shop = read(
        machines="Our plant;;\n\nWork Centre;X [mm];Y [mm];Queue;Power;MTBF hrs;Owner\n"
        "Mill 2;-;-;-;-;-;-\nBand saw;1500;2000;unlimited;750 W;40;Ann\n;;;;;;\nMill 1;;;3;7,5 kW;never;Bo\n",
        routings="Part No.;Operation;Resource;cycle_time_min;Set-up;Scrap\n"
        "shaft;Cut;BAND SAW;1,5;;2%\n;Mill;mill1;90 s;0,5 h;1,5\n;;Mill 2;2;0;\n",
        products="Item,Batch size,Raw material\nShaft,10 pcs,steel bar\n",
        materials="Material,Stock,Delivery qty,Every\nSteel bar,120 kg,50,daily\n",
        orders='Job #,Item,Qty\n007,SHAFT,"1 200"\n',
    )
    _, saw, mill = shop.machines
    assert (saw.position, saw.buffer, saw.running_kw, saw.mtbf_s) == ((1.5, 2), None, 0.75, 144_000)
    assert (mill.position, mill.buffer, mill.running_kw, mill.mtbf_s) == (None, 3, 7.5, None)
    assert [tuple(dict(way).values()) for step in shop.products[0].steps for way in step.ways] == [
        ("Band saw", 90, 0, 0.02),
        ("Mill 1", 90, 1800, 0.015),
        ("Mill 2", 120, 0, 0),
    ]
    assert (shop.products[0].lot_size, shop.products[0].material) == (10, "Steel bar")
    assert (shop.materials[0].on_hand, shop.materials[0].delivery_every_s) == (120, 86_400)
    assert (shop.orders[0].name, shop.orders[0].product, shop.orders[0].quantity) == ("007", "Shaft", 1200)
    assert [note.split(": ")[1] for note in notes] == [
        "Left out the column 'Owner'.",
        "With no MTTR, failures cost no time on Band saw.",
    ]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Cycle time (min/part)", "1.5"),
        ("CycleTime in seconds", "90"),
        ("cycle (h)", "1.5 mins"),
        ("cycle", "0:01:30"),
        ("cycle", "1min 30s"),
        ("cycle (mm:ss)", "1:30"),
        ("time,unit", "0.025,Hours"),
    ],
)
def test_a_duration_takes_its_unit_from_wherever_it_stands(read, heading, cell):
    shop = read(routings=f"product,step,machine,{heading}\nShaft,Cut,Saw,{cell}\n")
    assert shop.products[0].steps[0].ways[0].cycle_s == 90


@pytest.mark.parametrize(
    "routings",
    [
        f"{ROUTING},after\nShaft,Mill,Mill 1,5,cut\nShaft,Cut,Band saw,5,-\nShaft,Mill,Mill 2,5,\n",
        f"{ROUTING},seq\nShaft,Mill,Mill 1 / Mill 2,5,100\nShaft,Cut,Band saw,5,20\n",
        f"{ROUTING}\nShaft,Cut,Band saw,5\nShaft,Mill,Mill 1,5\nPin,Cut,Band saw,5\nShaft,Mill,Mill 2,5\n",
    ],
)
def test_steps_follow_the_step_before_their_number_or_else_the_rows(read, routings):
    shop = read(machines=MACHINES, routings=routings)
    assert steps_of(shop) == [("Cut", ["Band saw"]), ("Mill", ["Mill 1", "Mill 2"])]


def test_other_tables_may_use_a_name_or_an_id(read, notes):
    shop = read(
        machines="Machine ID,Name\nM1,Lathe\nM2,Lathe\n",
        products="SKU,Product\n4711,Shaft\n",
        routings=f"{ROUTING}\n4711,Rough,m2,5\nShaft,Finish,M1,5\n",
        orders="sku,qty\n4711,5\n",
    )
    assert steps_of(shop) == [("Rough", ["M2"]), ("Finish", ["M1"])]
    assert (shop.orders[0].product, notes) == ("Shaft", [])


def test_units_may_have_a_row_of_their_own(read):
    (saw,) = read(machines="machine,power,mttr\n,W,hrs\nBand saw,750,2\n").machines
    assert (saw.running_kw, saw.mttr_s) == (0.75, 7200)


def test_steps_named_by_numbers_are_in_their_order(read):
    shop = read(routings=f"{ROUTING}\nShaft,Op 100,B,5\nShaft,Op 20,A,5\n")
    assert steps_of(shop) == [("Op 20", ["A"]), ("Op 100", ["B"])]


def test_a_column_of_step_numbers_orders_the_steps_named_beside_it(read):
    shop = read(routings="part,op,operation,machine,cycle (s)\nP,20,Mill,A / B,5\nP,10,Cut,C,5\n")
    assert steps_of(shop) == [("Cut", ["C"]), ("Mill", ["A", "B"])]


@pytest.mark.parametrize(("decimal", "quantity"), [("comma", 1000), ("point", 1)])
def test_the_settings_say_whether_a_count_has_thousands(read, decimal, quantity):
    shop = read(settings=f"setting,value\ndecimal,{decimal}\n", orders="product;qty\nShaft;1.000\n")
    assert shop.orders[0].quantity == quantity


def test_likely_slips_are_noted(read, notes):
    read(machines="machine,mtbf (h)\nBand saw,9\n", shifts="days,start,end\nMon,9,5\nWed,22,6\n")
    no_repairs, long_shift = notes
    assert "no MTTR" in no_repairs
    assert "write 17:00" in long_shift


def test_dates_are_in_the_shops_zone_and_a_bare_due_date_is_that_days_end(read):
    shop = read(
        settings=BERLIN,
        orders="product,qty,release,due\nShaft,1,03/02/2027,28/03/2027\n"
        "Shaft,1,2027-02-03T06:00Z,03/07/2027 2:00 pm\nShaft,1,,\n",
    )
    assert [(order.release_s, order.due_s) for order in shop.orders] == [
        (berlin_s(2027, 2, 3), berlin_s(2027, 3, 29)),
        (berlin_s(2027, 2, 3, 7), berlin_s(2027, 7, 3, 14)),
        (None, None),
    ]


@pytest.mark.parametrize(
    "columns",
    [
        "from,to\nBand saw,2027-01-06 22:00,2027-01-07 02:00",
        "date,start,end\nBand saw,6 Jan 2027,22:00,2:00",
        "start date,start time,end date,end time\nBand saw,06.01.2027,10 pm,07.01.2027,2 am",
        "start,duration (h)\nBand saw,2027-01-06 22:00,4",
    ],
)
def test_maintenance_may_be_written_in_several_ways(read, columns):
    (window,) = read(settings=BERLIN, maintenance=f"machine,{columns}\n").maintenance
    assert (window.start_s, window.end_s) == (berlin_s(2027, 1, 6, 22), berlin_s(2027, 1, 7, 2))


@pytest.mark.parametrize(
    ("cells", "days", "start", "end"),
    [
        ("Mon-Fri,6:00,14:00", (0, 1, 2, 3, 4), time(6), time(14)),
        ('"Sat, Sun",6 am,2:30 PM', (5, 6), time(6), time(14, 30)),
        ("Sunday to Tues,0.25,24:00", (0, 1, 6), time(6), time(0)),
        ("Weekdays + Sa,2200,6.30", (0, 1, 2, 3, 4, 5), time(22), time(6, 30)),
        ("1–3,6,14", (0, 1, 2), time(6), time(14)),
    ],
)
def test_shifts_are_read_as_people_write_them(read, cells, days, start, end):
    (shift,) = read(shifts=f"days,from,to\n{cells}\n").shifts
    assert (shift.days, shift.start, shift.end) == (days, start, end)


def test_settings_may_stand_side_by_side_and_settle_what_is_ambiguous(read):
    shop = read(
        settings="robots,handling (min),date order,decimal,encoding\n3,0.5,mdy,point,cp1252\n",
        routings=f"{ROUTING}\nShaft,Cut,Säge,5\n".encode("cp1252"),
        orders='product,qty,due\nShaft,"1,200",01/02/2027\n',
    )
    assert (shop.robots, shop.handling_s, shop.machines[0].name) == (3, 30, "Säge")
    assert (shop.orders[0].quantity, shop.orders[0].due_s) == (1200, berlin_s(2027, 1, 3, 1))


def test_a_misspelt_column_or_table_is_not_dropped_in_silence(read, notes):
    read(routings=f"{ROUTING},setpu time\nShaft,Cut,Saw,5,9\n", odrers="product,qty\nShaft,1\n")
    assert "Left out 'odrers'" in notes[0]
    assert "'setpu time'. Did you mean 'set-up time'?" in notes[1]


@pytest.mark.parametrize(
    ("table", "text", "refusal"),
    [
        ("routings", f"{ROUTING}\n\nShaft,Cut,Bnad saw,5", "line 3: 'Bnad saw' .* Did you mean 'Band saw'"),
        ("routings", f"{ROUTING}\nShaft,Cut,Mill 1,-5", "line 2: '-5' in the column 'cycle' must be a time"),
        ("routings", f"{ROUTING}\nShaft,Cut,Mill 1,", "line 2: the column 'cycle' is empty"),
        ("routings", f"{ROUTING}\nShaft,Cut,Mill 1,5 kW", "line 2: .* no unit for it"),
        ("routings", f"{ROUTING},setup (s)\nShaft,Cut,Mill 1,5,NaN", "line 2: 'NaN' .* not a number"),
        ("routings", f"{ROUTING},setup\nShaft,Cut,Mill 1,5,10", "line 2: '10' .* has no unit"),
        ("routings", f"{ROUTING},setup\nShaft,Cut,Mill 1,5,1:30", "line 2: .* hours and minutes, or"),
        ("routings", f"{ROUTING},scrap\nShaft,Cut,Mill 1,5,0.5", "line 2: .* a share or a percentage"),
        ("routings", f"{ROUTING},scrap\nShaft,Cut,Mill 1,5,120%", "line 2: .* from 0% to 100%"),
        ("routings", f"{ROUTING}\nShaft,Cut,Mill 1,5\nShaft,cut,mill 1,6", "line 3: .* listed twice"),
        ("routings", f"{ROUTING},after\nP,A,Mill 1,5,\nP,B,Mill 1,5,C\nP,C,Mill 1,5,B", "line 3: .* a loop"),
        ("routings", f"{ROUTING},after\nP,A,Mill 1,5,A", "line 2: .* loop: 'A' after 'A'"),
        ("routings", f"{ROUTING},after\nP,A,Mill 1,5,\nP,B,Mill 1,5,A\nP,C,Mill 1,5,A", "line 4: both 'B'"),
        ("routings", f"{ROUTING},after\nP,Cut,Mill 1,5,\nP,B,Mill 1,5,Cutt", "line 3: .* Did you mean 'Cut'"),
        ("routings", "product,step,machine\nShaft,Cut,Mill 1", "no column 'cycle time'"),
        ("routings", f"{ROUTING},Cycle (min)\nShaft,Cut,Mill 1,5,5", "the column 'Cycle' twice"),
        ("machines", f"{MACHINES}MILL 1", "line 5: 'MILL 1' .* listed twice"),
        ("machines", "machine,x,y\nBand saw,1,", "line 2: a position needs both"),
        ("machines", "machine,x,y\nBand saw,1,1e30", "line 2: the position"),
        ("routings", f"{ROUTING}\nP,A,Mill 1,5\nP,B,Mill 1,5\nP,A,Mill 2,5", "line 4: 'A' comes again"),
        ("orders", "product;qty\nShaft;500\nShaft;1.000", "line 3: .* decimals or thousands"),
        ("orders", "product,qty,due date,delivery\nShaft,5,2027-01-05,2027-01-06", "line 2: .* another day"),
        ("maintenance", "machine,from,to,duration\nMill 1,2027-01-05 8:00,9:00,5 h", "line 2: .* is longer"),
        ("products", "product\nShaft\nPin", "line 3: 'Pin' .* 0 steps"),
        ("materials", "material;on hand\nBar;1.200", "line 2: .* decimals or thousands"),
        ("materials", "material,on hand,delivery\nBar,5,5", "line 2: .* never comes"),
        ("orders", "product,qty\nShafts,5", "line 2: .* Did you mean 'Shaft'"),
        ("orders", "product,qty\nShaft,2.5", "line 2: .* whole number"),
        ("orders", "product,qty\nShaft,1e8", "line 2: .* limit of 500,000 lots"),
        ("orders", "order,product,qty\nA,Shaft,5\nA,Shaft,5", "line 3: 'A' .* listed twice"),
        ("orders", "product,qty,release,due date\nShaft,5,2027-01-05,2027-01-04", "line 2: .* not after"),
        ("orders", "product,qty,due\nShaft,5,01/02/2027", "line 2: .* day or the month .* settings table"),
        ("orders", "product,qty,due\nShaft,5,2027-02-30", "line 2: .* not a time"),
        ("orders", "product,qty,due\nShaft,5,14:00", "line 2: .* has no date"),
        ("orders", "product,qty,due\nShaft,5,480", "line 2: .* not a date"),
        ("shifts", "days,start,end\nSun,22:00,6:00\nMon,5:00,9:00", "line 3: '5:00' .* overlaps"),
        ("shifts", "days,start,end\nT,6:00,9:00", "line 2: .* does not name days"),
        ("shifts", "days,start,end\nMon,25:00,9:00", "line 2: .* not a time of day"),
        ("maintenance", "machine,start,end\nMill 1,2027-01-05,2027-01-03", "line 2: .* not after the start"),
        (
            "maintenance",
            "machine,start,end\nLathe,2027-01-05,2027-01-05",
            "line 2: .* not among the machines",
        ),
        ("settings", "setting,value\ntime zone,Chicago", "line 2: .* such as America/Chicago"),
        ("settings", "setting,value\nrobots,1\nRobots,2", "line 3: 'Robots' is set twice"),
        ("settings", "setting,value\nhandling,20", "line 2: .* has no unit"),
        ("settings", "robots,2\ntime zone,UTC", "needs the headings"),
    ],
)
def test_a_contradiction_is_refused_with_its_file_and_row(read, table, text, refusal):
    with pytest.raises(InputError, match=rf"/{table}\.csv.*{refusal}"):
        read(**{"machines": MACHINES, table: text})


def test_a_workbooks_own_times_and_percentages_read_as_they_are_shown(tmp_path):
    book = workbook(
        Routing=[
            ["Plan for 2027"],
            [],
            [None, "Product", "Step", "Machine", "Cycle", "Scrap (%)"],
            [None, "Shaft", 10, "Saw", time(0, 1, 30), 0.02],
            [None, "Shaft", 20, "Oven", timedelta(hours=25), 0.5],
        ],
        Shifts=[["Days", "Start", "End"], ["Mon", time(16), timedelta(days=1)]],
        WorkOrders=[["Product", "Qty", "Release", "Due"], ["Shaft", 5, 46391.25, date(2027, 1, 5)]],
        Settings=[["Setting", "Value"], ["Time zone", "Europe/Berlin"]],
    )
    book["Routing"]["F4"].number_format = "0.0%"
    book.save(tmp_path / "upload")
    shop = read_shop(tmp_path / "upload")
    ways = [step.ways[0] for step in shop.products[0].steps]
    assert [(way.cycle_s, way.scrap_share) for way in ways] == [(90, 0.02), (90_000, 0.005)]
    assert (shop.shifts[0].start, shop.shifts[0].end) == (time(16), time(0))
    assert (shop.orders[0].release_s, shop.orders[0].due_s) == (berlin_s(2027, 1, 4, 6), berlin_s(2027, 1, 6))


def test_a_failed_formula_is_refused_with_its_sheet_and_row(tmp_path):
    workbook(Machines=[["Machine", "MTBF (h)"], ["Saw", 5], ["Mill", "#DIV/0!"]]).save(tmp_path / "shop.xlsx")
    with pytest.raises(InputError, match=re.escape("shop.xlsx, sheet 'Machines', row 3: '#DIV/0!'")):
        read_shop(tmp_path / "shop.xlsx")


@pytest.fixture
def zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "shop.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/Order book - Work centers.CSV", MACHINES + "\n" * 5000)
        archive.writestr("__MACOSX/export/._machines.csv", "\0\0")
    return tmp_path / "shop.zip"


def test_a_zip_is_read_without_what_the_system_adds(zipped):
    assert len(read_shop(zipped).machines) == 3


def test_a_zip_that_unpacks_past_the_limit_is_refused(zipped, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BUNDLE_BYTES", 2000)
    with pytest.raises(InputError, match="more than 2,000 bytes"):
        read_shop(zipped)


def test_what_is_not_a_shop_is_refused_with_the_way_out(read, zipped, tmp_path):
    zipped.write_bytes(zipped.read_bytes()[:80])
    for path, refusal in ((zipped, "damaged"), (tmp_path / "no", "cannot be read"), (tmp_path, "--template")):
        with pytest.raises(InputError, match=refusal):
            read_shop(path)
    with pytest.raises(InputError, match="both 'machines' and 'stations'"):
        read(machines=MACHINES, stations=MACHINES)
    with pytest.raises(InputError, match="name their folder"):
        read_shop(tmp_path / "machines.csv")
