"""Twin instances as XML."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from twin.traffic.pipeline.picture import Instance
from twin.traffic.state import EventType

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PAIRS = {"location": ("x", "y"), "interval": ("begin", "end")}


def as_xml(time_s: float, instances: Mapping[EventType, Sequence[Instance]]) -> bytes:
    root = ElementTree.Element("traffic", time_s=str(time_s))
    for event_type, group in instances.items():
        parent = ElementTree.SubElement(root, f"{event_type}s")
        for instance in group:
            element = ElementTree.SubElement(parent, event_type)
            for field, value in instance.items():
                if value is None or field == "type":
                    continue
                if field in _PAIRS:
                    ElementTree.SubElement(
                        element, field, dict(zip(_PAIRS[field], map(str, value), strict=True))
                    )
                else:
                    text = str(value).lower() if isinstance(value, bool) else str(value)
                    element.set(field, _NOT_IN_XML.sub("\ufffd", text))
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document
