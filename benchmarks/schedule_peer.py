"""The textbook CP-SAT model of a flexible job shop. Reads the jobs as JSON, and prints the makespan.

It runs in an environment of its own, as OR-Tools needs an older protobuf than Floortwin installs.
"""

import json
import sys
from collections import defaultdict

from ortools.sat.python import cp_model


def makespan(jobs: list[list[dict[str, int]]], seconds: float) -> int | None:
    model = cp_model.CpModel()
    horizon = sum(max(step.values()) for job in jobs for step in job)
    last_end = model.new_int_var(0, horizon, "")
    on_machine = defaultdict(list)
    for job in jobs:
        ready = 0
        for step in job:
            start, end = model.new_int_var(0, horizon, ""), model.new_int_var(0, horizon, "")
            length = model.new_int_var(min(step.values()), max(step.values()), "")
            model.new_interval_var(start, length, end, "")
            model.add(start >= ready)
            taken = [model.new_bool_var("") for _ in step]
            model.add_exactly_one(taken)
            for (machine, time), is_taken in zip(step.items(), taken, strict=True):
                model.add(length == time).only_enforce_if(is_taken)
                on_machine[machine].append(
                    model.new_optional_fixed_size_interval_var(start, time, is_taken, "")
                )
            ready = end
        model.add(last_end >= ready)
    for intervals in on_machine.values():
        model.add_no_overlap(intervals)
    model.minimize(last_end)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 2
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return round(solver.objective_value) if found else None


if __name__ == "__main__":
    print(json.dumps(makespan(json.load(sys.stdin), float(sys.argv[1]))))
