"""Telling a tool's output from a table, and where one scan in it ends and the next begins."""

import re
import unicodedata

from twin.radio.scanner import ADDRESS, BLOCK_START, NMCLI_HEADER, Heard, parse_output

MAX_LINE_CHARACTERS = 4_000
"""The tools print a few hundred at most."""

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LOST_IN_A_POWER_CUT = re.compile(r"\0\0+")
_FOUND_NOTHING = re.compile(r"\S+\s+No scan results\s*$")
_FIRST_CELL = re.compile(r"\s*Cell 0*1 - ")
_TERSE_ROW = re.compile(rf"(?:^|:)(?=..\\:){ADDRESS}(?::|\s*$)")
_NMCLI_ONLY = re.compile(r"\b(?:IN-USE|BARS|CHAN|SECURITY|MODE|FREQ)\b|^(?:\s*(?:B?SSID|SIGNAL)\b)+\s*$")
_LISTED = re.compile(rf"{ADDRESS} {{2}}.* {{2}}Infra {{2}}|^BSSID: +{ADDRESS}", re.MULTILINE)
"""A row of nmcli's table, or of its multiline form."""
_RUN_AGAIN = re.compile(r"\S*[$#] (?:sudo )?(?:iw|iwlist|nmcli) ")


def is_tool_output(head: str) -> bool:
    head = _plain(head)
    return bool(_LISTED.search(head)) or any(
        BLOCK_START.match(line) or _FOUND_NOTHING.match(line) or _TERSE_ROW.search(line) or _is_header(line)
        for line in head.split("\n")
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", _COLOUR.sub("", text)).replace("\xa0", " ").replace("−", "-")


def _is_header(line: str) -> bool:
    return bool(NMCLI_HEADER.match(line) and _NMCLI_ONLY.search(line) and not {"X", "Y"} & set(line.split()))


def split_scans(text: str) -> list[list[Heard]]:
    """At least one scan, though it may have heard nothing. A ValueError says why there is none."""
    text = _plain(_LOST_IN_A_POWER_CUT.sub("", text))
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_CHARACTERS:
        number = lines.index(longest) + 1
        raise ValueError(f"line {number} has over {MAX_LINE_CHARACTERS:,} characters, which no scan has.")
    heard = {each.line: each for each in parse_output(text)}
    if not heard and _LISTED.search(text):
        raise ValueError("nmcli's list has no header row. Save its whole table, or use --terse.")
    scans: list[list[Heard]] = []
    run: list[Heard] = []
    for number, line in enumerate(lines, 1):
        found_nothing = _FOUND_NOTHING.match(line)
        if found_nothing or _FIRST_CELL.match(line) or _RUN_AGAIN.match(line) or NMCLI_HEADER.match(line):
            scans += _split_at_repeats(run, lines)
            run = []
        if found_nothing:
            scans.append([])
        if number in heard:
            run.append(heard[number])
    return scans + _split_at_repeats(run, lines) or [[]]


def _split_at_repeats(run: list[Heard], lines: list[str]) -> list[list[Heard]]:
    """iw and terse nmcli mark no start, but a scan lists each network once."""
    if run and "Cell " in lines[run[0].line - 1]:
        return [run]
    scans, start, seam = [], 0, 0
    last_at: dict[tuple[str, str], int] = {}
    for at, each in enumerate(run):
        if at and _is_seam(run[at - 1], each, lines):
            seam = at
        before = last_at.get((each.bssid, each.ssid), -1)
        if each.bssid and before >= start:
            end = seam if seam > before else at
            scans.append(run[start:end])
            start = end
        last_at[each.bssid, each.ssid] = at
    return [*scans, run[start:]] if run else []


def _is_seam(previous: Heard, each: Heard, lines: list[str]) -> bool:
    """Where a scan may begin: after a blank line or a date, or where nmcli's falling signals rise."""
    if BLOCK_START.match(lines[each.line - 1]):
        above = lines[each.line - 2]
        return not (above[:1].isspace() and above.strip())
    return each.line > previous.line + 1 or (each.dbm or 0) > (previous.dbm or 0)
