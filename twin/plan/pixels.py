"""Decodes the picture of a ROS map or of a plan."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from twin.errors import InputError

MAX_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP")


def open_rgba(source: Path | IO[bytes]) -> Image.Image:
    too_large = f"the picture has more than {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(source, formats=FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except UnidentifiedImageError as error:
        raise InputError("the picture is damaged or of an unknown kind. Save it as PNG.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"the picture cannot be read: {getattr(error, 'strerror', '') or error}.") from error
    if upright.mode.startswith("I"):
        # Pillow would clip 16-bit greys instead of scaling them.
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    return upright.convert("RGBA")
