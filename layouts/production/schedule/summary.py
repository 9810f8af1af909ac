"""What is said of the schedule that is shown: its state, its figures and how the search went."""

from dash import html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import figure, icon, notice, row_button
from layouts.production.times import clock_words, duration_parts
from twin.production.schedules.plan import Goal
from twin.production.schedules.proposal import Figures
from twin.production.schedules.shelf import Review
from twin.production.schedules.stored import StoredSchedule

STATES = {"proposed": "Proposed", "adopted": "Adopted", "earlier": "Adopted earlier"}
HOW: dict[Goal, str] = {
    "makespan": "From the schedule's start until its last lot is finished.",
    "lateness": "How late each order's last lot is, summed over the orders.",
    "energy": "Running power while parts are worked, and idle power for the rest of the working time.",
}
FIRST_COME = "First come, first served takes lots as they become ready, each to where it would end first."


def value_of(figures: Figures, goal: Goal) -> float:
    return {"makespan": figures.makespan_s, "lateness": figures.lateness_s, "energy": figures.energy_kwh}[
        goal
    ]


def amount(goal: Goal, value: float) -> tuple[str, str]:
    return (f"{value:,.1f}", "kWh") if goal == "energy" else duration_parts(value)


def adopt_button(review: Review, action: str = "schedule-adopt") -> Component:
    """The button says what the person was told, so that newer drift is refused and not adopted unseen."""
    number = review.stored.id
    if review.drift:
        return row_button("Adopt anyway", f"{action}-anyway", number, f"Adopt anyway: schedule {number}")
    return row_button("Adopt", action, number, f"Adopt schedule {number}", primary=True)


def heading(review: Review) -> list[Component]:
    stored = review.stored
    buttons = [
        html.A(
            [icon("download"), "CSV"],
            href=f"./api/v1/schedules/{stored.id}.csv",
            className="btn btn-sm btn-quiet",
        )
    ]
    if stored.state == "adopted":
        acts = [row_button("Release", "schedule-release", stored.id, "Release the adopted schedule")]
    else:
        acts = [row_button("Remove", "schedule-remove", stored.id, f"Remove schedule {stored.id}")]
        acts += [adopt_button(review)] if review.ahead.operations else []
    start = clock_words(review.proposal.shop, stored.from_s)
    return [
        html.H2(f"Schedule {stored.id}"),
        html.Span(STATES[stored.state], className=f"chip {stored.state}"),
        html.Span(f"For the least {stored.goal}, from {start}", className="hint"),
        html.Div([*buttons, *acts], className="buttons"),
    ]


def remarks(review: Review) -> list[Component]:
    if not review.ahead.operations and not review.ahead.lacking:
        return [notice("All its work is done, or no longer needed.", "good")]
    if not review.drift:
        return lateness_warning(review.stored)
    words = [
        html.Strong("The shop has moved on. "),
        " ".join(review.drift),
        " Search again for one that fits.",
    ]
    return [notice(words, "warning"), *lateness_warning(review.stored)]


def lateness_warning(stored: StoredSchedule) -> list[Component]:
    """The other goals ignore due dates, and may give them up for a small gain."""
    late, usually = stored.figures.late_orders, stored.first_come.late_orders
    if stored.goal == "lateness" or late <= usually:
        return []
    words = (
        f"This goal ignores due dates. Late orders: {late:,}, against {usually:,} for first come, first "
        "served. If the dates matter, search for the least lateness."
    )
    return [notice(words, "warning")]


def offer(review: Review) -> Component:
    stored, shop = review.stored, review.proposal.shop
    down_until_s = review.proposal.standing.down_until_s
    repairs = [
        f"It expects {each.machine} back {clock_words(shop, down_until_s[each.machine])}."
        for each in stored.breakdowns
        if each.machine in down_until_s
    ]
    words = " ".join([f"Schedule {stored.id} was made for that.", *repairs, *review.drift])
    buttons = [
        row_button(
            "Show", "schedule-offer-show", stored.id, f"Show the offered schedule {stored.id}", changes=False
        ),
        row_button("Dismiss", "schedule-offer-remove", stored.id, f"Dismiss schedule {stored.id}"),
        adopt_button(review, "schedule-offer-adopt"),
    ]
    told = html.Div([html.Strong(stored.why), f" {words}"])
    return notice([told, html.Div(buttons, className="buttons")], "warning")


def tiles(stored: StoredSchedule) -> list[Component]:
    def tile(label: str, value: tuple[str, str], how: str, beside: str) -> Component:
        return figure(label, *value, how, html.Small(beside, className="hint"))

    shown = []
    for goal, how in HOW.items():
        own, usual = value_of(stored.figures, goal), value_of(stored.first_come, goal)
        beside = f"First come: {' '.join(amount(goal, usual))}"
        if usual and own >= 3 * usual:
            beside += f", so {own / usual:,.0f} times as much"
        elif usual and own != usual:
            beside += f", so {abs(own / usual - 1):.1%} {'less' if own < usual else 'more'}"
        shown.append(tile(goal.capitalize(), amount(goal, own), f"{how} {FIRST_COME}", beside))
    late, value = stored.figures.late_orders, value_of(stored.figures, stored.goal)
    gap = "It is met" if value <= stored.bound else f"At most {1 - stored.bound / value:.1%} left to gain"
    return [
        *shown,
        tile(
            "Late",
            (f"{late:,}", "order" if late == 1 else "orders"),
            "Orders whose last lot ends after their due date.",
            f"First come: {stored.first_come.late_orders:,}",
        ),
        tile(
            f"Bound on {stored.goal}",
            amount(stored.goal, stored.bound),
            f"No schedule has less {stored.goal}. The bound is often loose, so it may be out of reach.",
            gap,
        ),
    ]


def curve(stored: StoredSchedule, searched_s: float) -> charts.Figure:
    seconds, values = zip(*stored.curve, strict=True)
    end_s = max(seconds[-1], searched_s)
    unit = amount(stored.goal, values[0])[1]
    per_unit = {"kWh": 1, "s": 1, "min": 60, "h": 3600}[unit]
    best = {
        "x": [0, *seconds, end_s],
        "y": [value / per_unit for value in (values[0], *values, values[-1])],
        "name": "Best",
        "line": {"shape": "hv", "width": 2},
    }
    bound = {
        "x": [0, end_s],
        "y": [stored.bound / per_unit] * 2,
        "name": "Bound",
        "line": {"color": charts.MUTED, "dash": "dot", "width": 1.5},
    }
    look = {"mode": "lines", "hovertemplate": f"%{{x:.1f}} s: %{{y:,.1f}} {unit}<extra></extra>"}
    return charts.figure([best | look, bound | look], "Searching (s)", f"{stored.goal.capitalize()} ({unit})")
