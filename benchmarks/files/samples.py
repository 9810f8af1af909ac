"""A small, made-up file of each kind that Floortwin reads."""

import io
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import ezdxf
from openpyxl import Workbook
from PIL import Image, ImageDraw

from twin.demo.shop import generated_shop
from twin.production.forecasts import training as forecast_training
from twin.production.forecasts.history import read_history
from twin.production.forecasts.options import HistoryOptions
from twin.production.tables.write import shop_file
from twin.radio import training as radio_training
from twin.radio.reading import read_survey
from twin.radio.recipe import Recipe
from twin.store.database import Database
from twin.store.site_file import write_site

MONDAY_S = 1_767_571_200.0
MAP_PIXELS = 50
ACCESS_POINTS = "receiver,x,y,floor\nHalle Süd,0.5,-1.25,0\nGate,12.5,3,0\nLoft,6,18.75,1\n"
JOB_SHOP = "2 3 1.5\n2 2 1 4 2 5 1 3 7\n3 1 2 3 2 1 6 3 2 1 1 9\n"
MOVINGAI = "type octile\nheight 4\nwidth 6\nmap\n@@@@@@\n@..T.@\n@....@\n@@@@@@\n"
ROS_YAML = "image: map.pgm\nresolution: 0.1\norigin: [-1.5, -2.0, 0.0]\nnegate: 0\nfree_thresh: 0.196\n"
IWLIST = """wlan0     Scan completed :
          Cell 01 - Address: 02:00:00:00:00:01
                    Quality=60/70  Signal level=-50 dBm
                    ESSID:"Plant"
          Cell 02 - Address: 02:00:00:00:00:02
                    Quality=39/70  Signal level=-71 dBm
                    ESSID:"Büro"
"""
IW = """BSS 02:00:00:00:00:01(on wlan0)
\tsignal: -55.00 dBm
\tSSID: Plant
BSS 02:00:00:00:00:02(on wlan0)
\tsignal: -62.00 dBm
"""
NMCLI = "02\\:00\\:00\\:00\\:00\\:01:Plant:2412 MHz:72\n02\\:00\\:00\\:00\\:00\\:02:Guest:5180 MHz:45\n"
SUMO = {
    "a.sumocfg": '<configuration>\n<net-file value="a.net.xml"/>\n<route-files value="a.rou.xml"/>\n'
    '<begin value="0"/>\n<end value="90"/>\n</configuration>\n',
    "a.net.xml": '<net version="1.20">\n<edge id="in" from="a" to="b">\n'
    '<lane id="in_0" index="0" speed="13.9" length="90" shape="0,0 90,0"/>\n</edge>\n'
    '<junction id="a" type="dead_end" x="0" y="0" incLanes="" intLanes="" shape="0,0"/>\n'
    '<junction id="b" type="dead_end" x="90" y="0" incLanes="in_0" intLanes="" shape="90,0"/>\n</net>\n',
    "a.rou.xml": '<routes>\n<vType id="van" scale="1"/>\n'
    '<flow id="f" begin="0" end="60" period="5" from="in" to="in"/>\n</routes>\n',
}


def zipped(files: Mapping[str, bytes | str], method: int = ZIP_DEFLATED) -> bytes:
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in files.items():
            archive.writestr(ZipInfo(name), member, method, compresslevel=1)
    return content.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def wide_survey(side: int = 4) -> str:
    rows = (
        f"{1.5 * x},{2.25 * y},0,{-40 - 5 * x % 50},{-70 + 4 * y % 30},"
        f"{'' if x == y else -55.5 - (x + y) % 30}\n"
        for x, y in product(range(side), repeat=2)
    )
    return "x,y,floor,AP1,AP2,AP3\n" + "".join(rows)


def long_survey(scans: int = 8) -> str:
    rows = (
        f"{_time(5 * at)},Wagen Süd,{at % 50 * 1.5},{at // 50 + 0.25},"
        f"{gate},{-45 - (3 * at + 7 * index) % 40}\n"
        for at in range(scans)
        for index, gate in enumerate(("north", "south", "dock"))
    )
    return "time,tag,x,y,receiver,rssi\n" + "".join(rows)


def event_log(rows: int = 12) -> str:
    states = "running", "down", "running", "idle"
    lines = (
        f"{_time(600 * at)},{('Säge', 'Mill')[at % 2]},{states[at // 2 % 4]},{(40, 7, 31, 12)[at // 2 % 4]}\n"
        for at in range(rows)
    )
    return "time,machine,state,good\n" + "".join(lines)


