"""Opens a DXF file, and repairs it if need be."""

import logging
from pathlib import Path

from ezdxf import recover
from ezdxf.document import Drawing
from ezdxf.filemanagement import readfile
from ezdxf.lldxf.const import DXF12, DXFError

from twin.errors import InputError

MAX_DXF_BYTES = 500_000_000
HEADER_UNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 10: "yd", 14: "dm", 21: "ft", 22: "in"}
"""By $INSUNITS. 21 and 22 are the US survey units, two millionths longer."""
DAMAGE = (
    DXFError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    AttributeError,
    AssertionError,
    RuntimeError,
)
"""ezdxf trusts its input, so damage surfaces as any of these."""

# Without a handler, Python would print each of its complaints about a file.
logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def open_document(path: Path) -> tuple[Drawing, list[str]]:
    """The document, and notes on its repair."""
    if path.stat().st_size > MAX_DXF_BYTES:
        raise InputError(f"a DXF file may have {MAX_DXF_BYTES // 10**6} MB. Export only the plan's layers.")
    with path.open("rb") as file:
        if file.read(4) == b"AC10":
            raise InputError("this is a DWG file under another name. Use Save As with the type DXF.")
    try:
        return readfile(path), []
    except Exception:  # Any failure of the strict reader is worth a try with the slow, forgiving one.
        try:
            document, _ = recover.readfile(path)
        except Exception as error:
            cause = str(error).strip().rstrip(".") or "it ends too early"
            raise InputError(
                f"this is no DXF file, or is beyond repair: {cause}. Export it again."
            ) from error
    if not len(document.modelspace()):
        raise InputError("this is no DXF file, or it ends before its drawing begins. Export it again.")
    return document, ["The file is damaged and was repaired. Check that no part of the plan is missing."]


def header_unit(document: Drawing) -> str | None:
    unit = HEADER_UNITS.get(document.units)
    # ezdxf gives a file without a header one of its own, which says R12 and metres.
    return None if unit == "m" and document.loaded_dxfversion == DXF12 else unit
