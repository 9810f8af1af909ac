import json

from twin.demo.site import LAB
from twin.store.database import Database
from twin.twin import Twin


def test_the_driver_is_trained_and_examined_on_a_sites_plan(floortwin):
    assert "no site" in floortwin("driver", "train", "site", status=2)
    floortwin("plan", LAB, "--site", "site")
    result = json.loads(floortwin("driver", "train", "site", "--minutes", 0.05, "--exam-trips", 20, "--json"))
    assert result["curve"][-1][0] >= 3
    assert result["before"]["trips"] == result["after"]["trips"] == 20
    assert result["before"]["arrived"] >= 15
    with Database("site") as database:
        assert Twin(database).drivers.site_trained == (result["state"] == "adopted")
