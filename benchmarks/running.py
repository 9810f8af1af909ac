"""A real server and a real browser, for the benchmarks and the tests alike."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import requests
import socketio
from playwright.sync_api import Browser, Page, sync_playwright

TOKEN = "a-token-for-tests"
FLOORTWIN = (sys.executable, "-m", "app")

Value = TypeVar("Value")


def wait_until(condition: Callable[[], Value], timeout_s: float = 90) -> Value:
    """The first true value of `condition`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"Still {value!r} after {timeout_s} s.")
        time.sleep(0.02)
    return value


class RunningTwin:
    """A `floortwin` process on a free loopback port, which keeps all its files in `folder`."""

    def __init__(
        self,
        arguments: Sequence[object],
        folder: Path,
        command: Sequence[object] = FLOORTWIN,
        environment: Mapping[str, str] = {},
    ) -> None:
        self._log = folder / f"server-{time.monotonic_ns()}.log"
        homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
        flags = ("--port", "0", "--no-browser") if arguments else ()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in (*command, *arguments, *flags)],
                stdout=log,
                stderr=log,
                cwd=folder,
                env={**os.environ, **homes, "FLOORTWIN_TOKEN": TOKEN, **environment},
            )
        wait_until(lambda: "running at" in self.log() or self.process.poll() is not None)
        address = re.search(r"running at (http://[\d.:]+)", self.log())
        if not address:
            raise RuntimeError(self.log())
        self.url = address[1]
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"Bearer {TOKEN}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(30)

    def log(self) -> str:
        return self._log.read_text()

    def check_log(self) -> None:
        """A page that fails is quick, and has no faults to be found."""
        if "Traceback" in self.log():
            raise RuntimeError(self.log())

    def call(self, method: str, route: str, **options: Any) -> requests.Response:
        return self.session.request(method, f"{self.url}/api/v1/{route}", timeout=60, **options)

    def get(self, route: str) -> Any:
        return self.call("GET", route).json()

    def assets(self) -> dict[str, Any]:
        return {asset["id"]: asset for asset in self.get("assets")["assets"]}

    def ended(self, route: str) -> Any:
        """A job or mission, once it has ended."""
        wait_until(lambda: self.get(route)["state"] in ("done", "failed", "cancelled"), 300)
        return self.get(route)

    @contextmanager
    def socket(self, **options: Any) -> Iterator[Any]:
        with socketio.SimpleClient(reconnection=False) as client:
            client.connect(self.url, **{"headers": dict(self.session.headers), **options})
            yield client

    def signed_in(self, browser: Browser, **options: Any) -> Page:
        """A blank page that has the cookie."""
        page = browser.new_page(**{"viewport": {"width": 1600, "height": 900}, **options})
        page.request.get(f"{self.url}/?token={TOKEN}", max_redirects=0)
        return page

    def open(self, browser: Browser, path: str = "/", **options: Any) -> Page:
        page = self.signed_in(browser, **options)
        page.goto(self.url + path)
        return page


@contextmanager
def launch_browser(executable: str, *flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable, args=["--disable-background-networking", *flags]
        )


def pixel_of(page: Page, x: float, y: float) -> tuple[float, float]:
    """Where on the screen Plotly has a point of the plan, once the plan is fitted."""
    page.wait_for_function("""() => {
        const plot = document.querySelector('.js-plotly-plot');
        const bounds = plot?.layout?.meta?.bounds;
        return bounds && plot.fittedTo?.includes(JSON.stringify(bounds));
    }""")
    left, top = page.evaluate(
        """([x, y]) => {
            const plot = document.querySelector('.js-plotly-plot'), box = plot.getBoundingClientRect();
            return [box.left + plot._fullLayout.xaxis.l2p(x), box.top + plot._fullLayout.yaxis.l2p(y)];
        }""",
        [x, y],
    )
    return left, top
