#!/usr/bin/env python3
"""Send this computer's Wi-Fi scans to Floortwin, and keep them while it is away."""

# This file is copied to small boards on its own: it may need nothing but Python 3.7's standard library.

from __future__ import annotations

import argparse
import http.client
import json
import logging
import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, parse_qs, urlsplit

EXAMPLE = "Example: sudo python3 scanner.py --url 'http://192.168.1.20:8050/?token=TOKEN' --tag cart7"
COMMANDS = {  # in order of preference; each asks for a fresh scan and not the last one again
    "iw": "iw dev {} scan flush",
    "nmcli": "nmcli --terse --fields BSSID,SSID,FREQ,SIGNAL device wifi list ifname {} --rescan yes",
    "iwlist": "iwlist {} scan",
}
SCAN_TIMEOUT_S, POST_TIMEOUT_S, BATCH_SCANS = 30, 10, 200

log = logging.getLogger("scanner")

# What the three tools print

ADDRESS = r"[\dA-Fa-fxX]{2}(?:\\?:[\dA-Fa-fxX]{2}){5}"
BLOCK_START = re.compile(rf"\s*(?:Cell \d+ - Address: |BSS )({ADDRESS})")
NMCLI_HEADER = re.compile(r"(?=.*\b(?:SSID|BSSID)\b)(?:\s*\*)?\s*[^\sa-z,;]+(?: {2,}[^\sa-z,;]+)+\s*$")
_SSID = re.compile(r'^\s*(?:SSID: ?(.*?)|ESSID: ?"(.*)")\s*$', re.MULTILINE)
_LEVEL = re.compile(r"(?:^\s*signal|Signal level)[:=] ?(-?\d{1,9}(?:[.,]\d+)?)(?:/(\d+))?", re.MULTILINE)
_QUALITY = re.compile(r"Quality[:=] ?(\d{1,9})/(\d+)")
_CHANNELS = {*range(1, 15), *range(32, 65, 4), 100}
_NOT_AN_SSID = re.compile(r"[*\d]*|yes|no|Infra|Ad-Hoc|Mesh|\d+ M\S+|[▂▄▆█_* ]+|(?:WPA|WEP|/org/).*")


@dataclass(frozen=True)
class Heard:
    line: int
    bssid: str
    ssid: str
    dbm: float | None
    is_estimate: bool
    """It was converted from a percentage or a quality."""


def parse_output(text: str) -> list[Heard]:
    """Each access point that iw, iwlist or nmcli lists. A ValueError says what nmcli's list lacks."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).replace("\r", "").split("\n")
    return list(_blocks(lines)) or list(_nmcli(lines))


def percent_to_dbm(percent: float) -> float:
    """NetworkManager maps -100..-40 dBm onto 0..100 and rounds up. This gives each whole dBm back."""
    return min(percent, 100) * 3 // 5 - 100.0


def _blocks(lines: list[str]) -> Iterator[Heard]:
    starts = [(at, match[1]) for at, match in enumerate(map(BLOCK_START.match, lines)) if match]
    for number, (at, bssid) in enumerate(starts, 1):
        block = "\n".join(filter(str.strip, lines[at : starts[number][0] if number < len(starts) else None]))
        name = _SSID.search(block)
        escaped = (name[1] or name[2] or "").encode() if name else b""
        ssid = re.sub(rb"\\x([\da-fA-F]{2})", lambda code: bytes([int(code[1], 16)]), escaped)
        yield Heard(at + 1, bssid.lower(), ssid.decode(errors="replace").strip("\0"), *_strength(block))


def _strength(block: str) -> tuple[float | None, bool]:
    level, quality = _LEVEL.search(block), _QUALITY.search(block)
    value = float(level[1].replace(",", ".")) if level else 0
    if -150 < value < 0:
        return value, False
    if level and not level[2] and 110 < value < 256:  # old drivers print dBm as an unsigned byte
        return value - 256, False
    if quality and quality[2] == "70":  # the kernel's own scale
        return min(float(quality[1]), 70) - 110, True
    for share in (level, quality):
        if share and share[1].isdigit() and int(share[1]) and int(share[2] or 100):
            return percent_to_dbm(100 * int(share[1]) / int(share[2] or 100)), True
    return None, False


def _nmcli(lines: list[str]) -> Iterator[Heard]:
    names, rows = _nmcli_rows(lines)
    if names and "BSSID" not in names:
        raise ValueError("nmcli's list has no addresses. Run it with --fields BSSID,SSID,SIGNAL.")
    if not rows:
        return
    first = next(iter(rows.values()))
    columns = [[row[at] for row in rows.values() if len(row) == len(first)] for at in range(len(first))]
    bssid = next(at for at in range(len(first)) if re.fullmatch(ADDRESS, first[at]))
    signal = names.index("SIGNAL") if "SIGNAL" in names else _signal_column(columns)
    texts = [at for at, cells in enumerate(columns) if not all(map(_NOT_AN_SSID.fullmatch, cells))]
    beside = next((at for at in (bssid + 1, bssid - 1, *texts) if at in texts and at != bssid), None)
    ssid = names.index("SSID") if "SSID" in names else beside
    for line, row in rows.items():
        if len(row) != len(first) or not row[signal].isdecimal():
            yield Heard(line, "", "", None, False)
            continue
        name = "" if ssid is None or row[ssid] == "--" else row[ssid]
        yield Heard(line, row[bssid].lower(), name, percent_to_dbm(int(row[signal])), True)


def _nmcli_rows(lines: list[str]) -> tuple[list[str], dict[int, list[str]]]:
    """The names in the table's header, if it has one, and the fields of each line that has an address."""
    header: list[re.Match[str]] = []
    rows = {}
    for number, line in enumerate(lines, 1):
        if NMCLI_HEADER.match(line):
            header = list(re.finditer(r"\S+(?: \S+)*", line))
            continue
        if header:
            # The columns line up on a screen, where some characters take two cells.
            cells = "".join(c + "\0" * (unicodedata.east_asian_width(c) in "WF") for c in line)
            edges = [name.start() for name in header] + [len(cells)]
            fields = [cells[edges[at] : edges[at + 1]].replace("\0", "") for at in range(len(header))]
        else:
            fields = re.findall(r"((?:\\.|[^:\\])*):", line + ":")
            fields = [re.sub(r"\\(.)", r"\1", field) for field in fields]
        if any(re.fullmatch(ADDRESS, field.strip()) for field in fields):
            rows[number] = [field.strip() for field in fields]
    return [name[0] for name in header], rows


