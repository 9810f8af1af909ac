"""JSON Schemas of models and of `Shape`s, made in one pass so that each has one name."""

from dataclasses import fields, is_dataclass
from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, Field, TypeAdapter, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from app.api.replies import Shape

Json = dict[str, Any]


def _left_out() -> None:
    """Marks a field that a reply has only sometimes."""


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply also has the fields that have defaults."""
        if self.mode == "serialization":
            return field["schema"].get("default_factory") is not _left_out
        return super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Schemas:
    """Each schema is handed out empty, and is filled in by `finish`."""

    def __init__(self) -> None:
        self._asked: list[tuple[Json, JsonSchemaMode, Any]] = []
        self._models: dict[object, type[BaseModel]] = {}

    def of_input(self, annotation: object) -> Json:
        return self._ask("validation", annotation)

    def of_reply(self, content: object, name_if_none: str) -> Json:
        return self._ask("serialization", self._type_of(content, name_if_none))

    def finish(self) -> Json:
        """Gives the named schemas, to which the others refer."""
        made, named = TypeAdapter.json_schemas(
            [(at, mode, TypeAdapter(annotation)) for at, (_, mode, annotation) in enumerate(self._asked)],
            ref_template="#/components/schemas/{model}",
            schema_generator=_Generator,
        )
        for at, (schema, mode, _) in enumerate(self._asked):
            schema.update(made[at, mode])
        return dict(named["$defs"])

    def _ask(self, mode: JsonSchemaMode, annotation: object) -> Json:
        schema: Json = {}
        self._asked.append((schema, mode, annotation))
        return schema

    def _type_of(self, content: object, name_if_none: str = "") -> Any:
        match content:
            case list([item]):
                return GenericAlias(list, self._type_of(item))
            case dict():
                return GenericAlias(dict, (str, self._type_of(content[str])))
            case tuple():
                return reduce(or_, map(self._type_of, content))
            case Shape():
                return self._model_of(content, content.name or name_if_none)
            case type() if issubclass(content, tuple):
                return self._model_of(content, content.__name__)
        return content

    def _model_of(self, content: object, name: str) -> type[BaseModel]:
        if content not in self._models:
            told = self._fields_of(content)
            self._models[content] = create_model(name, __module__=content.__module__, **told)
        return self._models[content]

    def _fields_of(self, base: Any) -> dict[str, Any]:
        if isinstance(base, Shape):
            return self._fields_of_shape(base)
        if issubclass(base, BaseModel):
            stored = {name: constrained(field) for name, field in base.model_fields.items()}
            return stored | {name: field.return_type for name, field in base.model_computed_fields.items()}
        hints = get_type_hints(base)
        return {field.name: hints[field.name] for field in fields(base)} if is_dataclass(base) else hints

    def _fields_of_shape(self, shape: Shape) -> dict[str, Any]:
        inherited = {name: each for base in shape.bases for name, each in self._fields_of(base).items()}
        found = {name: inherited[name] for name in shape.only or inherited if name not in shape.without}
        found |= {name: self._type_of(content) for name, content in shape.fields.items()}
        return found | {name: (found[name], Field(default_factory=_left_out)) for name in shape.sometimes}


def constrained(field: FieldInfo) -> Any:
    """The field's type, with its limits and its description, and without its default."""
    return Annotated[field.annotation, *field.metadata, Field(description=field.description)]
