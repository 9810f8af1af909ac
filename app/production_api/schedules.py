"""Routes for schedules."""

import io
from typing import Any

from flask import Blueprint, Response

from app.api import body, reply
from twin.errors import NotFound
from twin.production.production import Production
from twin.production.schedules.plan import Operation
from twin.production.schedules.proposal import Wish
from twin.production.schedules.sheet import write_schedule
from twin.production.schedules.shelf import Review, Schedules
from twin.production.schedules.stored import StoredSchedule
from twin.production.shop import Part


class Adoption(Part):
    anyway: bool = False


def add_routes(api: Blueprint, production: Production) -> None:
    _stored_routes(api, production.schedules)
    _adopted_routes(api, production)


def _stored_routes(api: Blueprint, schedules: Schedules) -> None:
    @api.post("/schedules")
    def search_schedule() -> Response:
        wish = body(Wish, optional=True)
        return reply({"job": schedules.search(wish.goal, wish.seconds).id})

    @api.get("/schedules")
    def get_schedules() -> Response:
        offer = schedules.offer
        kept = [_summary_json(each) for each in schedules.kept]
        return reply({"schedules": kept, "offer": offer.id if offer else None})

    @api.get("/schedules/<int:schedule_id>")
    def get_schedule(schedule_id: int) -> Response:
        return reply(_review_json(schedules.review(schedule_id)))

    @api.get("/schedules/<int:schedule_id>.csv")
    def get_schedule_as_csv(schedule_id: int) -> Response:
        return _csv(schedules.review(schedule_id))

    @api.delete("/schedules/<int:schedule_id>")
    def remove_schedule(schedule_id: int) -> Response:
        schedules.remove(schedule_id)
        return get_schedules()

    @api.post("/schedules/<int:schedule_id>/adopt")
    def adopt_schedule(schedule_id: int) -> Response:
        schedules.adopt(schedule_id, body(Adoption, optional=True).anyway)
        return get_schedule(schedule_id)

    @api.delete("/schedules/adopted")
    def release_schedule() -> Response:
        schedules.release()
        return get_schedules()


def _adopted_routes(api: Blueprint, production: Production) -> None:
    def adopted() -> Review:
        if review := production.schedules.review_adopted():
            return review
        raise NotFound("No schedule is adopted.")

    @api.get("/schedules/adopted")
    def get_adopted_schedule() -> Response:
        return reply(_review_json(adopted()))

    @api.get("/schedules/adopted.csv")
    def get_adopted_schedule_as_csv() -> Response:
        return _csv(adopted())

    @api.get("/schedules/adopted/queues")
    def get_queues() -> Response:
        queues, names = adopted().ahead.queues, production.tables.shop.machine_named
        return reply({"queues": {name: list(map(_operation_json, queues.get(name, ()))) for name in names}})

    @api.get("/schedules/adopted/queues/<path:machine>")
    def get_queue(machine: str) -> Response:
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
    text = io.StringIO()
    write_schedule(text, review.proposal.shop, review.proposal.schedule.operations)
    headers = {"Content-Disposition": f"attachment; filename=schedule-{review.stored.id}.csv"}
    return Response(text.getvalue().encode("utf-8-sig"), mimetype="text/csv", headers=headers)
