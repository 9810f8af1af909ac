import pytest
from flask import Flask
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator
from pydantic import ConfigDict

from app.api.core import api_routes, reply
from app.api.inputs import Query, Routes
from app.api.openapi import PATH_PART, operations
from tests.access.plant import Plant
from tests.bench import rssi_at, survey_csv
from twin.access.acting import Role
from twin.messages import Message

API = "/api/v1"
FIND3_POST = {"d": "phone", "s": {"wifi": rssi_at(2, 2)}}
CHANGES = [
    ("POST", f"{API}/scans", {"scans": [{"tag": "cart7", "time": 1.8e9, "rssi": rssi_at(2, 2)}]}),
    ("POST", f"{API}/positions", {"assets": [{"id": "cart8", "x": 1, "y": 2}]}),
    ("POST", "/data", FIND3_POST),
    ("POST", "/passive", FIND3_POST),
    ("PUT", "/v2/providers/locations", [{"provider_id": "uwb", "position": {"coordinates": [1, 2]}}]),
    ("POST", f"{API}/chirpstack", {"deviceInfo": {"devEui": "A1"}}),
    ("POST", f"{API}/things-stack", {"end_device_ids": {"device_id": "a1"}}),
    ("POST", f"{API}/missions", {"start": [2, 2], "goal": "Dock"}),
    ("PATCH", f"{API}/missions/2", {"priority": "high"}),
    ("DELETE", f"{API}/missions/2", None),
    ("POST", f"{API}/robots/report", {"id": "r1", "x": 1, "y": 1}),
    ("PUT", f"{API}/hold", None),
    ("PUT", f"{API}/surveys/more.csv?unit=m&model=default", survey_csv()),
    ("DELETE", f"{API}/jobs/2", None),
    ("POST", f"{API}/models/1/use", None),
    ("POST", f"{API}/stations", {"name": "Gate", "position": [8, 4]}),
    ("POST", f"{API}/rules", {"kind": "too-many", "zone_id": 1, "limit": 4}),
    ("POST", f"{API}/tokens", {"name": "Gate scanner", "role": "device"}),
    ("POST", f"{API}/editor/steps", {"now": {"kind": "wall", "points": [[7, 3], [9, 3]]}}),
    ("POST", f"{API}/machine-events", {"events": [{"machine": "Saw", "state": "running"}]}),
    ("POST", f"{API}/what-ifs", {"name": "As it is", "changes": []}),
]


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Plant(tmp_path_factory.mktemp("openapi")) as made:
        made.furnish()
        yield made


@pytest.fixture(scope="module")
def description(plant):
    return plant.ask(Role.VIEWER, "GET", f"{API}/openapi.json").json


def closed(schema):
    """The description lets replies gain fields. Here, a field that it does not know is a fault."""
    if isinstance(schema, dict):
        shut = {"additionalProperties": False} if schema.get("type") == "object" else {}
        return shut | {key: closed(value) for key, value in schema.items()}
    return list(map(closed, schema)) if isinstance(schema, list) else schema


class Contract:
    def __init__(self, server, description):
        self._urls, self._paths = server.url_map.bind(""), description["paths"]
        self._components = closed(description["components"])

    def operation(self, method, path):
        rule, _ = self._urls.match(path.partition("?")[0], method, return_rule=True)
        return self._paths[PATH_PART.sub(r"{\g<name>}", rule.rule)][method.lower()]

    def check(self, content, media_type, value):
        if schema := content[media_type].get("schema"):
            Draft202012Validator(schema | {"components": self._components}).validate(value)

    def check_reply(self, method, path, answer):
        promised = self.operation(method, path)["responses"][str(answer.status_code)]
        if "$ref" in promised:
            promised = self._components["responses"][promised["$ref"].rpartition("/")[2]]
        if answer.data:
            self.check(promised["content"], answer.mimetype, answer.get_json(silent=True))


@pytest.fixture(scope="module")
def contract(plant, description):
    return Contract(plant.application, description)


