"""What a route takes. A view's annotations both read the request and describe it in OpenAPI:

def put_rule(rule_id: int, rule: Body[Rule], options: Query[Options]) -> Response
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import IO, Annotated, Any, TypeVar, get_args, get_origin

from flask import Blueprint, Flask, request
from pydantic import BaseModel
from werkzeug.exceptions import RequestEntityTooLarge

from twin.messages import parse

MAX_JSON_BYTES = 16 * 2**20

View = Callable[..., Any]
T = TypeVar("T")


@dataclass(frozen=True)
class JsonBody:
    optional: bool = False
    late: bool = False
    max_bytes: int = MAX_JSON_BYTES

    def read(self, model: type[BaseModel]) -> BaseModel:
        request.max_content_length = self.max_bytes
        try:
            content = request.get_data()
        except RequestEntityTooLarge:
            raise RequestEntityTooLarge(f"The body is over the limit of {self.max_bytes >> 20} MB.") from None
        return parse(model, content or (b"{}" if self.optional else b""))


class FileBody:
    def read(self) -> IO[bytes]:
        return request.stream


class QueryOptions:
    def read(self, model: type[BaseModel], of_others: set[str]) -> BaseModel:
        """An empty option counts as left out."""
        given: dict[str, object] = {}
        for key, values in request.args.lists():
            if key in model.model_fields and is_repeated(model.model_fields[key].annotation):
                if filled := list(filter(None, values)):
                    given[key] = filled
            elif values[0] and key != "token" and key not in of_others:
                given[key] = values[0]
        return parse(model, given)


Body = Annotated[T, JsonBody()]
OptionalBody = Annotated[T, JsonBody(optional=True)]
LateBody = Annotated[Callable[[], T], JsonBody(late=True)]
"""For a view that must check something first. It calls this to read the body."""
Query = Annotated[T, QueryOptions()]
"""A view may have several, which share out the options by their fields."""
Upload = Annotated[IO[bytes], FileBody()]


@dataclass(frozen=True)
class Input:
    name: str
    source: JsonBody | FileBody | QueryOptions
    model: Any


def inputs_of(view: View) -> list[Input]:
    found = []
    for name, annotation in view.__annotations__.items():
        if hasattr(annotation, "__metadata__"):  # it is Annotated
            taken, source = get_args(annotation)
            is_late = isinstance(source, JsonBody) and source.late
            found.append(Input(name, source, get_args(taken)[-1] if is_late else taken))
    return found


def is_repeated(annotation: object) -> bool:
    """Such an option is given once for each value, as in `?tag=a&tag=b`."""
    return get_origin(annotation) is list or ... in get_args(annotation)


class Routes(Blueprint):
    """Its views are handed their inputs, and are in the OpenAPI description."""

    def __init__(self, name: str, url_prefix: str | None = "/api/v1") -> None:
        super().__init__(name, __name__, url_prefix=url_prefix)

    def route(self, rule: str, **options: Any) -> Callable[[T], T]:
        add = super().route(rule, **options)

        def add_view(view: Any) -> Any:
            add(_given_its_inputs(view))
            return view

        return add_view


def operation_id(server: Flask, endpoint: str) -> str | None:
    """Its area and its view's name. None for what belongs to the pages."""
    blueprint, _, view = endpoint.rpartition(".")
    is_described = isinstance(server.blueprints.get(blueprint), Routes)
    return f"{blueprint.rpartition('.')[2]}_{view}" if is_described else None


def _given_its_inputs(view: View) -> View:
    if not (inputs := inputs_of(view)):
        return view
    readers = {each.name: _reader(each, inputs) for each in inputs}

    @wraps(view)
    def served(**given: object) -> Any:
        for name, read in readers.items():
            given[name] = read()
        return view(**given)

    return served


def _reader(wanted: Input, inputs: list[Input]) -> Callable[[], object]:
    match wanted.source:
        case JsonBody(late=late) as source:
            read = partial(source.read, wanted.model)
            return (lambda: read) if late else read
        case QueryOptions() as source:
            queries = [each.model for each in inputs if isinstance(each.source, QueryOptions)]
            of_others = {
                name for model in queries if model is not wanted.model for name in model.model_fields
            }
            return partial(source.read, wanted.model, of_others)
        case source:
            return source.read
