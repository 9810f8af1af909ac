"""Stand-ins for the long studies, with known results. A child process imports this, so it is light."""

import math

from twin.errors import InputError
from twin.intervals import Interval
from twin.traffic.results import Comparison, CurvePoint, Graduate, Standing, Verdict


def try_controllers(paths, options, progress):
    """DDPG wins once it has been trained."""
    if options["staged"]["name"] == "gridlock":
        raise InputError("No run ended.")
    return Verdict(controller="ddpg" if paths[1:] else "actuated", reason="It won.")


def compare_controllers(paths, options, progress):
    figures = dict.fromkeys(
        ("delay_s", "trip_s", "arrived", "delay_change_s"), Interval(mean=2, low=1, high=3)
    )
    standings = tuple(Standing(controller=each, **figures) for each in options["controllers"])
    return Comparison(runs=options["runs"], standings=standings)


def train_policy(paths, options, progress):
    """Each of the seed's units is a point of the curve. Only a short training improves."""
    points = options["schooling"]["seed"]
    for point in range(points):
        yield CurvePoint(point, point, -1.0, math.nan)
    yield Graduate(b"learned", 30.0, 20.0, improved=points < 10)
