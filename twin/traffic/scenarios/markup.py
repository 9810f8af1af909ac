"""Streams XML from users' files, and writes it anew. Only tags and attributes come through."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from xml.parsers import expat

from twin.errors import InputError
from twin.traffic.scenarios.sources import Sources

MAX_DEPTH = 32
MAX_TAG_BYTES = 16 * 2**20
ESCAPES = {"&": "&amp;", "<": "&lt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
NEEDS_ESCAPE = re.compile(f"[{''.join(ESCAPES)}]")
CUT_SHORT = {
    expat.errors.codes[cause]
    for cause in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}

Attributes = dict[str, str]
Filter = Callable[[str, Attributes, str], Attributes | None]
"""Takes a tag, its attributes and its parent's tag. Gives the attributes to write, or None to drop it."""


def read_xml(
    sources: Sources,
    path: PurePosixPath,
    start: Callable[[str, Attributes], object],
    end: Callable[[str], object],
    text: Callable[[str], object] | None = None,
) -> None:
    depth = 0

    def enter(tag: str, attributes: Attributes) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise InputError(f"{place()}: elements are nested over {MAX_DEPTH} deep.")
        start(tag, attributes)

    def leave(tag: str) -> None:
        nonlocal depth
        depth -= 1
        end(tag)

    def refuse_definitions(name: str, system: str | None, public: str | None, defines: bool) -> None:
        if defines:
            raise InputError(f"{place()}: a DOCTYPE with definitions of its own is not read. Remove it.")

    def place() -> str:
        return f"{path.name}, line {parser.CurrentLineNumber}"

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = enter, leave, text
    parser.StartDoctypeDeclHandler = refuse_definitions
    fed_bytes = 0
    try:
        for chunk in sources.chunks(path):
            parser.Parse(chunk)
            fed_bytes += len(chunk)
            if fed_bytes - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise InputError(f"{place()}: one element is over {MAX_TAG_BYTES // 2**20} MB long.")
        if not fed_bytes:
            raise InputError(f"{path.name} is empty.")
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = "it ends too early" if depth and error.code in CUT_SHORT else expat.ErrorString(error.code)
        raise InputError(f"{place()}: this is not valid XML ({cause}).") from None
    except (ValueError, LookupError) as error:  # an encoding that expat lacks, or a value that makes no sense
        raise InputError(f"{place()}: {error}.") from None


def copy_xml(sources: Sources, path: PurePosixPath, target: Path, keep: Filter) -> None:
    """What lies inside an element that is left out goes with it."""
    kept = [""]
    skipped_depth = 0
    unclosed = ""

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal skipped_depth, unclosed
        written = None if skipped_depth else keep(tag, attributes, kept[-1])
        if written is None:
            skipped_depth += 1
            return
        pairs = "".join([f' {name}="{NEEDS_ESCAPE.sub(_escape, value)}"' for name, value in written.items()])
        copy.write(f"{unclosed}<{tag}{pairs}")
        kept.append(tag)
        unclosed = ">\n"

    def end(tag: str) -> None:
        nonlocal skipped_depth, unclosed
        if skipped_depth:
            skipped_depth -= 1
            return
        copy.write("/>\n" if unclosed else f"</{tag}>\n")
        kept.pop()
        unclosed = ""

    with target.open("w", encoding="utf-8") as copy:
        read_xml(sources, path, start, end)


def _escape(found: re.Match[str]) -> str:
    return ESCAPES[found[0]]
