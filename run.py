"""Runs Floortwin from a checkout, with nothing installed but Python.

    python run.py demo    any floortwin command
    python run.py test    the tests; further arguments go to pytest

The first run installs everything into .venv, beside this file.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Does nothing unless the dependencies have changed since the last time."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.txt").read_bytes()
    stamp = ENVIRONMENT / f"installed{extra}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv. This happens once, and takes a minute or two.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "-r", "requirements.txt", "-e", f".{extra}"]
    if subprocess.run(pip, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("[dev]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        install("")
        command = [str(PYTHON.with_name("floortwin")), *(arguments or ["demo"])]
    if os.name == "nt":  # where exec would return to the prompt at once
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Floortwin needs Python 3.11 or newer.")
    main(sys.argv[1:])