def _signal_column(columns: list[list[str]]) -> int:
    """The terse form names no fields, and a channel is a small number too."""
    small = [at for at, cells in enumerate(columns) if all(c.isdecimal() and int(c) <= 100 for c in cells)]
    no_channels = [at for at in small if not _CHANNELS.issuperset(map(int, columns[at]))]
    after_rate = [at for at in small if at and re.fullmatch(r"\d+ M\S+", columns[at - 1][0])]
    alone = [at for at in small if max(map(int, columns[at])) > 14]
    for candidates in (no_channels, after_rate, alone):
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError("no field of nmcli's list is plainly the signal. Run it without --terse, with SIGNAL.")


# Scanning and sending


class Outage(Exception):
    """It may work next time."""


class Refusal(Exception):
    """It will not work until a person changes something."""


class Radio:
    """Keeps to the first tool that works, as each has a scale of its own."""

    def __init__(self, interface: str, tools: list[str]) -> None:
        self._interface, self._tools = interface, tools

    def scan(self) -> dict[str, float]:
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "PATH": os.getenv("PATH", "") + ":/usr/sbin:/sbin"}
        faults = []
        for tool in self._tools:
            command = [word.format(self._interface) for word in COMMANDS[tool].split()]
            try:
                run = subprocess.run(command, capture_output=True, timeout=SCAN_TIMEOUT_S, env=environment)
                heard = parse_output(run.stdout.decode(errors="replace"))
                if not heard and (run.returncode or run.stderr):  # iwlist fails with status 0
                    raise ValueError(run.stderr.decode(errors="replace").strip())
            except FileNotFoundError:
                continue
            except (OSError, ValueError, subprocess.TimeoutExpired) as fault:
                faults.append(f"{tool}: {fault}")
                continue
            self._tools = [tool]
            return {each.bssid: each.dbm for each in heard if each.dbm is not None}
        if not faults:
            raise Refusal(f"Install {' or '.join(self._tools)} to scan with.")
        raise Outage(f"Cannot scan on {self._interface} ({'; '.join(faults)}). It may need sudo.")


class Sender:
    """Posts scans in order. They touch the disk only in an outage, which spares the memory card."""

    def __init__(self, url: SplitResult, token: str, spool: sqlite3.Connection, keep: int) -> None:
        self._url, self._token, self._spool, self._keep = url, token, spool, keep
        self._retry_at_s = 0.0
        spool.execute("CREATE TABLE IF NOT EXISTS scans (id INTEGER PRIMARY KEY, json TEXT)")

    def send(self, scan: str) -> None:
        started_s = time.monotonic()
        if started_s < self._retry_at_s:
            self._store(scan)
            raise Outage("The twin is still away.")
        try:
            self._drain()
            self._post([scan])
        except BaseException:
            self._store(scan)
            # Waiting on a dead network may take a fifth of the time; the rest is for scanning.
            self._retry_at_s = time.monotonic() + 4 * min(time.monotonic() - started_s, POST_TIMEOUT_S)
            raise

    def _store(self, scan: str) -> None:
        with self._spool:
            newest = self._spool.execute("INSERT INTO scans (json) VALUES (?)", [scan]).lastrowid
            self._spool.execute("DELETE FROM scans WHERE id <= ? - ?", [newest, self._keep])

    def _drain(self) -> None:
        size = BATCH_SCANS
        while True:
            batch = self._spool.execute("SELECT id, json FROM scans ORDER BY id LIMIT ?", [size]).fetchall()
            if not batch:
                return
            if self._post([scan for _, scan in batch]):
                with self._spool:
                    self._spool.execute("DELETE FROM scans WHERE id <= ?", [batch[-1][0]])
                size = min(2 * size, BATCH_SCANS)
            else:
                size = len(batch) // 2

    def _post(self, scans: list[str]) -> bool:
        """False for a rejected batch, which is worth halving. One rejected scan is dropped."""
        secure, host = self._url.scheme == "https", self._url.netloc
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        route = self._url.path.rstrip("/") + "/api/v1/scans"
        try:  # unlike urllib, http.client follows no redirect, so the token goes to this host alone
            with closing(connect(host, timeout=POST_TIMEOUT_S)) as connection:
                connection.request("POST", route, '{"scans":[' + ",".join(scans) + "]}", headers)
                reply = connection.getresponse()
                text = reply.read(300).decode(errors="replace")
        except (OSError, http.client.HTTPException) as fault:
            raise Outage(f"Cannot reach {host} ({fault}). Keeping the scans.") from None
        if reply.status in (401, 403):
            raise Refusal(f"{host} refused the token. The scans are kept: start again with the right one.")
        if reply.status in (400, 413, 422):
            if len(scans) == 1:
                log.warning("Dropped a scan that the twin rejects: %s", text)
            return len(scans) == 1
        if reply.status in (429, 503):
            raise Outage(f"{host} answers {reply.status}: it cannot take scans just now. Keeping them.")
        if reply.status != 200 or '"accepted"' not in text:  # a guest network's login page says 200 too
            raise Outage(f"{host} answers {reply.status}, not as a twin. Check --url. Keeping the scans.")
        return True


