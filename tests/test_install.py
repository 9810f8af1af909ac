import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmarks.running import wait_until

ROOT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")


def run(*command, cwd):
    subprocess.run([str(word) for word in command], cwd=cwd, check=True)


def files_in(record):
    """Each with its hash, but for what an installer adds."""
    return {line for line in record.splitlines() if not line.startswith(("floortwin-", "../"))}


def test_the_demo_runs_when_installed_outside_the_checkout(tmp_path, start, program):
    """From Git. The wheel holds the same files, so it need not be started too."""
    copy = shutil.copytree(ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    git = program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        run(*git, *step, cwd=copy)
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    package = f"git+{copy.as_uri()}"
    run(*UV, "pip", "install", "--python", "env", "-c", ROOT / "requirements.txt", package, cwd=tmp_path)
    run(*UV, "build", "--wheel", cwd=copy)
    [wheel], [record] = copy.glob("dist/*.whl"), tmp_path.glob("env/lib/*/*/floortwin-*.dist-info/RECORD")
    with zipfile.ZipFile(wheel) as archive:
        packed = archive.read(f"{record.parent.name}/RECORD").decode()
    assert files_in(packed) == files_in(record.read_text())
    shutil.rmtree(copy)

    twin = start("demo", "--no-production", command=[tmp_path / "env" / "bin" / "floortwin"])
    wait_until(lambda: len(twin.assets()) == 6)
    for path in (
        "/",
        "/assets/main.mjs",
        "/assets/vendor/socket.io.esm.min.js",
        "/bootstrap/bootstrap.min.css",
    ):
        assert twin.session.get(twin.url + path).ok
    job = twin.call(
        "PUT", "surveys/sample.csv", data=twin.session.get(f"{twin.url}/simulated-survey.csv").content
    )
    assert twin.ended(f"jobs/{job.json()['job']}")["state"] == "done"


def test_the_procfile_serves_true_websockets(start):
    web = (ROOT / "Procfile").read_text().removeprefix("web:").strip()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    twin = start(command=["sh", "-c", f"exec {web}"], environment={"PORT": "0", "PATH": path})
    with twin.socket(transports=["websocket"]) as viewer:
        assert viewer.receive(30)[0] == "frame"


def test_requirements_pin_what_pyproject_asks_for():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[0].isalpha()]
    for wanted in map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    ):
        versions = [
            next(iter(pin.specifier)).version for pin in pins if pin.name == canonicalize_name(wanted.name)
        ]
        assert versions, wanted
        assert all(version in wanted.specifier for version in versions), wanted
    assert not [line for line in lines if "://" in line]
