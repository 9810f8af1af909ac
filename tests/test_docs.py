"""The manual's commands run, its links lead somewhere, and it names every route."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import ezdxf
import pytest
import typer.main
from PIL import Image

from app.cli import cli
from benchmarks.files import samples
from benchmarks.running import FLOORTWIN, TOKEN, RunningTwin
from tests.bench import rssi_at, survey_csv
from tests.programs import free_port, running

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))
PAGES = {page: page.read_text() for page in (*MANUAL, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md")}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
METHOD = "GET|PUT|POST|PATCH|DELETE"
FLOORTWIN_COMMAND = typer.main.get_command(cli)
SERVE = ["serve", "plant.floortwin"]


def commands_of(page):
    """A command goes on in the lines that are indented. Installing has test_install.py."""
    script = "".join(text for kind, text in BLOCK.findall(PAGES[page]) if kind == "sh").replace("\\\n", "")
    return [line for line in re.split(r"\n(?! )", script) if line and not line.startswith("python run.py")]


def prose_of(page):
    return BLOCK.sub("", PAGES[page])


def floortwin(*words):
    assert not FLOORTWIN_COMMAND.main(list(map(str, words)), "floortwin", standalone_mode=False)


def is_locating(log):
    return "Locating with" in Path(f"{log}.log").read_text()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples name."""
    folder = tmp_path_factory.mktemp("files")
    drawing = ezdxf.new(units=ezdxf.units.MM)
    for layer, (x, y) in {"A-WALL": (20_000, 12_000), "Pallets": (1_000, 1_000)}.items():
        drawing.modelspace().add_lwpolyline(
            [(0, 0), (x, 0), (x, y), (0, y)], "xy", close=True
        ).dxf.layer = layer
    drawing.saveas(folder / "hall.dxf")
    sheet = Image.new("L", (600, 400), 0)
    sheet.paste(255, (4, 4, 596, 396))
    page = Image.new("L", (900, 600), 255)
    page.paste(sheet, (100, 100))
    page.save(folder / "floors.pdf", resolution=200, save_all=True, append_images=[page])

    readings = [
        f"{samples.MONDAY_S + x / 4},cart7,{ap},{dbm}" for x in range(4) for ap, dbm in rssi_at(x, 2).items()
    ]
    texts = samples.SUMO | {
        "town.sumocfg": samples.SUMO["a.sumocfg"],
        "survey.csv": survey_csv().decode(),
        "scans.csv": survey_csv().decode(),
        "walk.csv": "\n".join(["time,tag,receiver,rssi", *readings]),
        "log.csv": samples.event_log(),
        "pumps.csv": samples.sensor_history(),
        "scanner.py": (ROOT / "twin/radio/scanner.py").read_text(),
        "iw": f"#!/bin/sh\necho '{samples.IW}'",
    }
    (folder / "scans").mkdir()
    texts |= {f"scans/x{9 * x}_y2_1.txt": samples.IWLIST.replace("-50", f"-5{x}") for x in range(6)}
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "iw").chmod(0o755)
    floortwin("plan", folder / "hall.dxf", "--site", folder / SERVE[1])
    floortwin("train", folder / "survey.csv", "--site", folder / SERVE[1])
    return folder


@pytest.fixture(scope="module")
def twin(files, tmp_path_factory):
    """It stands for this command wherever the manual gives it."""
    folder = shutil.copytree(files, tmp_path_factory.mktemp("served"), dirs_exist_ok=True)
    with RunningTwin(SERVE, folder) as served:
        yield served
    assert "Traceback" not in served.log()


@pytest.fixture
def serving(tmp_path):
    """Starts a program whose last word is to be a free port, and gives its address."""
    with ExitStack() as stack:

        def serve(*command):
            stack.enter_context(running([*command, port := free_port()], tmp_path, port))
            return f"127.0.0.1:{port}"

        yield serve


