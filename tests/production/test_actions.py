import pytest
from flask import Flask

from app.api.production import production_routes
from tests.bench import Bench
from tests.production.forecasts.sites import HOUR, add_forecaster, by_the_hour, wearing
from tests.production.what_if.shops import line, step
from twin.errors import InputError, NotFound
from twin.production.shop import Order

NOW = 1_800_000_000.0
ORDERS = [
    Order(name="Stock", product="P", quantity=30, release_s=NOW + 2 * HOUR),
    Order(name="Rush", product="P", quantity=1, release_s=NOW + 3 * HOUR, due_s=NOW + 9 * HOUR),
]
SHOP = line(step(A=HOUR), orders=ORDERS, A={"mttr_s": HOUR})


def test_a_forecast_leads_to_a_service_that_opens_with_its_gain_and_is_applied_once(database):
    add_forecaster(database, by_the_hour())
    bench, server = Bench(database, robots=(), now_s=NOW), Flask(__name__)
    production, actions = bench.twin.production, bench.twin.production.actions
    server.register_blueprint(production_routes(production))
    client = server.test_client()
    production.tables.change(lambda _: SHOP)
    production.machines.receive(wearing("A", 42, NOW))
    production.forecasts.step()

    client.post("/api/v1/suggestions", json={"runs": 12})
    with pytest.raises(InputError, match="already"):
        actions.suggest()
    bench.twin.jobs.run_next()
    found = {each["change"]["kind"]: each for each in client.get("/api/v1/suggestions").json["suggestions"]}
    service = found["service"]
    assert production.forecasts.now()["A"].words in service["reason"]

    opened = client.post(f"/api/v1/suggestions/{service['id']}/what-if").json["what_if"]
    bench.twin.jobs.run_next()
    assert actions.open(service["id"]).id == opened
    assert production.what_ifs.get(opened).result.comparison.model_dump() == service["comparison"]

    with pytest.raises(InputError, match="schedule for lateness"):
        actions.apply(found["put-ahead"]["id"])
    assert client.post(f"/api/v1/suggestions/{service['id']}/apply").json["tables_changed"]
    assert [each.start_s for each in production.tables.shop.maintenance] == [service["change"]["start_s"]]
    restarted = Bench(database, robots=(), now_s=NOW).twin.production.actions
    assert len(restarted.current()) == len(found) - 1
    with pytest.raises(NotFound, match="was applied"):
        restarted.apply(service["id"])