def sensor_history(rows: int = 120) -> str:
    random = Random(0)
    heats = [round(random.gauss(60, 5), 1) for _ in range(rows)]
    lines = (
        f"{_time(3600 * at)},{heat},{round(random.gauss(3, 1), 2)},{int(heat + random.gauss(0, 3) > 66)}\n"
        for at, heat in enumerate(heats)
    )
    return "time,heat,shake,failure\n" + "".join(lines)


def crowd_tracks() -> str:
    steps = product(range(6), (1, 2))
    return "".join(f"{10 * at} {person} {0.5 * at} 0 {person} 1.25 0 0\n" for at, person in steps)


def workbook(table: str) -> bytes:
    book = Workbook()
    header, *rows = (line.split(",") for line in table.splitlines())
    for row in (header, *([float(cell) if cell else None for cell in row] for row in rows)):
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods(rows: str) -> bytes:
    table = f'<table:table table:name="Survey">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )


def shop(name: str) -> bytes:
    return shop_file(generated_shop(0, MONDAY_S, machines=3), name)


def drawing(rooms: int = 1, room_m: float = 10.0) -> bytes:
    """A row of rooms, each a block with a door, a desk and a label."""
    document = ezdxf.new("R2000", units=6)  # type: ignore[attr-defined]
    room, walls = document.blocks.new("room"), {"layer": "Walls"}
    room.add_lwpolyline([(0, 5), (0, 8), (room_m, 8), (room_m, 0), (0, 0), (0, 4)], dxfattribs=walls)
    room.add_arc((0, 4), 1, 0, 90, dxfattribs={"layer": "Doors"})
    room.add_circle((4, 4), 0.3, dxfattribs=walls)
    room.add_hatch(dxfattribs={"layer": "Furniture"}).paths.add_polyline_path([(6, 1), (8, 1), (8, 2)])
    room.add_spline([(1, 1), (2, 2), (3, 1), (4, 2)], dxfattribs={"layer": "Furniture"})
    room.add_text("Büro", height=0.3).set_placement((2, 6))
    for at in range(rooms):
        document.modelspace().add_blockref("room", (at % 50 * room_m, at // 50 * 8))
    document.write(text := io.StringIO())
    return text.getvalue().encode(document.output_encoding)


def picture(kind: str, side: int = 100) -> bytes:
    """Two rooms."""
    image = Image.new("L", (side, side * 3 // 5), 254)
    pen = ImageDraw.Draw(image)
    pen.rectangle((4, 4, side - 5, image.height - 5), outline=0, width=3)
    pen.line((side // 2, 4, side // 2, image.height // 2), fill=0, width=3)
    image.save(content := io.BytesIO(), kind)
    return content.getvalue()


def ros_map(cell_m: float = 0.1) -> bytes:
    return zipped(
        {"map.yaml": ROS_YAML.replace("0.1\n", f"{cell_m}\n"), "map.pgm": picture("PPM", MAP_PIXELS)}
    )


def scenario(trips: int = 1) -> bytes:
    listed = "".join(f'<trip id="{at}" depart="{at % 90}" from="in" to="in"/>\n' for at in range(trips))
    return zipped(SUMO | {"a.rou.xml": SUMO["a.rou.xml"].replace("</routes>", f"{listed}</routes>")})


def street_map() -> str:
    nodes = (
        f'<node id="{x}{y}" lon="{9 + x * 0.003}" lat="{50 + y * 0.002}"/>\n'
        for x, y in product((1, 2, 3), repeat=2)
    )
    ways = (
        f'<way id="{number}">\n<nd ref="{a}"/><nd ref="22"/><nd ref="{b}"/>\n'
        '<tag k="highway" v="residential"/><tag k="name" v="Mühlweg"/>\n</way>\n'
        for number, a, b in ((1, 12, 32), (2, 21, 23))
    )
    return f'<osm version="0.6">\n{"".join(nodes)}{"".join(ways)}</osm>\n'


def radio_model() -> bytes:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "survey.csv")).write_text(wide_survey(5))
        return radio_training.fit(read_survey(path), Recipe()).to_bytes()


def forecaster() -> bytes:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "history.csv")).write_text(sensor_history())
        history = read_history(path, HistoryOptions())
        return forecast_training.train(history, lambda share, doing: None).to_bytes()


def site_export() -> bytes:
    with TemporaryDirectory() as folder, Database(Path(folder, "site")) as database:
        database.set_setting("name", "Works")
        write_site(database, path := Path(folder, "site.zip"), MONDAY_S)
        return path.read_bytes()


def _time(after_s: int) -> str:
    return f"{datetime.fromtimestamp(MONDAY_S + 9 * 86_400 + after_s, UTC):%Y-%m-%d %H:%M:%S}"
