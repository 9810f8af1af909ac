"""Decodes the picture of a ROS map or of a plan."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from twin.errors import InputError

MAX_PIXELS = 64_000_000
MAX_PIXELS_A_SIDE = 65_535
FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP")


def open_rgba(source: Path | IO[bytes]) -> Image.Image:
    return open_page(source, 1)[0]


def open_page(source: Path | IO[bytes], page: int) -> tuple[Image.Image, int]:
    """One page in RGBA, and how many there are."""
    too_large = (
        f"the picture has more than {MAX_PIXELS:,} pixels, or {MAX_PIXELS_A_SIDE:,} a side. Scale it down."
    )
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of its size, or of slight damage
            Image.open(source, formats=FORMATS) as image,
        ):
            pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            if page > pages:
                raise InputError(f"there is no page {page}: it has {pages}.")
            image.seek(page - 1)
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_PIXELS_A_SIDE:
                raise InputError(too_large)
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except UnidentifiedImageError as error:
        raise InputError("the picture is damaged or of an unknown kind. Save it as PNG.") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(f"the picture cannot be read: {getattr(error, 'strerror', '') or error}.") from error
    if upright.mode.startswith("I"):
        # Pillow would clip 16-bit greys instead of scaling them.
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    return upright.convert("RGBA"), pages
