"""What a tabu search works on: a schedule as a graph, and its memory."""

from typing import NamedTuple

import numpy as np

from models.scheduling.problem import NEVER, Floats, Ints, JobShop, ints

ARC_SLOTS = 2**14
"""Forbidden orders of two operations are hashed. A clash only forbids a move for a short while."""
ITERATION, LEAST_MAKESPAN, DICE, OPERATION, WAY, SLOT = range(6)


class Graph(NamedTuple):
    """Arrays by operation have one more entry, which stands for none and takes no time."""

    job_before: Ints
    job_after: Ints
    machine_before: Ints
    machine_after: Ints
    way: Ints
    time: Ints
    slot: Ints
    """Its place in its machine's queue."""
    end: Ints
    """Of the longest path up to and including it."""
    tail: Ints
    """The longest path from its start."""
    sequence: Ints
    """The operations, each after those that it waits for."""
    rank: Ints
    """Its place in the sequence."""
    spare: Ints
    queues: Ints
    """(machines, slots) Each starts with none, and is filled up with none."""
    lengths: Ints
    """(machines,)"""


class Memory(NamedTuple):
    way_free_at: Ints
    """The iteration from which an operation may go back to this way."""
    arc_free_at: Ints
    counts: Ints
    """By ITERATION, LEAST_MAKESPAN and so on. The last three are the best move so far."""
    score: Floats
    """(1,) Of that move."""
    best_sequence: Ints
    best_way: Ints
    best_end: Ints


def prepared(shop: JobShop, sequence: Ints, way: Ints, seed: int) -> tuple[Graph, Memory]:
    none = len(sequence)
    machine = shop.machine[way]
    by_machine = sequence[np.argsort(machine[sequence], kind="stable")]
    lengths = np.bincount(machine, minlength=shop.machines)
    slot = np.zeros(none + 1, np.int64)
    slot[by_machine] = 1 + np.arange(none) - (np.cumsum(lengths) - lengths)[machine[by_machine]]
    queues = np.full((shop.machines, np.bincount(shop.machine).max() + 3), none, np.int64)
    queues[machine, slot[:-1]] = np.arange(none)
    job_before, job_after = np.arange(-1, none), np.arange(1, none + 2)
    job_before[shop.first_operation] = job_after[shop.first_operation - 1] = none
    columns = [
        job_before,
        job_after,
        np.append(queues[machine, slot[:-1] - 1], none),
        np.append(queues[machine, slot[:-1] + 1], none),
        way,
        np.append(shop.time[way], 0),
        slot,
        *np.zeros((2, none + 1)),
        sequence,
        np.append(np.argsort(sequence), -1),
        np.zeros(none + 1),
        queues,
        lengths,
    ]
    counts = ints([0, NEVER, seed, 0, 0, 0])
    tabu = np.zeros(len(shop.time), np.int64), np.zeros(ARC_SLOTS, np.int64)
    return Graph._make(map(ints, columns)), Memory(*tabu, counts, np.zeros(1), *np.zeros((3, none), np.int64))
