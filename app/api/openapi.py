"""The OpenAPI description, made from the URL map and from each view's docstring, role, inputs and reply."""

import inspect
import math
import re
from collections.abc import Iterator
from http import HTTPStatus
from importlib.metadata import version
from typing import get_args, get_origin

from flask import Flask
from pydantic.fields import FieldInfo
from werkzeug.routing import Rule

from app.access import role_for
from app.api.inputs import FileBody, Input, JsonBody, QueryOptions, inputs_of, is_repeated, operation_id
from app.api.openapi_schemas import Json, Schemas, constrained
from app.api.replies import JSON, Reply, Shape
from app.sign_in import OPEN_PATH
from twin.access.acting import Role

ABOUT = (
    "Positions are in metres, and times in epoch seconds. Each operation names the role that its token "
    "needs: an operator is also a viewer and a device, and an admin is all of them. A device that can send "
    "no header may put `/t/TOKEN` before the path."
)
REFUSALS = {
    "401": ("NoToken", "The token is missing, wrong or revoked."),
    "403": ("Forbidden", "The token's role does not allow it, or a page of another site asked."),
    "404": ("NotFound", "What was named does not exist."),
    "422": ("BadInput", "Bad input. The error names the field and the cause."),
    "429": ("Busy", "More is asked than can be done. Ask again after the seconds in Retry-After."),
    "503": ("Unavailable", "The disk is full, the database is lost, or a site is being imported."),
    "default": ("Failure", "Another failure, such as 413 for a body that is too large."),
}
ERROR = Shape("Error", error=str)
PATH_PART = re.compile(r"<(?:(?P<kind>\w+)(?:\((?P<choices>.*?)\))?:)?(?P<name>\w+)>")


def describe(server: Flask) -> Json:
    schemas = Schemas()
    paths: dict[str, Json] = {}
    for rule, method in operations(server):
        path = paths.setdefault(PATH_PART.sub(r"{\g<name>}", rule.rule), {})
        role = None if rule.rule == OPEN_PATH else role_for(server, rule, method)
        path[method.lower()] = _operation(server, rule, role, schemas)
    error = {JSON: {"schema": schemas.of_reply(ERROR, "")}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Floortwin", "version": version("floortwin"), "description": ABOUT},
        "paths": dict(sorted(paths.items())),
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "responses": {name: {"description": why, "content": error} for name, why in REFUSALS.values()},
            "schemas": schemas.finish(),
        },
    }


def operations(server: Flask) -> Iterator[tuple[Rule, str]]:
    """All but those of the pages."""
    for rule in server.url_map.iter_rules():
        if operation_id(server, rule.endpoint):
            yield from ((rule, method) for method in sorted(set(rule.methods or ()) - {"HEAD", "OPTIONS"}))


def _operation(server: Flask, rule: Rule, role: Role | None, schemas: Schemas) -> Json:
    view = server.view_functions[rule.endpoint]
    *_, area, name = rule.endpoint.split(".")
    summary, _, more = (inspect.getdoc(view) or "").partition("\n\n")
    inputs = inputs_of(view)
    refusals = {status: {"$ref": f"#/components/responses/{each[0]}"} for status, each in REFUSALS.items()}
    reply = _reply(vars(view)["reply"], f"{name.title().replace('_', '')}Reply", schemas)
    return {
        "operationId": operation_id(server, rule.endpoint),
        "tags": [area],
        "summary": summary,
        "description": f"{more}\n\nRole: {role}.".strip() if role else more,
        "security": [{"bearer": [role]}] if role else [],
        "parameters": [*map(_path_part, PATH_PART.finditer(rule.rule)), *_options(inputs, schemas)],
        **_body(inputs, schemas),
        "responses": reply | (refusals if role else {}),
    }


def _path_part(part: re.Match[str]) -> Json:
    schema: Json = {"type": "integer" if part["kind"] == "int" else "string"}
    if part["kind"] == "any":
        schema["enum"] = re.findall(r"'(.*?)'", part["choices"])
    return {"name": part["name"], "in": "path", "required": True, "schema": schema}


def _options(inputs: list[Input], schemas: Schemas) -> Iterator[Json]:
    for each in inputs:
        if isinstance(each.source, QueryOptions):
            for name, field in each.model.model_fields.items():
                if get_origin(field.annotation) is not dict:  # only a JSON body can give one
                    yield _option(name, field, schemas)


def _option(name: str, field: FieldInfo, schemas: Schemas) -> Json:
    option = {"name": name, "in": "query", "required": field.is_required()}
    schema = schemas.of_input(constrained(field))
    if isinstance(field.default, str | int | float) and field.default not in (math.inf, -math.inf):
        schema["default"] = field.default
    if field.description:
        option["description"] = field.description
    kinds = field.annotation, *get_args(field.annotation)
    has_commas = tuple in map(get_origin, kinds) and not is_repeated(field.annotation)
    return option | {"schema": schema} | ({"explode": False} if has_commas else {})


def _body(inputs: list[Input], schemas: Schemas) -> Json:
    for each in inputs:
        if isinstance(each.source, JsonBody):
            content = {JSON: {"schema": schemas.of_input(each.model)}}
            return {"requestBody": {"required": not each.source.optional, "content": content}}
        if isinstance(each.source, FileBody):
            content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
            told = "The file itself, not a form. The path gives its name, with its ending."
            return {"requestBody": {"required": True, "description": told, "content": content}}
    return {}


def _reply(reply: Reply, name: str, schemas: Schemas) -> Json:
    schema = {"schema": schemas.of_reply(reply.content, name)} if reply.content else {}
    content = {"content": dict.fromkeys(reply.media_types, schema)} if reply.media_types else {}
    return {str(reply.status): {"description": HTTPStatus(reply.status).phrase, **content}}
