"""What the jobs of what-ifs and suggestions do in their child."""

from pathlib import Path
from typing import Any

from twin.errors import InputError
from twin.jobs.jobs import Progress
from twin.production.what_if.partner import Partner
from twin.production.what_if.results import Advice, WhatIf
from twin.production.what_if.scenario import Batch
from twin.production.what_if.trial import Trial


def simulate_batch(paths: list[Path], options: dict[str, Any], progress: Progress) -> dict[int, WhatIf]:
    """All start from one situation and have the same luck, so they share their baseline."""
    with Partner() as partner:  # first, so that it starts while the routes are imported and found
        return _simulate(paths, Batch.model_validate(options), progress, partner)


def _simulate(paths: list[Path], batch: Batch, progress: Progress, partner: Partner) -> dict[int, WhatIf]:
    from twin.production.situation import read_situation
    from twin.production.what_if.comparing import what_if

    found: dict[int, WhatIf] = {}
    progress(0.0, "Finding the routes")
    shop, standing, routes = read_situation(paths)

    def tell(share: float, doing: str) -> None:
        count = len(batch.scenarios)
        which = f", scenario {len(found) + 1} of {count}" if count > 1 else ""
        progress((len(found) + share) / count, doing + which)

    ways = batch.trips or routes
    for what_if_id, scenario in batch.scenarios.items():
        try:
            found[what_if_id] = what_if(shop, standing, ways, scenario.changes, batch.trial, tell, partner)
        except InputError as error:
            raise InputError(f"{scenario.name}: {error}") from None
    return found


def search_actions(paths: list[Path], options: dict[str, Any], progress: Progress) -> Advice:
    from twin.production.situation import read_situation
    from twin.production.what_if.suggesting import suggest

    return suggest(*read_situation(paths), Trial(**options["trial"]), progress)
