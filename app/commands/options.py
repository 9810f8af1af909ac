"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel
from typer import Option

from twin.messages import parse, parse_point
from twin.plan.chosen_roles import parse_roles
from twin.plan.options import Direction, PlanOptions, Unit
from twin.production.kpis.logs.options import LogOptions
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe

Command = Callable[..., None]

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
IntoSite = Annotated[str | None, Option(help="Store it in this site, which is made if missing.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Host = Annotated[str, Option(help="0.0.0.0 lets other machines connect.")]
TwinUrl = Annotated[
    str,
    Option(
        metavar="URL", envvar="FLOORTWIN_URL", help="The twin's address, or its start link with the token."
    ),
]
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
    distance: Annotated[
        str | None, Option(metavar="C,R,C,R,M", help="A picture's scale: two pixels and the metres between.")
    ] = None,
    page: Annotated[int, Option(help="The page of a PDF or TIFF.")] = 1,
    crop: Annotated[
        str | None, Option(metavar="X,Y,X,Y", help="Read only this part, in the file's own units or pixels.")
    ] = None,
    turn_deg: Annotated[float, Option(help="Turn it anticlockwise about its origin.")] = 0.0,
    shift_m: Annotated[str, Option(metavar="X,Y", help="Then shift it by this.")] = "0,0",
) -> PlanOptions:
    chosen = {
        "unit": unit,
        "walls": walls or (),
        "roles": parse_roles(role or ()),
        "metres_per_pixel": metres_per_pixel,
        "origin_px": origin_px and parse_point(origin_px),
        "x_axis": x_axis,
        "y_axis": y_axis,
        "distance": distance,
        "page": page,
        "crop": crop,
        "turn_deg": turn_deg,
        "shift_m": parse_point(shift_m),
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
