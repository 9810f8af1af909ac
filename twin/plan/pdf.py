"""Renders a page of a PDF, vector or scanned, as a picture."""

import math
from pathlib import Path

import pypdfium2
from PIL import Image

from twin.errors import InputError
from twin.plan.pixels import check_page

MAX_PDF_BYTES = 100 * 2**20
PIXELS_PER_POINT = 200 / 72
MOST_PIXELS = 36_000_000
MOST_PIXELS_A_SIDE = 16_000
"""A larger page is rendered more coarsely. Stored scales and crops depend on these three."""


def render_page(path: Path, page: int) -> tuple[Image.Image, int]:
    """One page in RGBA, and how many there are."""
    if path.stat().st_size > MAX_PDF_BYTES:
        raise InputError(f"a PDF may have {MAX_PDF_BYTES >> 20} MB. Save the page with the plan on its own.")
    try:
        with pypdfium2.PdfDocument(path) as document:
            check_page(page, len(document))
            sheet = document[page - 1]
            width, height = sheet.get_size()
            fitting = math.sqrt(MOST_PIXELS / (width * height)), MOST_PIXELS_A_SIDE / max(width, height)
            bitmap = sheet.render(scale=min(PIXELS_PER_POINT, *fitting))
            return bitmap.to_pil().convert("RGBA"), len(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError("the PDF is locked with a password. Save a copy without one.") from error
        raise InputError("this is no PDF, or it is damaged. Export it again.") from error
