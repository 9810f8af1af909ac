"""Who is asking, for as long as a request lasts. The twin's own threads and commands have no actor."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from enum import StrEnum

from twin.errors import Forbidden


class Role(StrEnum):
    VIEWER = "viewer"
    DEVICE = "device"
    OPERATOR = "operator"
    ADMIN = "admin"


INCLUDES = {
    Role.VIEWER: {Role.VIEWER},
    Role.DEVICE: {Role.DEVICE},
    Role.OPERATOR: {Role.VIEWER, Role.DEVICE, Role.OPERATOR},
    Role.ADMIN: set(Role),
}


@dataclass
class Actor:
    name: str
    role: Role
    note: Callable[[str], None] = lambda words: None
    reporting: bool = False
    """The request is a device's report, which is all that a device may change, and is not logged."""
    visitor: bool = False
    """In the demo, where even a viewer may send a robot."""
    has_changed: bool = False


current: ContextVar[Actor | None] = ContextVar("actor", default=None)


@contextmanager
def acting(actor: Actor | None) -> Iterator[None]:
    """With None, the twin acts on its own behalf: nothing is refused, and nothing is logged."""
    before = current.set(actor)
    try:
        yield
    finally:
        current.reset(before)


def may(role: Role) -> bool:
    actor = current.get()
    return actor is None or role in INCLUDES[actor.role]


def require(role: Role) -> None:
    actor = current.get()
    if actor and not may(role):
        only = {Role.VIEWER: ", which can only look", Role.DEVICE: ", which can only report"}
        raise Forbidden(
            f"That needs the role {role}. Your token has the role {actor.role}{only.get(actor.role, '')}."
        )


@contextmanager
def changing() -> Iterator[None]:
    """Surrounds each way by which anything changes, so that a new use case is closed to viewers unasked.

    Those are the database's writes, the loop's commands and the roads' commands. Whatever changes memory
    without them, or before them, must call `require` itself.
    """
    actor = current.get()
    require(Role.DEVICE if actor and actor.reporting else Role.OPERATOR)
    yield
    if actor:
        actor.has_changed = True


@contextmanager
def open_to_visitors() -> Iterator[None]:
    """Within this, a viewer of the demo counts as an operator. It is for sending a robot, and no more."""
    actor = current.get()
    if actor and actor.visitor and actor.role == Role.VIEWER:
        actor = replace(actor, role=Role.OPERATOR)
    with acting(actor):
        yield


def did(words: str) -> None:
    """Log what the actor has just done, as in "cancelled mission 7". A viewer can have done nothing."""
    if actor := current.get():
        with changing():
            actor.note(words)
