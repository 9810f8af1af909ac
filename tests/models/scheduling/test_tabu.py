import networkx as nx
import numpy as np
import pytest

from models.scheduling import tabu
from models.scheduling.graph import ITERATION, prepared
from models.scheduling.problem import ints, job_shop


def random_shop(random, shortest):
    def step():
        machines = random.choice(4, random.integers(1, 4), replace=False)
        return [(machine, random.integers(shortest, 6)) for machine in machines]

    return job_shop([[step() for _ in range(random.integers(1, 7))] for _ in range(6)], 4)


def longest_paths(network, times):
    lengths = {}
    for node in nx.topological_sort(network):
        lengths[node] = times[node] + max((lengths[each] for each in network.pred[node]), default=0)
    return [lengths[node] for node in sorted(network)]


@pytest.mark.parametrize("shortest", [0, 1])
def test_heads_and_tails_stay_those_of_the_graph_as_it_changes(shortest):
    random = np.random.default_rng(shortest)
    for seed in range(60):
        shop = random_shop(random, shortest)
        operations = len(shop.job)
        graph, memory = prepared(shop, np.arange(operations), shop.first_way[:-1], seed)

        tabu.search(shop, graph, memory, 200, 0.5, 0.5, ints([-1]))

        network = nx.DiGraph()
        network.add_nodes_from(range(operations))
        for job in np.split(np.arange(operations), shop.first_operation[1:-1]):
            nx.add_path(network, job)
        for machine, (queue, length) in enumerate(zip(graph.queues, graph.lengths, strict=True)):
            nx.add_path(network, queue[1 : length + 1])
            assert sorted(queue[1 : length + 1]) == list(np.flatnonzero(shop.machine[graph.way] == machine))
        assert memory.counts[ITERATION] >= 200
        assert list(graph.end[:-1]) == longest_paths(network, shop.time[graph.way])
        assert list(graph.tail[:-1]) == longest_paths(network.reverse(), shop.time[graph.way])
