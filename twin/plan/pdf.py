"""Renders a page of a PDF, vector or scanned, as a picture."""

import math
from pathlib import Path

import pypdfium2
from PIL import Image

from twin.errors import InputError
from twin.jobs import capped

MAX_PDF_BYTES = 100 * 2**20
PIXELS_PER_POINT = 200 / 72
MOST_PIXELS = 36_000_000
MOST_PIXELS_A_SIDE = 16_000
"""A larger page is rendered more coarsely. Stored scales and crops depend on these three."""


def render_page(path: Path, page: int) -> tuple[Image.Image, int]:
    """One page in RGBA, and how many there are. PDFium has no limits of its own, so a child does it."""
    if path.stat().st_size > MAX_PDF_BYTES:
        raise InputError(f"a PDF may have {MAX_PDF_BYTES >> 20} MiB. Save the page with the plan on its own.")
    if (rendered := capped.capped(_rendered, path, page, MOST_PIXELS)) is None:
        raise InputError(
            f"drawing the page takes over {capped.MAX_MEMORY_BYTES / 1e9:g} GB or {capped.MAX_TIME_S} s, "
            "which is the limit. Export it with less detail, or as PNG."
        )
    picture, pages = rendered
    return picture.convert("RGBA"), pages


def _rendered(path: Path, page: int, most_pixels: int) -> tuple[Image.Image, int]:
    damaged = InputError("this is no PDF, or it is damaged. Export it again.")
    try:
        with pypdfium2.PdfDocument(path) as document:
            if page > len(document):
                raise InputError(f"there is no page {page}: it has {len(document)}.")
            sheet = document[page - 1]
            width, height = sheet.get_size()
            if not 0 < width * height < math.inf:
                raise damaged
            fitting = math.sqrt(most_pixels / (width * height)), MOST_PIXELS_A_SIDE / max(width, height)
            return sheet.render(scale=min(PIXELS_PER_POINT, *fitting)).to_pil(), len(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError("the PDF is locked with a password. Save a copy without one.") from error
        raise damaged from error