class Watch:
    """Swallows outages, and logs once when one begins and once when it ends."""

    def __init__(self, recovery: str) -> None:
        self._recovery, self._is_out = recovery, False

    def attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Outage as outage:
            if not self._is_out:
                log.warning("%s", outage)
            self._is_out = True
        else:
            if self._is_out:
                log.info("%s", self._recovery)
            self._is_out = False


def run(radio: Radio, sender: Sender, tag: str, every_s: float, count: int | None) -> None:
    scanning, sending = Watch("Scanning again."), Watch("The twin is back and has the kept scans.")

    def scan_and_send() -> None:
        scan = json.dumps({"tag": tag, "rssi": radio.scan(), "time": round(time.time(), 3)})
        sending.attempt(lambda: sender.send(scan))

    due_s = 0.0
    for _ in range(sys.maxsize if count is None else count):
        time.sleep(max(due_s - time.monotonic(), 0))
        due_s = time.monotonic() + every_s
        scanning.attempt(scan_and_send)


def _arguments() -> argparse.Namespace:
    interface = min((path.parent.name for path in Path("/sys/class/net").glob("*/wireless")), default="wlan0")
    parser = argparse.ArgumentParser(description=__doc__, epilog=EXAMPLE)
    add = parser.add_argument
    add("--url", required=True, help="the twin's address, or the link that it printed at its start")
    add("--token", help="if the link has none; or set FLOORTWIN_TOKEN, which other users cannot see")
    add("--tag", default=socket.gethostname(), help="the name on the map (%(default)s)")
    add("--interface", default=interface, help="the Wi-Fi interface (%(default)s)")
    add("--every", type=float, default=2.0, metavar="SECONDS", help="from one scan to the next (2)")
    add("--tool", choices=COMMANDS, help="what to scan with (the first that works)")
    add("--count", type=int, help="stop after this many scans")
    add("--spool", type=Path, metavar="FILE", help="where scans wait (~/.floortwin-scans.sqlite)")
    add("--keep", type=int, default=20_000, metavar="SCANS", help="older ones are dropped (%(default)s)")
    given = parser.parse_args()
    try:
        url = given.url = urlsplit(given.url if "://" in given.url else f"http://{given.url}")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or " " in url.geturl():
            raise ValueError("write it as http://HOST:PORT")
    except ValueError as fault:
        parser.error(f"--url: {fault}")
    in_link = parse_qs(url.query).get("token", [""])[0]
    given.token = (given.token or in_link or os.getenv("FLOORTWIN_TOKEN", "")).strip()
    if not re.fullmatch("[ -~]+", given.token):
        parser.error("give the twin's token in the link, with --token or in FLOORTWIN_TOKEN")
    if not (0 < len(given.tag.strip()) <= 128 and 0 < given.every <= 86_400 and given.keep > 0):
        parser.error("--tag needs 1 to 128 characters, --every up to a day, and --keep at least 1")
    return given


def main() -> None:
    given = _arguments()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    radio = Radio(given.interface, [given.tool] if given.tool else list(COMMANDS))
    path = given.spool or Path.home() / ".floortwin-scans.sqlite"
    log.info("Sending scans from %s to %s as %r.", given.interface, given.url.netloc, given.tag)
    try:
        with suppress(KeyboardInterrupt), closing(sqlite3.connect(path)) as spool:
            run(radio, Sender(given.url, given.token, spool, given.keep), given.tag, given.every, given.count)
    except (Refusal, sqlite3.Error) as fault:
        log.error("%s", fault if isinstance(fault, Refusal) else f"{path}: {fault}. Give another --spool.")
        sys.exit(2)


if __name__ == "__main__":
    main()
