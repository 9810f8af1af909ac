from statistics import mean

from tests.traffic.scenarios.running import delays_s, elements, trips
from twin.traffic.scenarios.generated import generate


def test_districts_differ_and_their_traffic_gets_through(tmp_path):
    districts = [generate(seed, tmp_path / str(seed)) for seed in range(5)]
    signals = {len(elements(each, "tlLogic")) for each in districts}
    assert len(signals) > 2
    assert signals <= set(range(1, 10))
    assert {any(elements(each, "person")) for each in districts} == {True, False}
    for district in districts:
        records = trips(district.config, "--end", "600")
        assert district.end_s == 1800
        assert mean(trip["arrival"] != "-1.00" for trip in records) > 0.5
        assert 5 < mean(delays_s(records)) < 150


def test_a_seed_gives_the_same_files(tmp_path):
    first, second = (generate(3, tmp_path / name).config.parent for name in "ab")
    assert [each.read_bytes() for each in sorted(first.iterdir())] == [
        each.read_bytes() for each in sorted(second.iterdir())
    ]
