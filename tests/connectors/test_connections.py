import math

import pytest
from flask import Flask
from hypothesis import given
from hypothesis import strategies as st

from app.api.connections import connection_routes
from tests.bench import Bench
from twin.devices.connections import BrokerRequest, BrokerState, Connections, FoundRobot, Frame, RobotUse
from twin.errors import InputError, NotFound

USE = RobotUse(name="mule", frames={"hall": Frame(floor="G", x=2, rotation_rad=1)})


@pytest.fixture
def site(database):
    """No connector runs here, so nothing connects to these addresses."""
    twin = Bench(database).twin
    twin.connections.set_broker("mqtts://twin:s%40cret@broker.invalid")
    found = {"acme/1": FoundRobot(), "acme/2": FoundRobot()}
    twin.connections.tell(twin.connections.status.broker, BrokerState.CONNECTED, "", found, None)
    return twin


@given(*[st.floats(-100, 100)] * 4, st.floats(-math.pi, math.pi))
def test_a_frame_maps_there_and_back(x, y, origin_x, origin_y, rotation_rad):
    frame = Frame(x=origin_x, y=origin_y, rotation_rad=rotation_rad)
    assert frame.to_robot(frame.to_plan((x, y))) == pytest.approx((x, y), abs=1e-9)


def test_a_new_site_has_no_broker(database):
    assert Connections(database).status.broker is None


def test_the_broker_and_the_robots_in_use_are_stored(site, database):
    site.connections.use_robot("acme/1", USE, site.snapshot.fleet)
    status = Connections(database).status
    assert (status.broker.url, status.broker.password) == ("mqtts://broker.invalid:8883", "s@cret")
    assert status.in_use == {"acme/1": USE} and "s@cret" not in repr(status)


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("mqtts://BROKER.invalid:8883/", True),
        ("mqtts://other.invalid", False),
        ("mqtts://broker.invalid:8884", False),
        ("mqtt://broker.invalid:8883", False),
    ],
)
def test_a_stored_password_goes_only_where_it_was_meant_for(site, url, kept):
    site.connections.set_broker(BrokerRequest(url=url, user="twin"))
    assert site.connections.status.broker.password == ("s@cret" if kept else "")


def test_robots_are_in_use_on_one_broker_only(site):
    site.connections.use_robot("acme/1", USE, site.snapshot.fleet)
    site.connections.set_broker("mqtts://other.invalid")
    assert site.connections.status.in_use == {}
    site.connections.set_broker("mqtts://broker.invalid")
    assert site.connections.status.in_use == {"acme/1": USE}


@pytest.mark.parametrize(
    "url",
    [
        "",
        "broker",
        "http://u:hush@b:1",
        "mqtt://",
        "mqtt://u:hush@b:99999",
        "mqtt://u:hush/@b",
        "mqtt://a..b",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(site, url):
    with pytest.raises(InputError, match="must look like") as refused:
        site.connections.set_broker(url)
    assert "hush" not in str(refused.value) and site.connections.status.broker.host == "broker.invalid"


def test_a_bad_certificate_is_refused(site):
    with pytest.raises(InputError, match="not PEM"):
        site.connections.set_broker(BrokerRequest(url="mqtts://broker.invalid", ca_certificate="hello"))


def test_only_a_found_robot_with_a_name_of_its_own_is_put_to_use(site):
    fleet = site.snapshot.fleet
    site.connections.use_robot("acme/1", USE, fleet)
    with pytest.raises(NotFound):
        site.connections.use_robot("acme/3", USE, fleet)
    for name in ("mule", "r1"):
        with pytest.raises(InputError, match="Another robot"):
            site.connections.use_robot("acme/2", USE.model_copy(update={"name": name}), fleet)


def test_the_routes_set_and_list_and_never_give_the_password_back(site):
    server = Flask(__name__)
    server.register_blueprint(connection_routes(site))
    call = server.test_client()
    assert call.put("/api/v1/broker/robots/acme/1", json=USE.model_dump()).json["use"]["name"] == "mule"
    assert [bool(each["use"]) for each in call.get("/api/v1/broker/robots").json["robots"]] == [True, False]
    assert call.delete("/api/v1/broker/robots/acme/1").json["use"] is None
    answer = call.put("/api/v1/broker", json={"url": "mqtt://b.invalid", "user": "u", "password": "hush"})
    assert answer.json["has_password"] and "hush" not in answer.text
    assert call.delete("/api/v1/broker").json["state"] == "no broker"