def test_the_description_is_valid_openapi(description):
    OpenAPIV31SpecValidator(description).validate()


def test_every_route_of_the_api_is_described_and_has_a_summary(plant, description):
    described = {rule.rule for rule, _ in operations(plant.application)}
    served = {rule.rule for rule in plant.application.url_map.iter_rules() if rule.rule.startswith(API)}
    assert served - described == {f"{API}/<path:unknown>"}
    assert described >= {"/healthz", "/data", "/passive", "/v2/providers/locations"}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            assert operation["summary"], f"{method} {path} has no docstring"


def test_it_tells_roles_options_and_files(contract):
    def roles(*route):
        return [role for each in contract.operation(*route)["security"] for role in each["bearer"]]

    assert roles("GET", "/healthz") == []
    assert roles("POST", f"{API}/machine-events") == roles("POST", f"{API}/deliveries") == ["device"]
    assert roles("GET", f"{API}/broker") + roles("PUT", f"{API}/broker") == ["viewer", "admin"]
    upload = contract.operation("PUT", f"{API}/plans/hall.dxf")
    options = {each["name"]: each for each in upload["parameters"]}
    assert options.keys() >= {"name", "floor", "role", "walls", "unit"}
    assert options["crop"]["explode"] is False and "explode" not in options["walls"]
    assert list(upload["requestBody"]["content"]) == ["application/octet-stream"]


def test_real_bodies_and_replies_are_as_described(plant, description, contract):
    for method, path, content in CHANGES:
        if isinstance(content, dict | list):
            contract.check(
                contract.operation(method, path)["requestBody"]["content"], "application/json", content
            )
        answer = plant.ask(
            Role.ADMIN, method, path, **{"data" if isinstance(content, bytes) else "json": content}
        )
        assert answer.status_code < 300, (path, answer.text)
        contract.check_reply(method, path, answer)

    answered = 0
    names = {
        "/agents/{name}": "/agents/Lathes",
        "/files/{name}": "/files/orders.csv",
        "/wall": "/wall?at=5,2",
    }
    for path in description["paths"].keys() - {"/ws", "/healthz"}:
        if "get" in description["paths"][path]:
            for part, filled in names.items():
                path = path.replace(part, filled)
            if "{" not in (path := path.format_map(Ids())):
                contract.check_reply("GET", path, answer := plant.ask(Role.ADMIN, "GET", path))
                answered += answer.status_code == 200
    assert answered > 55
    running = contract.operation("GET", "/healthz")["responses"]["200"]["content"]
    contract.check(running, "application/json", plant.ask(None, "GET", "/healthz").json)


class Ids(dict):
    def __missing__(self, name):
        return 1 if name.endswith("_id") else "{}"


def test_every_refusal_has_the_one_shape(plant, contract):
    asked = {401: (None, 1), 403: (Role.VIEWER, 1), 404: (Role.OPERATOR, 99), 422: (Role.OPERATOR, 1)}
    for status, (role, mission) in asked.items():
        path = f"{API}/missions/{mission}"
        answer = plant.ask(role, "PATCH", path, json={"priority": "soon" if status == 422 else "low"})
        assert answer.status_code == status
        contract.check_reply("PATCH", path, answer)


def test_several_models_share_out_a_query_and_an_unknown_option_is_refused():
    class Paging(Message):
        page: int = 1

    class Filter(Message):
        model_config = ConfigDict(extra="forbid")
        tag: tuple[str, ...] = ()

    server, api = Flask(__name__), Routes("trial")

    @api.get("/trial")
    def trial(paging: Query[Paging], wanted: Query[Filter]):
        return reply([paging.page, wanted.tag])

    server.register_blueprint(api)
    server.register_blueprint(api_routes(None, None))
    ask = server.test_client().get
    assert ask(f"{API}/trial?page=2&tag=a&tag=&tag=b&token=t").json == [2, ["a", "b"]]
    assert ask(f"{API}/trial?page=").json == [1, []]
    assert ask(f"{API}/trial?tags=a").json == {"error": "tags: Extra inputs are not permitted."}
