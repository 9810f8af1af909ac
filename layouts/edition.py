"""The files that a browser loads. Their addresses name the edition, so it keeps them until that changes."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from flask import Blueprint, Flask, Response, request

ROOT = Path(__file__).parents[1]
ASSETS = ROOT / "assets"
STYLES = "/styles.css"
PLOTLY = "/_dash-component-suites/plotly/package_data/plotly.min.js"
KEPT = "max-age=31536000, immutable"


@cache
def edition() -> str:
    """The same after a plain restart, since loading the page again would cost a kiosk its full screen."""
    digest = hashlib.sha256(" ".join(map(version, ("dash", "plotly", "bootstrap-flask"))).encode())
    for pattern in ("assets/**/*.*", "layouts/**/*.py", "app/frames/*.py"):
        for path in sorted(ROOT.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def head() -> str:
    """What each page loads, beside Dash's own scripts."""
    modules = [f"/assets/{path.relative_to(ASSETS).as_posix()}" for path in sorted(ASSETS.rglob("*.js"))]
    imports = {f".{module}": _kept(module) for module in modules}
    sheets = "/bootstrap/bootstrap.min.css", "/bootstrap/font/bootstrap-icons.min.css", STYLES
    # Dash's own address names no version, so that each page would have the server read and hash 5 MB.
    plotly = f'{{get: () => "{_kept(PLOTLY)}", set() {{}}}}'
    return f"""<link rel="icon" href="{_kept("/assets/logo.svg")}">
        {"".join(f'<link rel="stylesheet" href="{_kept(sheet)}">' for sheet in sheets)}
        <script>{(ASSETS / "kiosk" / "watchdog.js").read_text(encoding="utf-8")}</script>
        <script>Object.defineProperty(window, "_dashPlotlyJSURL", {plotly})</script>
        <script type="importmap">{json.dumps({"imports": imports})}</script>
        <script type="module" src="{_kept("/assets/main.mjs")}"></script>"""


def add_files(server: Flask) -> None:
    bootstrap = str(files("flask_bootstrap") / "static" / "bootstrap5" / "css")
    server.register_blueprint(Blueprint("bootstrap", __name__, bootstrap, "/bootstrap"))

    @server.get(STYLES)
    def styles() -> Response:
        sheets = (path.read_bytes() for path in sorted(ASSETS.glob("*.css")))
        return Response(b"\n".join(sheets), mimetype="text/css")

    @server.after_request
    def let_keep(response: Response) -> Response:
        is_file = request.path.startswith(("/assets/", "/bootstrap/", STYLES, PLOTLY))
        if is_file and response.status_code == 200 and request.args.get("edition") == edition():
            response.headers["Cache-Control"] = KEPT
        return response


def _kept(path: str) -> str:
    return f".{path}?edition={edition()}"
