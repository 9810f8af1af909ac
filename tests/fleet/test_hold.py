from concurrent.futures import ThreadPoolExecutor

from benchmarks.running import wait_until
from tests.bench import Bench
from twin import live_floor


def test_a_hold_reaches_the_robots_while_a_write_hangs(database, monkeypatch):
    monkeypatch.setattr(live_floor, "STUCK_S", 0)
    bench = Bench(database)
    bench.send((1, 5))
    bench.run(1)
    twin = bench.twin
    assert twin.snapshot.fleet.orders["r1"].may_move
    with twin, ThreadPoolExecutor() as pool:
        with database.write():  # for which the loop waits, once it has the hold to store
            hold = pool.submit(twin.hold_robots, True)
            wait_until(lambda: twin.snapshot.fleet.held)
            pool.submit(twin.receive_robot, bench.robots[0].report()).result(90)
            assert not twin.snapshot.fleet.orders["r1"].may_move and not hold.done()
        hold.result()
        assert twin.snapshot.fleet.held and database.setting("held")
