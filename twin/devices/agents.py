"""The MTConnect agents that the operator has added. A connector polls whichever are here."""

import re
import threading
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, StringConstraints

from twin.access.acting import Role, did, require
from twin.errors import InputError, NotFound
from twin.messages import Message, Name, parse
from twin.store.database import Database

MAX_AGENTS = 50
MAX_DEVICES = 200
"""Of one agent."""


class Agent(Message):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
    machines: dict[Name, Name | None] = Field(default_factory=dict, max_length=MAX_DEVICES)
    """For each device that is not the machine of its own name. None leaves it out."""

    def machine_of(self, device: str) -> str | None:
        return self.machines.get(device, device)


class Agents:
    """Every method may be called from any thread. `named` is replaced whole, so reading needs no lock."""

    def __init__(self, database: Database) -> None:
        self._database, self._changing = database, threading.RLock()
        stored = database.setting("mtconnect_agents") or {}
        self.named: Mapping[str, Agent] = {name: Agent(**agent) for name, agent in stored.items()}
        self.revision = 0

    def add(self, url: str, name: str = "") -> str:
        """Returns its name, which by default is its address."""
        url = _base_url(url)
        name = name.strip() or url.partition("://")[2].replace("/", " ")[:128]
        with self._changing:
            if name in self.named:
                raise InputError(f"There is an agent called {name} already.")
            self.put(name, Agent(url=url))
        return name

    def put(self, name: str, agent: Agent) -> None:
        require(Role.ADMIN)
        if not name.strip() or len(name) > 128 or "/" in name:
            raise InputError("An agent's name has 1 to 128 characters, and no “/”.")
        agent = agent.model_copy(update={"url": _base_url(agent.url)})
        machines = [machine for machine in agent.machines.values() if machine]
        if twice := [machine for machine in machines if machines.count(machine) > 1]:
            raise InputError(f"Two devices cannot both be {twice[0]}: their counts would be mixed.")
        with self._changing:
            others = {each: other for each, other in self.named.items() if each != name}
            if same := [each for each, other in others.items() if other.url == agent.url]:
                raise InputError(f"{agent.url} has been added already, as {same[0]}.")
            if len(others) >= MAX_AGENTS:
                raise InputError(f"A site has {MAX_AGENTS} agents at most. One agent can serve many devices.")
            self._store({**self.named, name: agent})
        did(f"set up the MTConnect agent {name}")

    def map_devices(self, name: str, machines: Mapping[str, str | None]) -> None:
        """Devices that are not named stay as they are."""
        with self._changing:
            agent = self.get(name)
            self.put(name, parse(Agent, {"url": agent.url, "machines": {**agent.machines, **machines}}))

    def get(self, name: str) -> Agent:
        if agent := self.named.get(name):
            return agent
        raise NotFound(f"There is no agent called {name}.")

    def remove(self, name: str) -> None:
        require(Role.ADMIN)
        with self._changing:
            self.get(name)
            self._store({each: agent for each, agent in self.named.items() if each != name})
        did(f"removed the MTConnect agent {name}")

    def _store(self, named: Mapping[str, Agent]) -> None:
        self._database.set_setting(
            "mtconnect_agents", {name: each.model_dump() for name, each in named.items()}
        )
        self.named = named
        self.revision += 1


def _base_url(typed: str) -> str:
    """People paste the address of whichever of the agent's pages they have open."""
    # It may hold a password, so the refusal does not quote it.
    unreadable = InputError("An agent's address must look like http://host:5000 or https://host/device.")
    typed = typed.strip()
    try:
        url = urlsplit(typed if "://" in typed else f"http://{typed}")
        (url.hostname or "").encode("idna")
        has_host = url.hostname and url.port != 0 and not re.search(r"[\s\\]", url.netloc)
    except ValueError:
        raise unreadable from None
    if url.scheme not in ("http", "https") or not has_host or len(typed) > 490:
        raise unreadable
    if "@" in url.netloc:
        raise InputError("An agent's address cannot hold a user or a password.")
    path = re.sub(r"/(probe|current|sample|assets?)$", "", url.path.rstrip("/"))
    return f"{url.scheme}://{url.netloc.lower()}{path}"
