"""One robot's way among the legs of all others: safe-interval path planning (Phillips and Likhachev 2011).

A state is a node and the spell for which nobody else comes for it. Edges are checked only when they are
taken from the heap, as most never are. The way found is then pulled straight wherever the traffic allows.
"""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from twin.fleet.right_of_way.graph import Graph, Walls, is_clear
from twin.fleet.right_of_way.nearness import Spots, approaches, crowd
from twin.fleet.right_of_way.precedence import Traffic, deadline_s, put_off_s
from twin.fleet.right_of_way.roadmap import PIECE_M
from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats

PACE_S_M = 1.0
TURN_S_RAD = 0.7
"""Guesses, which only decide who is planned to go first."""
FAR_OFF_S = 1e5
"""A wait that is as good as endless."""
WEAR_S_M = 0.3
"""What a metre costs beside its time, so that a robot would rather wait than wander."""
WORTH_S = 1.0
"""A spell is searched again only if it is reached this much sooner."""
MOST_WORK = 5_000
"""Of one search, which bounds the time of a step. Like the next three, in rough microseconds."""
TRY_WORK = 0.3
LEG_WORK = 0.006
EDGE_WORK = 0.06
MOST_STATES = int(MOST_WORK / TRY_WORK) + 1
MOST_MISSES = 3

MOVE = np.dtype([("end", "c16"), ("heading", "c16"), ("enter_s", "f8"), ("leave_s", "f8")])
"""A way is a row of these. The first is how the robot comes to its start."""
STATE = np.dtype(
    [("node", "i8"), ("parent", "i8"), ("sibling", "i8"), ("deadline_s", "f8"), ("driven_m", "f8")]
)


class Aim(NamedTuple):
    start: int
    goal: int
    remaining_m: Floats
    """From each node to the goal."""
    goal_free_s: float
    """When the last of the others has passed the goal."""
    greed: float
    """Above 1, the search is quicker and its way may be longer."""
    shut_toll_m: float
    """Edges with this toll or more are not taken."""


@njit(cache=True, nogil=True)
def _drive(start: complex, heading: complex, end: complex) -> tuple[float, complex]:
    """The time to turn and drive, and the heading afterwards. A heading of 0 is unknown."""
    length_m = abs(end - start)
    if length_m < 1e-6:
        return 0.01, heading
    onward = (end - start) * (1 / length_m)
    turn = onward * heading.conjugate()
    turn_rad = abs(math.atan2(turn.imag, turn.real)) if heading != 0 else 0.0
    return length_m * PACE_S_M + turn_rad * TURN_S_RAD, onward


@njit(cache=True, nogil=True)
def _estimate_s(aim: Aim, node: int, arrival_s: float, driven_m: float) -> float:
    ahead_m = aim.greed * aim.remaining_m[node]
    return float(max(arrival_s + ahead_m * PACE_S_M, aim.goal_free_s) + WEAR_S_M * (driven_m + ahead_m))


@njit(cache=True, nogil=True)
def _known_until_s(states: Records, moves: Records, state: int, arrival_s: float) -> float:
    """The end of the spell that holds this arrival, if the search has been in it already."""
    while state != NONE:
        if moves[state].leave_s - WORTH_S <= arrival_s < states[state].deadline_s:
            return float(states[state].deadline_s)
        state = states[state].sibling
    return -math.inf


@njit(cache=True, nogil=True)
def find_moves(graph: Graph, traffic: Traffic, aim: Aim, origin: Records) -> tuple[Records, float]:
    """Moves to the goal, where the robot can then stay, or none. Also the work done."""
    points, edges = graph.points, graph.edges
    states, moves = np.empty(MOST_STATES, STATE), np.empty(MOST_STATES, MOVE)
    newest = np.full(len(points), NONE)
    moves[0] = origin[0]
    heap: list[tuple[float, int, Any, float]] = [(0.0, NONE, NONE, 0.0)]
    count, work, latest_s = 0, 0.0, origin[0].leave_s + FAR_OFF_S
    while heap and work < MOST_WORK:
        _, parent, edge, enter_s = heapq.heappop(heap)
        work += TRY_WORK
        node, driven_m, move = aim.start, 0.0, moves[count]
        if parent != NONE:
            node, driven_m = edges[edge].to, states[parent].driven_m + edges[edge].length_m
            takes_s, move.heading = _drive(moves[parent].end, moves[parent].heading, points[node])
            later_s = _known_until_s(states, moves, newest[node], enter_s + takes_s)
            if later_s == -math.inf:
                work += LEG_WORK * crowd(traffic.buckets, points[node])
                later_s = put_off_s(traffic, moves[parent].end, points[node], enter_s, takes_s)
            else:
                later_s = max(later_s, enter_s + 0.01)
            is_free = later_s == enter_s
            if is_free:
                move.end, move.enter_s, move.leave_s = points[node], enter_s, enter_s + takes_s
                later_s = states[count].deadline_s = deadline_s(traffic, move.end, enter_s)
            if later_s < min(states[parent].deadline_s, latest_s):
                heapq.heappush(
                    heap, (_estimate_s(aim, node, later_s + takes_s, driven_m), parent, edge, later_s)
                )
            if not is_free:
                continue
        else:
            states[0].deadline_s = deadline_s(traffic, move.end, move.enter_s)

        state = states[count]
        state.node, state.parent, state.sibling, state.driven_m = node, parent, newest[node], driven_m
        newest[node] = count
        if node == aim.goal and state.deadline_s == math.inf:
            return _moves_to(states, moves, count), work
        edge = graph.first_edge[node] if move.leave_s < state.deadline_s else NONE
        while edge != NONE:
            to, work = edges[edge].to, work + EDGE_WORK
            if aim.remaining_m[to] < math.inf and edges[edge].toll_m < aim.shut_toll_m:
                arrival_s = move.leave_s + _drive(move.end, move.heading, points[to])[0]
                if _known_until_s(states, moves, newest[to], arrival_s) < state.deadline_s:
                    estimate_s = _estimate_s(aim, to, arrival_s, driven_m + edges[edge].length_m)
                    heapq.heappush(heap, (estimate_s, count, np.int64(edge), move.leave_s))
            edge = edges[edge].next
        count += 1
    return moves[:0], work


