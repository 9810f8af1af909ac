"""Tells a kiosk that has outlived its server whether the page that it loaded still fits."""

import hashlib
from functools import cache
from pathlib import Path

import dash

ROOT = Path(__file__).parents[2]


@cache
def edition() -> str:
    """The same after a plain restart, since loading the page again would cost the kiosk its full screen."""
    digest = hashlib.sha256(dash.__version__.encode())
    for pattern in ("assets/**/*.*", "layouts/**/*.py", "app/*frames.py"):
        for path in sorted(ROOT.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
