"""The roles that the user chose, matched to the layers that a file really has."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from twin.errors import InputError
from twin.plan.options import PlanOptions
from twin.plan.terms import Role

if TYPE_CHECKING:
    from twin.plan.model import Plan


def chosen_roles(layer_names: Collection[str], options: PlanOptions) -> dict[str, Role]:
    # CAD programs ignore the case of layer names.
    real_names = {name.casefold(): name for name in layer_names}
    roles = {}
    for name, role in (dict.fromkeys(options.walls, Role.WALL) | options.roles).items():
        if name.casefold() not in real_names:
            listed = ", ".join(f"'{real}'" for real in sorted(layer_names))
            raise InputError(f"there is no layer '{name}'. The layers are {listed}.")
        roles[real_names[name.casefold()]] = role
    return roles


def parse_roles(choices: Collection[str]) -> dict[str, str]:
    roles = {}
    for choice in choices:
        layer, _, name = choice.rpartition("=")
        if not layer:
            raise InputError(f"--role {choice}: write it as LAYER=ROLE, such as Furniture=equipment.")
        roles[layer] = name.lower()
    return roles


def for_layers(options: PlanOptions, layer_names: Collection[str]) -> PlanOptions:
    """Without the choices for layers that a crop or a new revision no longer has."""
    names = {name.casefold() for name in layer_names}
    walls = tuple(name for name in options.walls if name.casefold() in names)
    roles = {name: role for name, role in options.roles.items() if name.casefold() in names}
    return options.model_copy(update={"walls": walls, "roles": roles})


def with_chosen_roles(plan: "Plan", options: PlanOptions) -> "Plan":
    """For maps and pictures, whose outline does not depend on the roles."""
    chosen = chosen_roles([layer.name for layer in plan.layers], options)
    layers = []
    for layer in plan.layers:
        displaced = options.walls and layer.role is Role.WALL
        layers.append(replace(layer, role=chosen.get(layer.name, Role.DRAWING if displaced else layer.role)))
    return replace(plan, layers=tuple(layers))
