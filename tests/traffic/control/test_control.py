"""One contract for every controller, on the lights that SUMO really shows."""

import re
from itertools import groupby, pairwise
from random import Random
from types import SimpleNamespace

import pytest

from models.signals.policy import SPEED, SignalPolicy
from twin.jobs.children import Child
from twin.traffic.control.control import Control
from twin.traffic.control.junction import read_junction
from twin.traffic.control.limits import SpeedLimits
from twin.traffic.control.plan import LONGEST_WAIT_S
from twin.traffic.control.rules import Wish
from twin.traffic.scenarios.sketch import Sketch, add
from twin.traffic.scenarios.staging import stage
from twin.traffic.sumo import embedded

YELLOW_S, ALL_RED_S, MIN_GREEN_S, CLEARING_S = 4, 2, 8, 9
MAIN, SIDE, BUS, CROSSING = range(4)
PHASES = [
    ("Grrr", 40, MIN_GREEN_S), ("yrrr", YELLOW_S, None), ("rrrr", ALL_RED_S, None),
    ("rGrr", 15, MIN_GREEN_S), ("ryrr", YELLOW_S, None), ("rrrr", ALL_RED_S, None),
    ("rrGr", 10, MIN_GREEN_S), ("rryr", YELLOW_S, None), ("rrrr", ALL_RED_S, None),
    ("rrrG", 10, MIN_GREEN_S), ("rrrr", CLEARING_S, None),
]  # fmt: skip
RULES = ["actuated", "max-pressure", "ddpg", "published", "stubborn", "fickle", "switching"]


@pytest.fixture(scope="module")
def junction(tmp_path_factory):
    """A busy main road, a side road with few cars, and a bus lane and a crossing with nobody."""
    sketch, folder = Sketch(), tmp_path_factory.mktemp("drawn")
    add(sketch.nodes, "node", id="centre", x=0, y=0, type="traffic_light")
    for name, x, y in (("main", -200, 0), ("side", 0, 200), ("bus", 0, -200), ("out", 200, 0)):
        add(sketch.nodes, "node", id=name, x=x, y=y)
        ends = {"from_": "centre", "to": name} if name == "out" else {"from_": name, "to": "centre"}
        kind = {"allow": "bus"} if name == "bus" else {"sidewalkWidth": 2}
        add(sketch.edges, "edge", id=name, speed=13.89, name=f"{name.title()} Street", **ends, **kind)
    add(sketch.edges, "edge", id="footway", from_="out", to="centre", allow="pedestrian")
    add(sketch.connections, "crossing", node="centre", edges="out")
    add(sketch.demand, "flow", id="main", from_="main", to="out", begin=0, end=900, period=3)
    add(sketch.demand, "flow", id="side", from_="side", to="out", begin=0, end=900, period=70)
    return stage(sketch.write(folder, "junction", 600), tmp_path_factory.mktemp("staged"), confined=False)


def _install_plan(sumo):
    """Returns each link's place in SUMO's states."""
    sources = [each[0][0] for each in sumo.trafficlight.getControlledLinks("centre")]
    starts = ("main", "side", "bus", ":")
    places = [next(at for at, lane in enumerate(sources) if lane.startswith(each)) for each in starts]
    phases = [
        sumo.trafficlight.Phase(
            seconds,
            "".join(state[places.index(at)] for at in range(4)),
            least or seconds,
            60 if least else seconds,
        )
        for state, seconds, least in PHASES
    ]
    sumo.trafficlight.setProgramLogic("centre", sumo.trafficlight.Logic("own", 0, 0, phases))
    return places


def _control(sumo, rule):
    if rule == "published":
        policy = SignalPolicy.untrained(0, residual=False)
        policy.weights[-1][SPEED] = 3  # the deepest cut
        return Control(sumo, "ddpg", policy.to_bytes())
    if rule in ("actuated", "max-pressure", "ddpg"):
        return Control(sumo, rule)
    control, random = Control(sumo, "fixed"), Random(1)
    wish = lambda *_: Wish(0 if rule == "stubborn" else random.randrange(4))  # noqa: E731
    control.use(lambda *_: SimpleNamespace(watch=lambda *_: None, wish=wish))
    return control


def _watch(sumo, rule, apply_until_s):
    places, random = _install_plan(sumo), Random(2)
    control = _control(sumo, rule)
    seen = SimpleNamespace(states=[], stood_s=0, limits=set(), said=[])
    for second in range(600):
        if rule == "switching" and second % 17 == 0:
            control.switch(random.choice(["fixed", "actuated", "max-pressure", "ddpg"]))
        seen.said += control.step(apply=second < apply_until_s)
        sumo.simulationStep()
        state = sumo.trafficlight.getRedYellowGreenState("centre")
        seen.states.append("".join(state[place] for place in places))
        seen.stood_s = max(seen.stood_s, *map(sumo.vehicle.getWaitingTime, sumo.vehicle.getIDList()))
        seen.limits.add(round(sumo.lane.getMaxSpeed("side_1") * 3.6))
    seen.released, seen.programme = control.released, sumo.trafficlight.getProgram("centre")
    seen.last_limit = round(sumo.lane.getMaxSpeed("side_1") * 3.6)
    return seen


