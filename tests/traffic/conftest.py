import pytest

from twin.traffic.scenarios.sketch import Sketch, add
from twin.traffic.scenarios.staging import stage

ARMS = {"north": (0, 150), "east": (150, 0), "south": (0, -150), "west": (-150, 0)}


@pytest.fixture(scope="session")
def crossroads_config(tmp_path_factory):
    """The sumocfg of one signal, `centre`, with ten minutes of demand that is heavier from east and west.

    Its roads are `north_in`, `north_out` and so on, with two lanes each.
    """
    sketch = Sketch()
    add(sketch.nodes, "node", id="centre", x=0, y=0, type="traffic_light")
    for arm, (x, y) in ARMS.items():
        add(sketch.nodes, "node", id=arm, x=x, y=y)
        street = {"numLanes": 2, "speed": 13.89, "name": f"{arm.title()} Street"}
        add(sketch.edges, "edge", id=f"{arm}_in", from_=arm, to="centre", **street)
        add(sketch.edges, "edge", id=f"{arm}_out", from_="centre", to=arm, **street)
        for other in [each for each in ARMS if each != arm]:
            per_hour = (500 if x else 150) if ARMS[other] == (-x, -y) else 50
            way = {"from_": f"{arm}_in", "to": f"{other}_out", "departLane": "best", "departSpeed": "max"}
            add(
                sketch.demand,
                "flow",
                id=f"{arm}_{other}",
                begin=0,
                end=600,
                probability=per_hour / 3600,
                **way,
            )
    return sketch.write(tmp_path_factory.mktemp("drawn"), "crossroads", 600)


@pytest.fixture(scope="session")
def crossroads(crossroads_config, tmp_path_factory):
    """The same, staged, with a sensor on each of the eight lanes that lead in."""
    return stage(crossroads_config, tmp_path_factory.mktemp("crossroads"), confined=False)
