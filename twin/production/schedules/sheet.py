"""A shop's schedule as a table for people."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from twin.export import Rows
from twin.production.schedules.plan import Operation
from twin.production.shop import Shop

HEADER = "machine", "start", "end", "order", "product", "lot", "step", "parts", "set-up (min)"


def schedule_table(shop: Shop, operations: Iterable[Operation]) -> tuple[tuple[str, ...], Rows]:
    zone = ZoneInfo(shop.time_zone)
    product_of = {order.name: shop.product_named[order.product] for order in shop.orders}

    def row(each: Operation) -> tuple[object, ...]:
        product = product_of[each.order]
        times = (
            f"{datetime.fromtimestamp(round(s), zone):%Y-%m-%d %H:%M:%S}" for s in (each.start_s, each.end_s)
        )
        work = each.order, product.name, each.lot, product.steps[each.step].name
        return each.machine, *times, *work, each.parts, each.setup_s / 60

    return HEADER, map(row, operations)
