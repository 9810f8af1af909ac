"""Routes for what machines report, and for their live state."""

from typing import Annotated

from flask import Response
from pydantic import Field

from app.access import needs
from app.api.core import reply
from app.api.inputs import Body, Routes
from app.api.replies import Shape, replies
from twin.access.acting import Role
from twin.messages import Message, Name, Time
from twin.production.events import LARGEST_AMOUNT, MachineEvents
from twin.production.live.state import MachineNow
from twin.production.production import Production

PROGRESS = Shape("OrderProgress", name=str, finished=int, scrap=int, waiting=[int])


class Delivery(Message):
    material: Name
    amount: Annotated[float, Field(gt=0, le=LARGEST_AMOUNT)]
    time: Time | None = None
    delivery_id: Name | None = None


def add_routes(api: Routes, production: Production) -> None:
    machines = production.machines

    @api.post("/machine-events")
    @needs(Role.DEVICE)
    @replies(accepted=int)
    def post_machine_events(batch: Body[MachineEvents]) -> Response:
        """Take what machines report: states, parts, power and sensors."""
        machines.receive(batch.stamped(production.clock()))
        return reply({"accepted": len(batch.events)})

    @api.post("/deliveries")
    @needs(Role.DEVICE)
    @replies(stock={str: float})
    def post_delivery(delivery: Body[Delivery]) -> Response:
        """Take a delivery of material into stock."""
        machines.receive_delivery(delivery.material, delivery.amount, delivery.time, delivery.delivery_id)
        return reply({"stock": machines.stock()})

    @api.get("/machines")
    @replies(machines=[MachineNow], orders=[PROGRESS], stock={str: float})
    def get_machines() -> Response:
        """Read the machines' live states, the orders' progress and the stock."""
        orders = [
            {"name": each.order.name, "finished": each.finished, "scrap": each.scrap, "waiting": each.waiting}
            for each in machines.progress()
        ]
        now = [each._asdict() for each in machines.now().values()]
        return reply({"machines": now, "orders": orders, "stock": machines.stock()})
