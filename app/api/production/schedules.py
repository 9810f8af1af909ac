"""Routes for schedules."""

from typing import Any

from flask import Response

from app.api.attachments import attachment
from app.api.core import reply
from app.api.inputs import OptionalBody, Routes
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.errors import NotFound
from twin.export import csv_file
from twin.production.production import Production
from twin.production.schedules.plan import Operation
from twin.production.schedules.proposal import Figures, Wish
from twin.production.schedules.sheet import schedule_table
from twin.production.schedules.shelf import Review, Schedules
from twin.production.schedules.stored import Point, StoredSchedule
from twin.production.shop import Part

SUMMARY = Shape(
    "ScheduleSummary", StoredSchedule, Figures, without={"figures", "curve", "operations"}, why=str
)
SCHEDULES = Shape("Schedules", schedules=[SUMMARY], offer=int | None)
SCHEDULE = Shape(
    "Schedule",
    SUMMARY,
    curve=[Point],
    drift=[str],
    orders=[Shape("OrderFinish", order=str, due_s=float | None, end_s=float, late_s=float)],
    operations=[Shape("ScheduledOperation", Operation, parts_left=int)],
)


class Adoption(Part):
    anyway: bool = False


def add_routes(api: Routes, production: Production) -> None:
    _stored_routes(api, production.schedules)
    _adopted_routes(api, production)


def _stored_routes(api: Routes, schedules: Schedules) -> None:
    @api.post("/schedules")
    @starts_a_job
    def search_schedule(wish: OptionalBody[Wish]) -> Response:
        """Search for a schedule of the open orders."""
        return reply({"job": schedules.search(wish.goal, wish.seconds).id})

    @api.get("/schedules")
    @replies(SCHEDULES)
    def get_schedules() -> Response:
        """List the schedules, newest first."""
        offer = schedules.offer
        kept = [_summary_json(each) for each in schedules.kept]
        return reply({"schedules": kept, "offer": offer.id if offer else None})

    @api.get("/schedules/<int:schedule_id>")
    @replies(SCHEDULE)
    def get_schedule(schedule_id: int) -> Response:
        """Read a schedule, with its orders and operations."""
        return reply(_review_json(schedules.review(schedule_id)))

    @api.get("/schedules/<int:schedule_id>.csv")
    @downloads("text/csv")
    def get_schedule_as_csv(schedule_id: int) -> Response:
        """Download a schedule's operations."""
        return _csv(schedules.review(schedule_id))

    @api.delete("/schedules/<int:schedule_id>")
    @replies(SCHEDULES)
    def remove_schedule(schedule_id: int) -> Response:
        """Remove a schedule that is not adopted."""
        schedules.remove(schedule_id)
        return get_schedules()

    @api.post("/schedules/<int:schedule_id>/adopt")
    @replies(SCHEDULE)
    def adopt_schedule(schedule_id: int, adoption: OptionalBody[Adoption]) -> Response:
        """Adopt a schedule. If the shop has moved away from it, that needs `anyway`."""
        schedules.adopt(schedule_id, adoption.anyway)
        return get_schedule(schedule_id)

    @api.delete("/schedules/adopted")
    @replies(SCHEDULES)
    def release_schedule() -> Response:
        """Release the adopted schedule."""
        schedules.release()
        return get_schedules()


def _adopted_routes(api: Routes, production: Production) -> None:
    def adopted() -> Review:
        if review := production.schedules.review_adopted():
            return review
        raise NotFound("No schedule is adopted.")

    @api.get("/schedules/adopted")
    @replies(SCHEDULE)
    def get_adopted_schedule() -> Response:
        """Read the adopted schedule."""
        return reply(_review_json(adopted()))

    @api.get("/schedules/adopted.csv")
    @downloads("text/csv")
    def get_adopted_schedule_as_csv() -> Response:
        """Download the adopted schedule's operations."""
        return _csv(adopted())

    @api.get("/schedules/adopted/queues")
    @replies(queues={str: [Operation]})
    def get_queues() -> Response:
        """List what each machine has left of the adopted schedule."""
        queues, names = adopted().ahead.queues, production.tables.shop.machine_named
        return reply({"queues": {name: list(map(_operation_json, queues.get(name, ()))) for name in names}})

    @api.get("/schedules/adopted/queues/<path:machine>")
    @replies(queue=[Operation])
    def get_queue(machine: str) -> Response:
        """List what one machine has left of the adopted schedule."""
        if machine not in production.tables.shop.machine_named:
            raise NotFound(f"The shop has no machine {machine!r}.")
        return reply({"queue": list(map(_operation_json, adopted().ahead.queues.get(machine, ())))})


def _summary_json(stored: StoredSchedule) -> dict[str, Any]:
    told = stored.model_dump(exclude={"figures", "curve", "operations"})
    return told | stored.figures.model_dump() | {"why": stored.why}


def _review_json(review: Review) -> dict[str, Any]:
    left = review.ahead.operations
    return _summary_json(review.stored) | {
        "curve": [point._asdict() for point in review.stored.curve],
        "drift": review.drift,
        "orders": [
            {"order": order.name, "due_s": order.due_s, "end_s": end_s, "late_s": late_s}
            for order, end_s, late_s in review.proposal.finishes()
        ],
        "operations": [
            _operation_json(each) | {"parts_left": left[place].parts if place in left else 0}
            for place, each in enumerate(review.proposal.schedule.operations)
        ],
    }


def _operation_json(operation: Operation) -> dict[str, Any]:
    return operation.model_dump() | {"step": operation.step + 1}


def _csv(review: Review) -> Response:
    table = schedule_table(review.proposal.shop, review.proposal.schedule.operations)
    return attachment(f"schedule-{review.stored.id}.csv", csv_file(*table))
