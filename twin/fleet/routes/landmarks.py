"""Bounds on the way still to go, from distances to a few far-flung corners (Goldberg and Harrelson 2005).

If the goal is 80 m from a landmark and a corner is 30 m from it, the two are at least 50 m apart, whatever
lies between. Among rooms and aisles that says far more than the straight line does.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from twin.fleet.routes.links import Links
from twin.fleet.routes.mesh import NONE, Mesh
from twin.fleet.routes.outlines import Floats

LANDMARKS = 8


class Landmarks(NamedTuple):
    distances_m: Floats
    """Shape (corners, landmarks). Zero, which bounds nothing, for corners that a landmark cannot reach."""
    goal_m: Floats
    """Shape (2, landmarks): the latest goal's distance, by way of the corners it sees and less those legs."""


def choose_landmarks(mesh: Mesh, links: Links) -> Landmarks:
    """Each as far as can be from those before it. None unless every link is known, as a bound needs all."""
    if not links.used[0] or (links.spans[:, 0] == NONE).any():
        return Landmarks(np.zeros((len(mesh.corners), 0)), np.zeros((2, 0)))

    graph = _corner_graph(mesh, links)
    rooms = mesh.rooms[mesh.corners["wall"] // 3]
    in_busiest_room = rooms == np.bincount(rooms).argmax()
    nearest_m = _distances_m(graph, int((np.diff(graph.indptr) * in_busiest_room).argmax()))
    distances_m = np.empty((len(mesh.corners), LANDMARKS))
    for landmark in range(LANDMARKS):
        distances_m[:, landmark] = _distances_m(graph, int(nearest_m.argmax()))
        nearest_m = distances_m[:, : landmark + 1].min(axis=1)
    return Landmarks(distances_m, np.zeros((2, LANDMARKS)))


@njit(cache=True, nogil=True)
def note_last_leg(landmarks: Landmarks, corner: int, leg_m: float, is_first: bool) -> None:
    """Takes in one corner from which the goal is `leg_m` away in a straight line."""
    distances_m, goal_m = landmarks
    for landmark in range(distances_m.shape[1]):
        beyond_m, short_m = distances_m[corner, landmark] + leg_m, distances_m[corner, landmark] - leg_m
        if is_first or beyond_m < goal_m[0, landmark]:
            goal_m[0, landmark] = beyond_m
        if is_first or short_m > goal_m[1, landmark]:
            goal_m[1, landmark] = short_m


@njit(cache=True, nogil=True)
def least_to_go_m(distances_m: Floats, goal_m: Floats, corner: int, straight_m: float) -> float:
    least_m = straight_m
    for landmark in range(distances_m.shape[1]):
        corner_m = distances_m[corner, landmark]
        least_m = max(least_m, max(goal_m[0, landmark] - corner_m, corner_m - goal_m[1, landmark]))
    return least_m


def _corner_graph(mesh: Mesh, links: Links) -> csr_array:
    """Links worked out in advance are stored in order, so they already are a sparse matrix's rows."""
    rows = np.append(links.spans[::2, 0], links.used)
    targets = links.targets[: links.used[0]] // 2
    size = len(mesh.corners)
    linked = csr_array((np.ones(len(targets), bool), targets, rows), shape=(size, size))
    linked = linked + linked.T  # rounding can find a link from one end only
    places = mesh.corners["x"] + 1j * mesh.corners["y"]
    lengths_m = np.abs(places[linked.indices] - np.repeat(places, np.diff(linked.indptr)))
    return csr_array((lengths_m, linked.indices, linked.indptr), shape=linked.shape)


def _distances_m(graph: csr_array, corner: int) -> Floats:
    distances_m: Floats = np.nan_to_num(dijkstra(graph, indices=corner), posinf=0)
    return distances_m
