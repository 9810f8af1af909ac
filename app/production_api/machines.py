"""Routes for what machines report, and for their live state."""

from typing import Annotated

from flask import Blueprint, Response
from pydantic import Field

from app.api import body, reply
from twin.messages import Message, Name, Time
from twin.production.events import LARGEST_AMOUNT, MachineEvents
from twin.production.production import Production


class Delivery(Message):
    material: Name
    amount: Annotated[float, Field(gt=0, le=LARGEST_AMOUNT)]
    time: Time | None = None
    delivery_id: Name | None = None


def add_routes(api: Blueprint, production: Production) -> None:
    machines = production.machines

    @api.post("/machine-events")
    def post_machine_events() -> Response:
        batch = body(MachineEvents)
        machines.receive(batch.stamped(production.clock()))
        return reply({"accepted": len(batch.events)})

    @api.post("/deliveries")
    def post_delivery() -> Response:
        delivery = body(Delivery)
        machines.receive_delivery(delivery.material, delivery.amount, delivery.time, delivery.delivery_id)
        return reply({"stock": machines.stock()})

    @api.get("/machines")
    def get_machines() -> Response:
        orders = [
            {"name": each.order.name, "finished": each.finished, "scrap": each.scrap, "waiting": each.waiting}
            for each in machines.progress()
        ]
        now = [each._asdict() for each in machines.now().values()]
        return reply({"machines": now, "orders": orders, "stock": machines.stock()})
