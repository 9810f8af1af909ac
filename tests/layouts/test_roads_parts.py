import json
import math
from dataclasses import replace

from plotly.io.json import to_json_plotly

from layouts.roads import comparing, headline, measures, network, pipeline, training
from layouts.roads.lane_names import find_lanes
from twin.intervals import Interval
from twin.traffic.live import LiveTraffic
from twin.traffic.results import Comparison, CurvePoint, Standing
from twin.traffic.shelf import RoadTraining
from twin.traffic.state import Figures, Lane, QueueState, RoadMap

NOTHING = LiveTraffic(lambda: 0).traffic


def words(drawn):
    def text(node):
        if isinstance(node, dict):
            return text(node["props"].get("children"))
        return "".join(map(text, node)) if isinstance(node, list) else node or ""

    return text(json.loads(to_json_plotly(drawn)))


def streets(count):
    lanes = [
        Lane(f"e{n}_{side}", f"e{n}", f"Dock Road {n}", ((0, n), (-9, n)), 3.2, 50, "road")
        for n in range(count)
        for side in (0, 1)
    ]
    inside = Lane(":j_0_0", "", "", ((0, 0), (1, 1)), 3.2, 50, "road")
    return RoadMap((inside, *lanes), (), (), (), ())


def test_a_difference_whose_interval_spans_zero_is_called_noise():
    def standing(controller, low, high):
        delay = Interval(mean=30, low=28, high=32)
        change = Interval(mean=(low + high) / 2, low=low, high=high)
        return Standing(
            controller=controller, delay_s=delay, trip_s=delay, arrived=delay, delay_change_s=change
        )

    changes = [("fixed", 0, 0), ("actuated", -9, 1), ("max-pressure", -9, -1), ("ddpg", 1, 3)]
    told = words(comparing.result(Comparison(runs=5, standings=[standing(*each) for each in changes])))
    assert "Actuated: the difference is within the noise (−9.0 to +1.0 s)" in told
    assert "Max-pressure: 5.0 s less delay" in told
    assert "DDPG: 2.0 s more delay" in told
    assert "30.0 ± 2.0" in told


def test_a_trend_looks_back_five_minutes_and_nothing_is_made_up_for_outside_events():
    history = tuple((time_s, Figures(mean_delay_s=time_s / 10, queued=7)) for time_s in range(0, 1000, 10))
    running = replace(NOTHING, status="running", time_s=1000, history=history, figures=Figures(40.0, 7))
    delay, queue, *_ = map(words, headline.tiles(running))
    assert delay.endswith("−30.0 s in 5 min")
    assert queue.endswith("No change in 5 min")
    unknown = ["not known" in words(tile) for tile in headline.tiles(replace(running, status="outside"))]
    assert unknown == [True, False, True, True]


def test_lanes_are_found_by_words_and_a_long_list_keeps_the_chosen_one():
    road_map = streets(300)
    assert [each.words for each in find_lanes(road_map, "DOCK e299_1 west")] == [
        "Dock Road 299, going west, lane 2 of 2 (e299)"
    ]
    offered = [option["value"] for option in measures.lane_options(road_map, "", "e299_1")]
    assert offered[1:3] == ["e299_1", "e0_0"]
    assert len(offered) < 110


def test_a_fault_gives_its_cause_and_calls_the_picture_old():
    failed = replace(NOTHING, status="failed", message="Install libgl1.")
    assert words(network.condition(failed, preparing=False)) == "Install libgl1."
    assert "out of date" in words(network.condition(replace(failed, map=streets(1)), preparing=False))


def test_a_density_below_its_threshold_and_dropped_events_are_said():
    told = words(pipeline.queue_card(QueueState("vehicle", 900, 1000, 5, 12, 0.25, 1.0)))
    assert all(part in told for part in ("0.25 < 1", "12 dropped", "900 of 1,000"))


def test_a_loss_that_diverges_leaves_the_other_curves():
    curve = (CurvePoint(6, 1, -2.0, 0.5), CurvePoint(12, 2, -1.0, math.inf))
    assert [trace["y"] for trace in training.curves(curve)["data"]] == [[-2.0, -1.0], [0.5]]
    done = RoadTraining(job_id=1, state="adopted", curve=curve, before_delay_s=30, after_delay_s=21.5)
    assert "Delay after21.5s" in words(training.last_training(done))
