from types import SimpleNamespace

from tests.traffic.pipeline.watching import started, until
from twin.demo.plant_job import PLANT_ROADS
from twin.demo.production.deliveries import Docks, unload
from twin.demo.roads import write_plant_roads
from twin.production.shop import Material, Shop
from twin.traffic.scenarios.staging import stage


def test_what_has_fallen_due_comes_at_once_as_far_as_the_store_has_room():
    shop, due_s = Shop(materials=[Material(name="Rod", on_hand=0, delivery=2, delivery_every_s=100)]), {}
    came = [unload(shop, due_s, {"Rod": 0}, now_s).get("Rod") for now_s in (0, 99, 100, 450, 10**6)]
    assert came == [2, None, 2, 6, 74]
    assert not unload(shop, due_s, {"Rod": 74}, 2 * 10**6)


def test_material_comes_with_a_lorry_so_a_slow_road_to_the_gate_holds_it_up(tmp_path):
    (drawn := tmp_path / "drawn").mkdir()
    (staged := tmp_path / "staged").mkdir()
    with started() as live:
        roads = SimpleNamespace(current=None, live=live)
        docks = Docks(roads)
        assert docks.can_unload()

        roads.current = SimpleNamespace(name=PLANT_ROADS)
        live.set_speed(1)
        live.run(stage(write_plant_roads(drawn), staged, confined=False), "fixed")
        until(live, lambda traffic: traffic.status == "running")
        live.limit_speed("goods-gate", 5)  # 150 m to the gate, which now take 108 s
        live.set_speed(100)
        assert until(live, lambda _: docks.can_unload()).time_s > 200  # 162 s without the limit
