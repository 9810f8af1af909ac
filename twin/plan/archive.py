"""The stored form of a plan: gzipped JSON, with geometry as WKB and all bytes in base64.

Sites keep these bytes for years. Raise `VERSION` with any change that an older reader would misread.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import asdict
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from twin.errors import InputError
from twin.plan.model import Backdrop, Label, Layer, Plan, Role

VERSION = 1


def plan_to_bytes(plan: Plan) -> bytes:
    record = {
        "version": VERSION,
        "name": plan.name,
        "unit": plan.unit,
        "layers": [
            {
                "name": layer.name,
                "role": layer.role.value,
                "shapes": _encode(layer.shapes),
                "decoration": _encode(layer.decoration),
                "traced": layer.traced,
            }
            for layer in plan.layers
        ],
        "footprint": _encode(plan.footprint),
        "labels": [asdict(label) for label in plan.labels],
        "backdrop": plan.backdrop
        and {"png": b64encode(plan.backdrop.png).decode(), "bounds": plan.backdrop.bounds},
        "cell_m": plan.cell_m,
        "notes": plan.notes,
    }
    return gzip.compress(json.dumps(record).encode(), compresslevel=3, mtime=0)


def plan_from_bytes(data: bytes) -> Plan:
    try:
        record = json.loads(gzip.decompress(data))
        if record["version"] > VERSION:
            raise InputError(
                f"The stored plan has format {record['version']}, and this Floortwin reads up to {VERSION}. "
                "Upgrade Floortwin."
            )
        return _plan(record)
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, shapely.GEOSException) as error:
        raise InputError(f"The stored plan is damaged ({error}). Import the plan again.") from error


def _plan(record: dict[str, Any]) -> Plan:
    backdrop = record["backdrop"]
    return Plan(
        name=record["name"],
        unit=record["unit"],
        layers=tuple(
            Layer(
                layer["name"],
                Role(layer["role"]),
                _decode(layer["shapes"]),
                _decode(layer["decoration"]),
                layer.get("traced", bool(backdrop)),
            )
            for layer in record["layers"]
        ),
        footprint=_decode(record["footprint"]),
        labels=tuple(Label(**label) for label in record["labels"]),
        backdrop=backdrop and Backdrop(b64decode(backdrop["png"]), tuple(backdrop["bounds"])),
        cell_m=record["cell_m"],
        notes=tuple(record["notes"]),
    )


def _encode(geometry: BaseGeometry) -> str:
    return b64encode(geometry.wkb).decode()


def _decode(text: str) -> BaseGeometry:
    return shapely.from_wkb(b64decode(text))