def _plans_taken(sumo):
    signals, plain = sumo.trafficlight, ["GGrr", "yyrr", "rrGG", "rryy"]
    plans = {
        "actuated": (plain, ()),
        "branching": (plain, (0, 2)),
        "green in a yellow": (["Grrr", "yGrr", "ryrr", "rrGG", "rryy"], ()),
    }
    taken = []
    for name, (states, after_second) in plans.items():
        phases = [
            signals.Phase(9, state, 5, 20, after_second if at == 1 else ()) for at, state in enumerate(states)
        ]
        signals.setProgramLogic("centre", signals.Logic(name, sumo.TRAFFICLIGHT_TYPE_ACTUATED, 0, phases))
        taken += [name] if read_junction(sumo, "centre") else []
    return taken


def _limits_under_a_sign(sumo):
    limits, shown_m_s = SpeedLimits(sumo), []
    limits.advise("side_1", 0.7)
    sumo.lane.setMaxSpeed("side_1", 5)  # as a variable speed sign does
    for share in (0.8, 1.0):
        limits.advise("side_1", share)
        shown_m_s.append(sumo.lane.getMaxSpeed("side_1"))
    return shown_m_s


def _watch_all(send, scenario):
    cases = {rule: (rule, 600) for rule in RULES}
    cases |= {"withdrawn": ("published", 300), "advising": ("max-pressure", 0)}
    found = {}
    for name, case in cases.items():
        with embedded(scenario, 1) as sumo:
            found[name] = _watch(sumo, *case)
    with embedded(scenario, 1) as sumo:
        found["taken"], found["signed"] = _plans_taken(sumo), _limits_under_a_sign(sumo)
    send(found)


@pytest.fixture(scope="module")
def watched(junction):
    with Child(_watch_all, junction) as child:
        return child.receive(None)


def spells(seen, link):
    """The whole spells of one colour, with their seconds."""
    return [(colour, len(list(run))) for colour, run in groupby(state[link] for state in seen.states)][1:-1]


@pytest.mark.parametrize("rule", [*RULES, "withdrawn"])
def test_minimum_greens_yellows_and_all_reds_hold(watched, rule):
    seen = watched[rule]
    for link in (MAIN, SIDE, BUS, CROSSING):
        assert min(seconds for colour, seconds in spells(seen, link) if colour == "G") >= MIN_GREEN_S
    for link in (MAIN, SIDE, BUS):
        assert {seconds for colour, seconds in spells(seen, link) if colour == "y"} == {YELLOW_S}
        assert not re.search("Gr|yG", "".join(state[link] for state in seen.states))
    assert all(state.count("r") >= 3 for state in seen.states)
    shown = [(state, len(list(run))) for state, run in groupby(seen.states)]
    for (before, _), (state, seconds) in pairwise(shown[:-1]):
        if "y" in before or before == "rrrG":
            assert state == "rrrr"
            assert seconds >= (ALL_RED_S if "y" in before else CLEARING_S)


@pytest.mark.parametrize("rule", RULES[:-1])
def test_nobody_waits_too_long_and_the_crossing_and_bus_lane_are_served_uncalled(watched, rule):
    assert watched[rule].stood_s <= LONGEST_WAIT_S
    for link in (BUS, CROSSING):
        reds = re.findall("r+", "".join(state[link] for state in watched[rule].states))
        assert max(map(len, reds)) <= LONGEST_WAIT_S


def test_speed_limits_are_only_ever_lowered(watched):
    assert (min(watched["published"].limits), max(watched["published"].limits)) == (35, 50)


def test_a_limit_is_never_raised_above_the_scenarios_own_sign(watched):
    assert watched["signed"] == [5, 5]


def test_actuated_plans_are_controlled_but_not_those_that_stages_cannot_express(watched):
    assert watched["taken"] == ["actuated"]


def test_withdrawing_gives_back_the_plan_and_the_limits(watched):
    seen = watched["withdrawn"]
    assert (seen.released, seen.programme, seen.last_limit) == (True, "own", 50)


def test_without_permission_it_recommends_and_the_plan_runs_untouched(watched):
    seen = watched["advising"]
    cycle = [state for state, seconds, _ in PHASES for _ in range(seconds)]
    assert seen.states == (cycle * 10)[:600]
    assert not any(each.applied for each in seen.said)
    assert any(
        re.fullmatch(r"Give green to Main Street: \d+ waiting, \d+ on the way\.", each.words)
        for each in seen.said
    )
