"""Turns and joins the pictures that lie under plans."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from twin.plan.model import Backdrop

MAX_SIDE = 4096


def turned_png(png: bytes, turn_deg: float) -> bytes:
    return as_png(_opened(png).rotate(turn_deg, Image.Resampling.BILINEAR, expand=True))


def collage(backdrops: Sequence[Backdrop]) -> Backdrop:
    pictures = [_opened(each.png) for each in backdrops]
    boxes = np.array([each.bounds for each in backdrops])
    (left, bottom), (right, top) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
    finest = max(picture.width / (box[2] - box[0]) for picture, box in zip(pictures, boxes, strict=True))
    px_per_m = min(finest, MAX_SIDE / max(right - left, top - bottom))

    def size(width_m: float, height_m: float) -> tuple[int, int]:
        return max(1, round(width_m * px_per_m)), max(1, round(height_m * px_per_m))

    whole = Image.new("RGBA", size(right - left, top - bottom))
    for picture, (x1, y1, x2, y2) in zip(pictures, boxes.tolist(), strict=True):
        corner = round((x1 - left) * px_per_m), round((top - y2) * px_per_m)
        whole.alpha_composite(picture.resize(size(x2 - x1, y2 - y1)), corner)
    return Backdrop(as_png(whole), (left, bottom, right, top))


def _opened(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGBA")


def as_png(picture: Image.Image) -> bytes:
    stream = io.BytesIO()
    shown = picture.copy()
    shown.thumbnail((MAX_SIDE, MAX_SIDE))
    shown.save(stream, "PNG", compress_level=3)
    return stream.getvalue()
