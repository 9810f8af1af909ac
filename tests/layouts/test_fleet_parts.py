import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layouts.fleet.driver import MOST_POINTS, last_training, reward_curve
from layouts.fleet.headline import waiting_for_a_person
from layouts.fleet.timeline import STEPS, bar
from layouts.floor.trip import Choice, mission_request
from twin.errors import InputError
from twin.fleet.drivers import Training
from twin.fleet.driving_school import CurvePoint, Marks
from twin.fleet.state import Activity, Fleet, Span
from twin.plan.places import Station


def tones(drawn):
    return [
        (tone, float(end)) for tone, end in re.findall(r"--([\w-]+)\) 0 ([\d.]+)%", drawn.style["--spans"])
    ]


def test_a_bar_shows_only_its_window():
    spans = [Span(0, Activity.IDLE, None), Span(10, Activity.DRIVING, 1), Span(130, Activity.OFFLINE, None)]
    drawn = bar("r1", spans, now_s=220, window_s=120)
    assert tones(drawn) == [("unknown", 0), ("driving", 25), ("offline", 100)]
    assert drawn.title == "r1: offline 1.5 min, driving 0.5 min"
    assert tones(bar("r1", spans[2:], now_s=220, window_s=120)) == [("unknown", 25), ("offline", 100)]


@given(st.lists(st.tuples(st.floats(0, 2000), st.sampled_from(Activity)), min_size=1, max_size=1000))
def test_a_bar_runs_forwards_to_now_in_few_pieces(changes):
    spans = [Span(start_s, activity, None) for start_s, activity in sorted(changes)]
    ends = [end for _, end in tones(bar("r1", spans, now_s=1900, window_s=900))]
    assert ends == sorted(ends)
    assert ends[-1] == 100
    assert len(ends) <= STEPS + 1


@pytest.mark.parametrize(
    ("attended", "kind", "asks"), [(False, "charger", True), (False, "stop", False), (True, "parking", False)]
)
def test_a_person_is_asked_only_if_robots_could_park_or_charge(attended, kind, asks):
    fleet = Fleet({}, {}, (), (), held=False, attended=attended, missions_done=0, revision=0)
    shown = waiting_for_a_person(fleet, [Station(name="A", position=(1, 1), kind=kind)])
    assert ("do not park or charge" in repr(shown)) == asks


def test_a_training_shows_its_outcome_and_a_curve_of_bounded_length():
    curve = tuple(CurvePoint(second, second / 10, 0.5) for second in range(1000))
    before = Marks(trips=200, arrived=190, contact_free=196, robot_caused=1, mean_time_s=None)
    after = before.model_copy(update={"arrived": 199, "mean_time_s": 12.34})
    shown = repr(last_training(Training(job_id=1, state="rejected", curve=curve, before=before, after=after)))
    assert all(words in shown for words in ("Not adopted", "simulated", "95.0%", "99.5%", "12.3 s"))
    assert len(reward_curve(curve)["data"][0]["x"]) <= MOST_POINTS


@pytest.mark.parametrize("rounds", ["0", "-1", "1.5", "many"])
def test_rounds_that_are_no_count_are_refused(rounds):
    with pytest.raises(InputError, match="whole number"):
        mission_request(Choice(goal="1, 2", rounds=rounds), "0", [])
