"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel
from typer import Option

from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.plan.options import Direction, PlanOptions, Unit
from twin.production.kpis.logs.options import LogOptions
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe

Command = Callable[..., None]

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
IntoSite = Annotated[str | None, Option(help="Store it in this site, which is made if missing.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Host = Annotated[str, Option(help="0.0.0.0 lets other machines connect.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open a browser.")]


def _plan_options(
    unit: Annotated[Unit | None, Option(help="The drawing's unit, if its header is wrong.")] = None,
    walls: Annotated[list[str] | None, Option(metavar="LAYER", help="A wall layer; may be repeated.")] = None,
    role: Annotated[
        list[str] | None,
        Option(metavar="LAYER=ROLE", help="wall, equipment, door or drawing; may be repeated."),
    ] = None,
    metres_per_pixel: Annotated[float | None, Option(help="A picture's scale.")] = None,
    origin_px: Annotated[str | None, Option(metavar="COLUMN,ROW", help="A picture's pixel at 0,0.")] = None,
    x_axis: Annotated[Direction, Option(help="Where +x points in a picture.")] = "right",
    y_axis: Annotated[Direction, Option(help="Where +y points in a picture.")] = "up",
) -> PlanOptions:
    roles = {}
    for choice in role or ():
        layer, _, name = choice.rpartition("=")
        if not layer:
            raise InputError(f"--role {choice}: write it as LAYER=ROLE, such as Furniture=equipment.")
        roles[layer] = name.lower()
    chosen = {
        "unit": unit,
        "walls": walls or (),
        "roles": roles,
        "metres_per_pixel": metres_per_pixel,
        "origin_px": origin_px and parse_point(origin_px),
        "x_axis": x_axis,
        "y_axis": y_axis,
    }
    return parse(PlanOptions, chosen)


def _spread(
    parameter: str, flags: Sequence[inspect.Parameter], gather: Callable[..., object]
) -> Callable[[Command], Command]:
    """Show a command's parameter to Typer as one flag for each of its fields."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**values: Any) -> None:
            values[parameter] = gather(**{flag.name: values.pop(flag.name) for flag in flags})
            command(**values)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]
        with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
        return with_flags

    return decorate


def spread_fields(
    parameter: str, model: type[BaseModel], skip: Sequence[str] = ()
) -> Callable[[Command], Command]:
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                field.annotation, Option(f"--{name.replace('_', '-')}", help=field.description)
            ],
        )
        for name, field in model.model_fields.items()
        if name not in skip
    ]
    return _spread(parameter, flags, lambda **chosen: parse(model, chosen))


_plan_flags = inspect.signature(_plan_options).parameters.values()
takes_plan_options = _spread(
    "options", [flag.replace(kind=inspect.Parameter.KEYWORD_ONLY) for flag in _plan_flags], _plan_options
)
takes_survey_options = spread_fields("options", SurveyOptions)
takes_log_options = spread_fields("options", LogOptions, skip=["columns", "states"])
takes_recipe = spread_fields("recipe", Recipe)
takes_recipe_without_model = spread_fields("recipe", Recipe, skip=["model"])