@pytest.fixture
def shell(files, twin, program, serving, tmp_path, monkeypatch):
    """Gives the words of a line, as a shell would in a copy of the files."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path, dirs_exist_ok=True))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name, value in {"HOME": tmp_path, "URL": twin.url, "TOKEN": TOKEN, "FLOORTWIN_TOKEN": TOKEN}.items():
        monkeypatch.setenv(name, str(value))

    def words_of(line):
        line = line.replace("http://127.0.0.1:8050", "$URL").partition(" > ")[0]
        assert "://" not in line, "An example may reach only this test's own servers."
        if "$REDIS" in line:
            address = serving(program("redis-server"), "--bind", "127.0.0.1", "--save", "", "--port")
            monkeypatch.setenv("REDIS", f"redis://{address}")
        if "$BROKER" in line:
            address = serving(program("mosquitto", "/usr/sbin/mosquitto"), "-p")
            monkeypatch.setenv("BROKER", f"mqtt://{address}")
        return shlex.split(os.path.expandvars(line), comments=True)

    return words_of


@pytest.mark.parametrize(
    "page", list(filter(commands_of, MANUAL)), ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_of_a_page_run(page, shell, twin, start, serving, program, tmp_path):
    for line in commands_of(page):
        match shell(line):
            case ["floortwin", *words] if words == SERVE:
                assert twin.call("GET", "me").ok
            case ["floortwin", "demo" | "serve" as command, *words]:
                start(command, *words).stop()
            case ["floortwin", "web-node", *words]:
                serving(*FLOORTWIN, "web-node", *words, "--port")
            case ["floortwin", "locator", *words]:
                with running([*FLOORTWIN, "locator", *words], tmp_path, "locator", answers=is_locating):
                    pass
            case ["floortwin", *words]:
                floortwin(*words)
            case ["python3", "scanner.py", *words]:
                told = subprocess.check_output(
                    [sys.executable, "scanner.py", *words], stderr=subprocess.STDOUT
                )
                assert len(told.splitlines()) == 1, told  # it outlasts any fault, and logs it
            case ["curl", *words]:
                options = "--silent", "--noproxy", "*", "--write-out", "%{http_code}"
                reply = subprocess.check_output([program("curl"), *options, *words], text=True, timeout=60)
                assert reply[-3] == "2", reply
                if job := re.search(r'"job":(\d+)', reply):
                    assert (ended := twin.ended(f"jobs/{job[1]}"))["state"] == "done", ended
            case _:
                pytest.fail(f"Teach this test to run: {line}")


def test_commands_in_the_prose_and_in_help_parse():
    def parse(command, words):
        if words and words[0] in getattr(command, "commands", ()):
            return parse(command.commands[words[0]], words[1:])
        assert not (words and hasattr(command, "commands")), f"There is no command {words[0]}."
        return command.make_parser(typer.Context(command)).parse_args(words)

    lines = [line for page in PAGES for line in re.findall(r"`floortwin( [^`]+)`", prose_of(page))]
    for source in ROOT.glob("app/commands/*.py"):
        lines += re.findall(r"(?:Example:|;) floortwin ([^;\n]+)", source.read_text())
    assert len(lines) > 30
    for line in lines:
        parse(FLOORTWIN_COMMAND, [word for word in shlex.split(line) if word != "--help"])


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)) or (path and target == page):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_manual_and_the_openapi_description_name_the_same_routes(twin):
    def route(method, path):
        return method.upper(), re.sub(r"\{\w+\}|\b[A-Z]+\b", "*", path.removeprefix("/api/v1"))

    paths = twin.get("openapi.json")["paths"]
    described = {route(method, path) for path in paths for method in paths[path]}
    named = {  # as in `GET`, `PUT /one`, `/other?option=1`
        route(method, path)
        for page in MANUAL
        for listed in re.findall(
            rf"(?:`(?:{METHOD})`, )*`(?:{METHOD}) /[^`]*`(?:, `/[^`]*`)*", prose_of(page)
        )
        for method in re.findall(f"`({METHOD})", listed)
        for path in re.findall(r"[ `](/[^`?]*)", listed)
    }
    assert named == described
