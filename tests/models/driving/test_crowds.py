import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.crowd import recorded, score
from benchmarks.crowd_tracks import read_thor, read_tracks
from models.driving.body import Body
from models.driving.trips import closest_pass
from twin.errors import InputError


def write_walk(path, frame_step, step_s, told_m_s=1.2):
    """One person who walks north at 1.2 m/s for 12 s."""
    steps = range(round(12 / step_s) + 1)
    path.write_text("".join(f"{7 + n * frame_step} 1 3 0 {1.2 * n * step_s} 0 0 {told_m_s}\n" for n in steps))
    return path


@pytest.mark.parametrize(
    ("frame_step", "step_s", "told_m_s"),
    [(10, 0.4, 1.2), (6, 0.4, 1.2), (1, 0.1, 1.2), (25, 1.0, 1.2), (6, 0.4, 0)],
)
def test_people_walk_at_their_true_pace_at_any_frame_step(tmp_path, frame_step, step_s, told_m_s):
    recording = read_tracks(write_walk(tmp_path / "walk.txt", frame_step, step_s, told_m_s))
    assert recording.at(50) == pytest.approx(np.array([[3, 6, 0, 1.2, 5]]))


def test_a_new_track_is_seen_but_not_scored(tmp_path):
    recording = read_tracks(write_walk(tmp_path / "walk.txt", 10, 0.4))
    people = next(
        p for _, p in (recording.trip(np.random.default_rng(n)) for n in range(99)) if p.present()[0, 4] == 0
    )
    assert [len(people.walk_on(Body(0, 0, 0))) for _ in range(16)] == [0] * 14 + [1] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1 0 0 0 0 0 0\n\n11 1 0 0\n", "line 3: expected eight"),
        ("1 1 0 0 nan 0 0 0\n", "line 1: expected eight"),
        ("frame person x z y vx vz vy\n", "line 1: expected eight"),
        ("1 1 0 0 0 0 0 0\n1 1 5 0 0 0 0 0\n", "line 2: person 1"),
        ("", "more than one frame"),
        ("1 1 0 0 0 0 0 0\n2 1 0 0 0 0 0 0\n1e9 2 0 0 0 0 0 0\n", "more than a day"),
    ],
)
def test_a_bad_recording_is_refused_with_its_line(tmp_path, text, cause):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        recorded(tmp_path / "bad.txt", 1, 0)


def test_a_contact_is_found_between_steps_and_blamed_on_who_approached():
    def passing(robot_stride, x, y, vx, vy):
        gap_m, is_caused = closest_pass(0j, robot_stride, np.array([[x, y, vx, vy]], float), 1.0)
        return gap_m < 0, is_caused

    assert passing(0j, 1, 0.5, 2, 0) == (True, False)
    assert passing(0.06 + 0j, 0.62, 0, 0, 0) == (True, True)
    assert passing(0.04 + 0j, 0.62, 0, 0, 0) == (True, False)
    assert passing(0.5 + 0j, 0.5, 0, 2, 0) == (True, False)
    assert passing(1 + 0j, 0.5, 0.61, 0, 0) == (False, False)


def test_on_the_circle_learning_beats_orca_and_the_fixed_rule():
    ours, orca, plain = (
        score(name, None, 60, 5) for name in ("Floortwin", "ORCA", "Look-ahead without learning")
    )
    assert ours.arrived >= 59 and orca.arrived < 40
    assert ours.mean_time_s < plain.mean_time_s - 0.5


def test_it_crosses_a_recorded_crowd(data):
    counts = recorded(data / "pedestrians" / "zara01.txt", 50, 5)
    assert counts["trips"] == 50 and counts["contact_free"] >= 46 and counts["robot_caused"] == 0


def test_the_runs_of_thor_are_told_apart(data):
    path = data / "pedestrians" / "thor_magni_s5.csv.gz"
    assert [np.bincount(read_thor(path, at_once).ticks).max() for at_once in (False, True)] == [5, 18]


def test_the_command_scores_a_given_recording(tmp_path):
    command = [
        sys.executable,
        "-m",
        "benchmarks",
        "crowd",
        "--trips",
        "3",
        "--seed",
        "1",
        "--json",
        "--tracks",
    ]
    counts = json.loads(subprocess.check_output([*command, write_walk(tmp_path / "walk.txt", 6, 0.4)]))
    assert (counts["trips"], counts["contact_free"], counts["robot_caused"]) == (3, 3, 0)
    assert 8 < counts["mean_time_s"] < 20
    missing = subprocess.run([*command, "gone.txt"], capture_output=True, text=True)
    assert (missing.returncode, missing.stderr) == (
        2,
        "gone.txt: it cannot be read: No such file or directory.\n",
    )
