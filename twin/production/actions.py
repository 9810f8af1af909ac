"""Suggested actions: the search for them, its stored result, and what a person can do with each."""

import threading
from hashlib import blake2b
from typing import NamedTuple

from pydantic import Field

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.loop import Clock
from twin.production.shop import Shop
from twin.production.situations import Situations
from twin.production.tables.shelf import ShopTables
from twin.production.what_if.changes import Change, MoveMaintenance, PutAhead, Service
from twin.production.what_if.results import Advice, Suggestion
from twin.production.what_if.shelf import USUAL, StoredWhatIf, WhatIfs
from twin.production.what_if.trial import Trial
from twin.production.what_if.work import search_actions
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

SUGGESTING_JOB = "suggesting"


class Search(Record):
    start_s: float
    """Of the simulated period."""
    trial: Trial
    tables_digest: str
    advice: Advice
    applied: tuple[int, ...] = ()
    what_ifs: dict[int, int] = Field(default_factory=dict)
    """By a suggestion's place in the advice, the what-if that was opened from it."""


class Action(NamedTuple):
    id: str
    """Of the search and the place in it, so that a click on an old list cannot meet a new suggestion."""
    suggestion: Suggestion

    @property
    def can_apply(self) -> bool:
        """The tables hold no order of work, and a schedule chooses its own."""
        return not isinstance(self.suggestion.change, PutAhead)


class Actions:
    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        situations: Situations,
        tables: ShopTables,
        what_ifs: WhatIfs,
        clock: Clock,
    ) -> None:
        self._jobs, self._situations, self._clock = jobs, situations, clock
        self._tables, self._what_ifs = tables, what_ifs
        self._records = Records(database, schema.suggestions, Search)
        self._acting = threading.Lock()
        self._digested: tuple[Shop, str] | None = None
        self.search: Search | None = None
        """The latest that was finished."""
        self.revision = 0
        self._reload()
        jobs.register(SUGGESTING_JOB, JobKind(search_actions, self._store, self._reload, lane="suggestions"))

    def suggest(self, trial: Trial = USUAL) -> Job:
        with self._acting:
            if self._jobs.busy(SUGGESTING_JOB):
                raise InputError("Actions are being looked for already. Cancel that, or wait.")
            digest, situation = self._tables_digest(), self._situations.now()
            options = {
                "trial": trial.model_dump(),
                "tables_digest": digest,
                "start_s": situation.standing.now_s,
            }
            job = self._situations.submit(SUGGESTING_JOB, "Looking for actions", options, situation)
        did("looked for suggested actions")
        return job

    def current(self) -> list[Action]:
        """Those that have not been applied, and whose time has not passed."""
        if not (search := self.search):
            return []
        return [
            Action(f"{search.id}-{at}", each)
            for at, each in enumerate(search.advice.suggestions)
            if at not in search.applied and not _is_past(each.change, self._clock())
        ]

    @property
    def tables_changed(self) -> bool:
        """Since the search began, so that its gains may no longer hold."""
        search = self.search
        return bool(search and search.tables_digest != self._tables_digest())

    def open(self, action_id: str) -> StoredWhatIf:
        """As a what-if on the runs that measured its gain. It is saved once, however often it is opened."""
        with self._acting:
            search, at, action = self._find(action_id)
            if opened := self._what_ifs.stored.get(search.what_ifs.get(at, 0)):
                return opened
            opened = self._what_ifs.run("", [action.suggestion.change], search.trial)
            self._save(search.changed(what_ifs=search.what_ifs | {at: opened.id}))
            return opened

    def apply(self, action_id: str) -> None:
        """Write it into the tables."""
        with self._acting:
            search, at, action = self._find(action_id)
            change, words = action.suggestion.change, action.suggestion.words
            if not action.can_apply:
                raise InputError(f"{words}: the tables hold no order of work, so schedule for lateness.")

            def changed(shop: Shop) -> Shop:
                if change.words(shop) != words:
                    raise InputError(
                        "The tables have changed since this was suggested. Look for actions again."
                    )
                return change.apply(shop)

            self._tables.change(changed, f"Applied: {words}")
            self._save(search.changed(applied=(*search.applied, at)))

    def _find(self, action_id: str) -> tuple[Search, int, Action]:
        with self._jobs.lock:
            for action in self.current():
                if action.id == action_id and self.search:
                    return self.search, int(action_id.partition("-")[2]), action
        raise NotFound(
            "That suggestion is gone: it was applied, its time has passed, or a new search has ended."
        )

    def _tables_digest(self) -> str:
        shop, digested = self._tables.shop, self._digested
        if digested is None or digested[0] is not shop:
            digested = self._digested = (
                shop,
                blake2b(shop.model_dump_json().encode(), digest_size=16).hexdigest(),
            )
        return digested[1]

    def _store(self, job: Job, advice: Advice) -> str:
        if self.search:
            self._records.remove(self.search.id)
        self._records.add(Search(**job.options, advice=advice))
        return f"Changes tried: {len(advice.tried)}. With a clear gain: {len(advice.suggestions)}."

    def _save(self, search: Search) -> None:
        with self._jobs.lock:
            self._records.save(search)
            self._reload()

    def _reload(self) -> None:
        self.search = next(iter(self._records.latest(limit=1)), None)
        self.revision += 1


def _is_past(change: Change, now_s: float) -> bool:
    if isinstance(change, MoveMaintenance):
        return min(change.from_s, change.to_s) < now_s
    return isinstance(change, Service) and change.start_s < now_s
