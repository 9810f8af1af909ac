"""How the shop has moved away from a schedule. Work that was done as planned is no drift."""

from collections.abc import Iterator, Sequence

from twin.production.schedules.following import Ahead
from twin.production.schedules.proposal import Proposal
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.units import HOUR_S
from twin.wording import listed

LEAST_SLIP_S = 300
SLIP_SHARE = 0.02
"""Of the makespan. A smaller delay is not worth a word."""
MOST_NAMED = 5
TABLES = {
    "machines": "machines",
    "products": "routings",
    "shifts": "shifts",
    "time_zone": "time zone",
    "maintenance": "maintenance",
    "handling_s": "handling time",
}


def drift(proposal: Proposal, ahead: Ahead, shop: Shop, standing: Standing) -> Iterator[str]:
    slip_s = max(LEAST_SLIP_S, SLIP_SHARE * proposal.schedule.makespan_s)
    planned_down = proposal.standing.down_until_s
    if down := [name for name in standing.down_until_s if name in ahead.queues and name not in planned_down]:
        yield f"It counts on {_named(down)}, now out of service."
    waited_for = [name for name, until_s in planned_down.items() if until_s > standing.now_s + slip_s]
    if back := [name for name in waited_for if name not in standing.down_until_s]:
        yield f"It waits for the repair of {_named(back)}, now back in service."
    if ahead.lacking:
        yield f"It lacks work that is needed for {_named(ahead.lacking)}."
    if ahead.altered:
        yield f"It was made before {_named(ahead.altered)} changed or left the orders."
    if changed := [
        words for name, words in TABLES.items() if getattr(shop, name) != getattr(proposal.shop, name)
    ]:
        yield f"It was made before the {_named(changed)} changed."
    first_end_s = min((queue[0].end_s for queue in ahead.queues.values()), default=standing.now_s)
    if (behind_s := standing.now_s - first_end_s) > slip_s:
        behind = f"{behind_s / 60:.0f} min" if behind_s < 7200 else f"{behind_s / HOUR_S:,.0f} h"
        yield f"Work that should have ended {behind} ago is not done."


def _named(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        return listed(names, MOST_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
