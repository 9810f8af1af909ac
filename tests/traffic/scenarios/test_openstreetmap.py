import bz2
import gzip
from itertools import product

import pytest

from tests.traffic.scenarios.running import delays_s, elements, trips, write
from twin.errors import InputError
from twin.traffic.scenarios.staging import stage


def way(number, nodes, **tags):
    parts = [f'<nd ref="{node}"/>' for node in nodes] + [f'<tag k="{k}" v="{v}"/>' for k, v in tags.items()]
    return f'<way id="{number}">{"".join(parts)}</way>'


def town(highway, signals=False):
    """Two streets that cross at node 22, a mill and a pond."""
    signal = '<tag k="highway" v="traffic_signals"/>' * signals
    nodes = "".join(
        f'<node id="{x}{y}" lon="{9 + x * 0.003}" lat="{50 + y * 0.002}">{signal * (x == y == 2)}</node>'
        for x, y in product((1, 2, 3, 4), repeat=2)
    )
    ways = way(1, (12, 22, 32), highway=highway, maxspeed=50, name="High Street") + way(
        2, (21, 22, 23), highway=highway, maxspeed=50
    )
    ways += way(3, (33, 34, 44, 33), building="yes", name="Mill &amp; Co") + way(
        4, (41, 42, 31, 41), natural="water"
    )
    return f'<osm version="0.6">{nodes}{ways}</osm>'.encode()


@pytest.mark.parametrize(
    ("name", "content", "signals"),
    [
        ("town.osm.gz", gzip.compress(town("tertiary", signals=True)), 1),
        ("town.osm.bz2", bz2.compress(town("primary")), 1),
        ("town.osm.xml", town("residential"), 0),
    ],
    ids=["mapped signals", "guessed signals", "no signals"],
)
def test_an_extract_becomes_streets_scenery_and_labelled_demand(name, content, signals, tmp_path):
    scenario = stage(write(tmp_path, {name: content}), tmp_path / "staged", confined=False)
    assert (scenario.name, scenario.made_up_demand) == ("town (made-up demand)", True)
    assert len(elements(scenario, "tlLogic")) == signals
    assert "High Street" in {edge.get("name") for edge in elements(scenario, "edge")}
    areas = {area.get("type"): [name.get("value") for name in area] for area in elements(scenario, "poly")}
    assert areas == {"building": ["Mill & Co"], "water": []}
    assert len(elements(scenario, "inductionLoop")) >= 4
    delays = delays_s(trips(scenario.config))
    assert len(delays) > 150
    assert max(delays) < 200


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<osm/>", "holds no roads"),
        (b"<html/>", "not an OpenStreetMap extract"),
        (town("footway"), "open to cars"),
    ],
    ids=["empty", "a web page", "footways"],
)
def test_an_extract_without_streets_is_refused(content, cause, tmp_path):
    with pytest.raises(InputError, match=f"town.osm.*{cause}"):
        stage(write(tmp_path, {"town.osm": content}), tmp_path / "staged", confined=True)