@njit(cache=True, nogil=True)
def _moves_to(states: Records, moves: Records, last: int) -> Records:
    count, state = 0, last
    while state != NONE:
        count, state = count + 1, states[state].parent
    way = np.empty(count, MOVE)
    for place in range(count - 1, -1, -1):
        way[place], last = moves[last], states[last].parent
    return way


@njit(cache=True, nogil=True)
def follow(traffic: Traffic, moves: Records, route: Spots, may_wait_s: float, stay_until_s: float) -> bool:
    """Fills the moves after the first with this route, waiting where it must. False if it cannot be done."""
    for piece in range(len(route)):
        last, move = moves[piece], moves[piece + 1]
        takes_s, move.heading = _drive(last.end, last.heading, route[piece])
        move.end, move.enter_s, later_s = route[piece], -math.inf, last.leave_s
        leave_by_s = min(deadline_s(traffic, last.end, last.enter_s), last.leave_s + may_wait_s + 1e-6)
        while move.enter_s < later_s:
            if later_s >= leave_by_s:
                return False
            move.enter_s = later_s
            later_s = put_off_s(traffic, last.end, move.end, later_s, takes_s)
        may_wait_s -= move.enter_s - last.leave_s
        move.leave_s = move.enter_s + takes_s
    last = moves[len(route)]
    return deadline_s(traffic, last.end, last.enter_s) >= stay_until_s


@njit(cache=True, nogil=True)
def straighten(traffic: Traffic, walls: Walls, shunned: Records, moves: Records) -> Records:
    """Replaces runs of turns by straight drives that arrive no later."""
    room = len(moves)
    for index in range(1, len(moves)):
        room += math.ceil(abs(moves[index].end - moves[index - 1].end) / PIECE_M)
    way, trial = np.empty(room, MOVE), np.empty(room, MOVE)
    way[0], count, done = moves[0], 1, 0
    while done < len(moves) - 1:
        trial[0], best, pieces, misses = way[count - 1], NONE, 0, 0
        for corner in range(done + 1, len(moves)):
            is_last = corner == len(moves) - 1
            if not is_last and abs(moves[corner + 1].heading - moves[corner].heading) < 1e-6:
                continue
            if best == NONE:
                best, pieces = corner, corner - done
                for piece in range(pieces):
                    way[count + piece] = moves[done + 1 + piece]
                continue
            route = _straight(walls, shunned, trial[0].end, moves[corner].end)
            onward_s = math.inf if is_last else moves[corner + 1].enter_s
            due_s = moves[corner].leave_s + WORTH_S if is_last else onward_s
            spare_s = due_s - trial[0].leave_s - PACE_S_M * abs(moves[corner].end - trial[0].end)
            fits = len(route) > 0 and follow(traffic, trial, route, spare_s, onward_s)
            if fits and trial[len(route)].leave_s <= due_s:
                best, pieces, misses = corner, len(route), 0
                for piece in range(pieces):
                    way[count + piece] = trial[1 + piece]
            elif (misses := misses + 1) == MOST_MISSES:
                break
        count, done = count + pieces, best
    return way[:count]


@njit(cache=True, nogil=True)
def _straight(walls: Walls, shunned: Records, start: complex, end: complex) -> Spots:
    """The end of each piece of a straight drive, or none if something is in its way."""
    route = np.empty(max(math.ceil(abs(end - start) / PIECE_M), 1), np.complex128)
    for disc in shunned:
        if approaches(start, end, disc.centre, disc.radius_m):
            return route[:0]
    for piece in range(len(route)):
        route[piece] = end - (end - start) * ((len(route) - 1 - piece) / len(route))
        if not is_clear(walls, route[piece - 1] if piece else start, route[piece]):
            return route[:0]
    return route
