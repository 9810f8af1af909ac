"""Small files that would take huge memory or time, and what must be said of each."""

import gzip
import io
import zlib
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple
from zipfile import ZIP_BZIP2

import ezdxf
import numpy as np
from PIL import Image

from benchmarks.files import samples
from benchmarks.files.samples import unzipped, zipped

MB = 10**6
HEADER = b"x,y,AP1\n"


class Oversized(NamedTuple):
    reader: str
    content: Callable[[], bytes | str]
    refusal: str
    """A pattern."""
    slow: bool = False
    """Whether it takes too long, or too much memory, for the tests."""


def repeated_gzip(start: bytes, piece: bytes, megabytes: int) -> bytes:
    """Packed once, as gzip files may be joined end to end."""
    return gzip.compress(start) + gzip.compress(piece * (MB // len(piece))) * megabytes


def zip_claiming(size: int, files: dict[str, bytes | str]) -> bytes:
    """Its directory gives its last member this size."""
    content = zipped(files)
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


def xlsx(rows: str, texts: str = "") -> bytes:
    parts: dict[str, bytes | str] = dict(unzipped(samples.workbook("x,y,AP1\n1,2,-50")))
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    return zipped(parts | {"xl/sharedStrings.xml": texts or "<sst/>"})


def _repeated_ods_cell() -> bytes:
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    return samples.ods(f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>')


def _png(width: int, height: int, speckled: bool = False) -> bytes:
    picture = Image.new("1", (width, height), 1)
    if speckled:
        picture = Image.fromarray(np.tile(np.eye(2, dtype=bool), (height // 2, width // 2)))
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def pdf(stream: bytes, filters: str = "", side: int = 500) -> bytes:
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length %d/Filter[%s]>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (side, side, len(stream), filters.encode(), stream)


def _expanding_pdf() -> bytes:
    return pdf(zlib.compress(b"0 0 9 9 re f " * 20 * MB, 1), "/FlateDecode")


def blocks(levels: int, copies: int = 1, last: str = "wall", label: str = "A") -> bytes:
    """Each block holds copies of the next."""
    document = ezdxf.new("R2000", units=6)  # type: ignore[attr-defined]
    wall = document.blocks.new("wall")
    wall.add_line((0, 0), (10, 10))
    wall.add_mtext(label)
    names = [*(f"level{level}" for level in range(levels)), last]
    for name, inner in pairwise(names):
        document.blocks.new(name).add_blockref(inner, (0, 0)).grid((1, copies), (1, 1))
    document.modelspace().add_blockref(names[0], (0, 0))
    document.write(text := io.StringIO())
    return text.getvalue().encode()


def _tangle(lines: int) -> str:
    document = ezdxf.new("R2000", units=6)  # type: ignore[attr-defined]
    document.modelspace().add_lwpolyline(np.random.default_rng(0).uniform(0, 100, (lines + 1, 2)))
    document.write(text := io.StringIO())
    return text.getvalue()


def _ros(yaml: str = samples.ROS_YAML, picture: bytes = b"") -> bytes:
    return zipped({"map.yaml": yaml, "map.pgm": picture or samples.picture("PPM")})


def multiplying_aliases() -> str:
    merges = (f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))
    return "a0: &a0 {k: v}\n" + "".join(merges) + "image: *a40\n"


def _entities() -> str:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE osm [<!ENTITY e0 "ha">{entities}]><osm>&e12;</osm>'


def _routes(content: bytes | str) -> bytes:
    return zipped({**samples.SUMO, "a.rou.xml": content})


_ONE = "<v>1</v></c>"
_FAR_FIRST = f"<row><c t='n' r='XFD1048576'>{_ONE}</row><row><c r='A1'>{_ONE}</row>"
_WIDE_THEN_FAR = f'<row r="1"><c r="XFD1">{_ONE}</row><row r="1048576"><c>{_ONE}</row>'
_LONG_TEXT = f"<sst><si><t>{'x' * 32_000}</t></si></sst>"

OVERSIZED = {
    "gzip of one endless line": Oversized(
        "wide survey", partial(repeated_gzip, HEADER, b"7", 5000), "characters in one line"
    ),
    "gzip of 5 GB of long rows": Oversized(
        "wide survey",
        partial(repeated_gzip, HEADER, b"1,2," + b"7" * 99_995 + b"\n", 5000),
        "000 bytes",
        slow=True,
    ),
    "gzip of endless empty rows": Oversized(
        "event log", partial(repeated_gzip, HEADER, b"\n", 5000), "rows", slow=True
    ),
    "one row over endless lines": Oversized(
        "wide survey", partial(repeated_gzip, HEADER, b'"a\n",', 5000), "characters in one row"
    ),
    "a million columns": Oversized("wide survey", lambda: ("a," * 999_990 + "\n") * 3, "20,000 columns"),
    "endless rows of numbers, no header": Oversized(
        "sensor history", partial(repeated_gzip, b"", b"5 6 9\n", 5000), "250,000,000 bytes", slow=True
    ),
    "gzip in gzip": Oversized(
        "wide survey", lambda: gzip.compress(repeated_gzip(HEADER, b"7", 5000)), "archive in an archive"
    ),
    "zip in zip": Oversized("raw scans", lambda: zipped({"a.zip": samples.ros_map()}), "holds no output"),
    "gzip in a shop's zip": Oversized(
        "shop as CSV",
        lambda: zipped({"machines.csv": repeated_gzip(b"name\n", b"x" * 99_999 + b"\n", 900)}),
        "50,000,000 bytes",
        slow=True,
    ),
    "zip of 4 GB": Oversized("shop as CSV", partial(zip_claiming, 4000 * MB, {"a.csv": "a"}), "unpacked"),
    "zip that understates its size": Oversized(
        "ROS map", lambda: zip_claiming(9, {"map.yaml": bytes(300 * MB)}), "damaged", slow=True
    ),
    "zip packed with bzip2": Oversized("ROS map", partial(zipped, {"a.yaml": "a"}, ZIP_BZIP2), "Deflate"),
    "scans of endless empty lines": Oversized(
        "raw scans", lambda: zipped({"0_0.txt": samples.IW + "\n" * 100 * MB}), "10,000,000 lines", slow=True
    ),
    "a scan with one endless line": Oversized(
        "raw scans", lambda: zipped({"0_0.txt": samples.IW + "\tSSID: a" + " " * MB + "b"}), "line 6 has over"
    ),
    "xlsx of 4 GB": Oversized(
        "survey workbook", partial(zip_claiming, 4000 * MB, {"xl/workbook.xml": "a"}), "unpacked"
    ),
    "xlsx with its far corner first": Oversized("survey workbook", partial(xlsx, _FAR_FIRST), "spans"),
    "xlsx with a far row of bare cells": Oversized("survey workbook", partial(xlsx, _WIDE_THEN_FAR), "spans"),
    "xlsx that claims billions of texts": Oversized(
        "survey workbook", partial(xlsx, "", '<sst uniqueCount="4000000000"></sst>'), "texts"
    ),
    "xlsx that repeats a long text": Oversized(
        "survey workbook", partial(xlsx, '<row><c t="s"><v>0</v></c></row>' * 200_000, _LONG_TEXT), "of text"
    ),
    "ods that repeats a cell": Oversized(
        "survey workbook", _repeated_ods_cell, "30,000,000 cells", slow=True
    ),
    "PNG of 400 million pixels": Oversized(
        "PNG", partial(_png, 20_000, 20_000), "64,000,000 pixels", slow=True
    ),
    "PNG of one endless row": Oversized("PNG", partial(_png, 60_000_000, 1), "65,535 a side", slow=True),
    "PDF that expands": Oversized("PDF", _expanding_pdf, "takes over 2 GB", slow=True),
    "a block in itself": Oversized("DXF", partial(blocks, 3, last="level0"), "contains itself"),
    "blocks 40 deep": Oversized("DXF", partial(blocks, 40), "more than 32 deep"),
    "blocks that multiply": Oversized("DXF", partial(blocks, 20, 1000), "500,000 shapes"),
    "a long label, multiplied": Oversized("DXF", partial(blocks, 2, 300, label="x" * 50_000), "points"),
    "lines that cross at random": Oversized("DXF", partial(_tangle, 1500), "layer '0', cross too often"),
    "a drawing 9 km wide": Oversized("DXF", partial(samples.drawing, 1, 9000), "2.5 to 1500 m"),
    "a map 10 km wide": Oversized(
        "ROS map", lambda: _ros(samples.ROS_YAML.replace("0.1\n", "100\n")), "5,000 m"
    ),
    "a map at infinity": Oversized(
        "ROS map", lambda: _ros(samples.ROS_YAML.replace("-1.5", "1e308")), "origin"
    ),
    "a map of speckle": Oversized(
        "ROS map", lambda: _ros(picture=_png(8000, 8000, True)), "edges", slow=True
    ),
    "YAML aliases that multiply": Oversized("ROS map", lambda: _ros(multiplying_aliases()), "image"),
    "YAML 50,000 deep": Oversized("ROS map", partial(_ros, "[" * 50_000), "nested", slow=True),
    "a grid map 20 km wide": Oversized(
        "MovingAI map", lambda: "height 1\nwidth 20000\nmap\n" + "." * 20_000, "5,000 m"
    ),
    "XML entities that multiply": Oversized("OpenStreetMap", _entities, "DOCTYPE"),
    "XML a million deep": Oversized("SUMO scenario", partial(_routes, "<a>" * MB), "32 deep"),
    "XML of 5 GB in gzip in a zip": Oversized(
        "SUMO scenario", lambda: _routes(repeated_gzip(b"<routes>", b" ", 5000)), "500 MB", slow=True
    ),
    "one endless XML tag": Oversized(
        "SUMO scenario", lambda: _routes(repeated_gzip(b'<routes a="', b"a", 5000)), "16 MB", slow=True
    ),
    "a file that includes itself": Oversized(
        "SUMO scenario", partial(_routes, '<routes><include href="a.rou.xml"/></routes>'), "circle"
    ),
    "endless traffic": Oversized(
        "SUMO scenario", partial(_routes, '<routes><flow id="f" period="1e-9"/></routes>'), "2,000,000"
    ),
    "a model that expands": Oversized(
        "radio model", lambda: zipped({"a.npy": bytes(100 * MB)}), "damaged", slow=True
    ),
    "a policy that expands": Oversized(
        "signal policy", lambda: zipped({"a.npy": bytes(100 * MB)}), "small", slow=True
    ),
    "a job shop of a billion jobs": Oversized("job shop", lambda: "1000000000 5\n", "from 1 to 20,000"),
}
