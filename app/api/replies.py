"""What a route replies with. Only the OpenAPI description reads this, so it costs a request nothing.

A reply or one of its fields is written as a type, a `Shape`, `[item]` for a list, `{str: value}` for a
mapping, or `(this, that)` for either. A named tuple stands for an object, as `_asdict` makes it.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

View = TypeVar("View", bound=Callable[..., object])
JSON = "application/json"


class Shape:
    """An object with the fields of its bases, which are models, dataclasses, named tuples or shapes, and
    with its own."""

    def __init__(
        self,
        name: str,
        /,
        *bases: object,
        only: Collection[str] = (),
        without: Collection[str] = (),
        sometimes: Collection[str] = (),
        **fields: object,
    ) -> None:
        self.name, self.bases, self.fields = name, bases, fields
        self.only, self.without, self.sometimes = only, without, sometimes


@dataclass(frozen=True)
class Reply:
    status: int = 200
    media_types: tuple[str, ...] = ()
    content: object = None

    def __call__(self, view: View) -> View:
        vars(view)["reply"] = self
        return view


def replies(content: object = None, /, **fields: Any) -> Reply:
    """With JSON: `@replies(Station)`, or an object's fields, as in `@replies(stations=[Station])`."""
    return Reply(200, (JSON,), content or Shape("", **fields))


def downloads(*media_types: str) -> Reply:
    return Reply(200, media_types)


starts_a_job = replies(Shape("StartedJob", job=int))
