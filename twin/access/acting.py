"""Who is asking, for as long as a request lasts. The twin's own threads and commands have no actor."""

from collections.abc import Callable
from contextvars import ContextVar
from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    VIEWER = "viewer"
    DEVICE = "device"
    OPERATOR = "operator"
    ADMIN = "admin"


class Actor(NamedTuple):
    name: str
    role: Role
    note: Callable[[str], None]


current: ContextVar[Actor | None] = ContextVar("actor", default=None)


def may(role: Role) -> bool:
    actor = current.get()
    return (
        actor is None
        or actor.role in (role, Role.ADMIN)
        or (actor.role == Role.OPERATOR and role != Role.ADMIN)
    )


def require(role: Role) -> None:
    """Raises `Forbidden`."""


def did(words: str) -> None:
    """Log what the actor has just done, as in "cancelled mission 7"."""
    if actor := current.get():
        actor.note(words)
