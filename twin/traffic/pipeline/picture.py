"""The twin instances of one run of SUMO, kept in columns."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sumolib.geomhelper import polyLength

from twin.traffic.pipeline.orders import Step
from twin.traffic.state import (
    LIGHT_COLOURS,
    VEHICLE_KINDS,
    VEHICLE_ROW,
    EventType,
    Figures,
    Fixture,
    Recommendation,
    RoadMap,
)
from twin.units import HOUR_S

NO_MAP = RoadMap((), (), (), (), ())
HISTORY_EVERY_S = 10.0
HISTORY_POINTS = 360
THROUGHPUT_OVER_S = 300.0
RECOMMENDATIONS = 12
RED, GREEN, OFF = (LIGHT_COLOURS.index(colour) for colour in ("red", "green", "off"))

Instance = dict[str, Any]
"""The latest event of one thing, as plain JSON."""
Report = tuple[int, tuple[float, float], int]
"""The broker's stamp, the interval and the value of a sensor's or a light's latest event."""


class Picture:
    def __init__(self, road_map: RoadMap = NO_MAP, run: int = 0) -> None:
        self.map, self._run = road_map, run
        self._lengths_m = [max(polyLength(lane.shape), 1.0) for lane in road_map.lanes]
        self._step: Step | None = None
        self._stamp = 0
        self._sensors: dict[int, Report] = {}
        self._lights: dict[int, Report] = {}
        self._seconds_at = [[0.0] * len(LIGHT_COLOURS) for _ in road_map.lights]
        self.history: deque[tuple[float, Figures]] = deque(maxlen=HISTORY_POINTS)
        self.recommendations: deque[Recommendation] = deque(maxlen=RECOMMENDATIONS)

    def take_vehicles(self, step: Step, stamp: int) -> None:
        self._step, self._stamp = step, stamp
        self.recommendations.extendleft(step.recommendations)
        if not self.history or self.time_s >= self.history[-1][0] + HISTORY_EVERY_S:
            self.history.append((self.time_s, self.figures))

    def take_sensors(self, step: Step, stamp: int) -> None:
        for index, occupied in step.sensors:
            self._sensors[index] = (stamp, step.interval, occupied)

    def take_lights(self, step: Step, stamp: int) -> None:
        for index, colour in step.lights:
            if before := self._lights.get(index):
                self._seconds_at[index][before[2]] += step.interval[1] - before[1][1]
            self._lights[index] = (stamp, step.interval, colour)

    @property
    def time_s(self) -> float:
        return self._step.interval[1] if self._step else 0.0

    @property
    def vehicles(self) -> NDArray[np.void]:
        return np.frombuffer(self._step.vehicles if self._step else b"", VEHICLE_ROW)

    @property
    def sensors(self) -> list[int]:
        return _values(self._sensors, len(self.map.sensors), False)

    @property
    def lights(self) -> list[int]:
        return _values(self._lights, len(self.map.lights), OFF)

    @property
    def congestion(self) -> NDArray[np.uint8]:
        percent = np.zeros(len(self.map.lanes), np.uint8)
        for index, slow_m in self._step.slow_m.items() if self._step else ():
            percent[index] = min(round(100 * slow_m / self._lengths_m[index]), 100)
        return percent

    @property
    def figures(self) -> Figures:
        if self._step is None:
            return Figures()
        now = self._step.figures
        if not self.history:
            return now
        then_s, then = self.history[-min(len(self.history), round(THROUGHPUT_OVER_S / HISTORY_EVERY_S))]
        per_h = (now.arrived - then.arrived) * HOUR_S / max(self.time_s - then_s, HISTORY_EVERY_S)
        return now._replace(throughput_per_h=per_h)

    def instances(self, event_type: EventType, after: int) -> Iterator[Instance]:
        """Those with a later stamp."""
        if event_type == "vehicle":
            yield from self._vehicle_instances() if self._stamp > after else ()
        elif event_type == "sensor":
            for index, (stamp, interval, occupied) in self._sensors.items():
                if stamp > after:
                    yield self._fixed("sensor", self.map.sensors[index], interval, occupied=occupied)
        else:
            for index, (stamp, interval, colour) in self._lights.items():
                if stamp > after:
                    seconds = self._seconds_at[index]
                    ratio = round(seconds[RED] / seconds[GREEN], 3) if seconds[GREEN] else None
                    light = self.map.lights[index]
                    yield self._fixed(
                        "light", light, interval, red_green_ratio=ratio, colour=LIGHT_COLOURS[colour]
                    )

    def _vehicle_instances(self) -> Iterator[Instance]:
        if (step := self._step) is None:
            return
        rows = self.vehicles
        # Rounding a column costs less than rounding its values one by one.
        columns = [
            rows[field].astype(float).round(3).tolist()
            for field in ("x", "y", "heading_rad", "speed_kmh", "length_m")
        ]
        for name, kind, x, y, heading_rad, speed_kmh, length_m in zip(
            step.vehicle_ids, rows["kind"].tolist(), *columns, strict=True
        ):
            yield {
                "type": "vehicle",
                "id": name,
                "location": [x, y],
                "heading_rad": heading_rad,
                "run": self._run,
                "speed_kmh": speed_kmh,
                "interval": list(step.interval),
                "kind": VEHICLE_KINDS[kind],
                "length_m": length_m,
            }

    def _fixed(
        self, event_type: EventType, at: Fixture, interval: tuple[float, float], **more: Any
    ) -> Instance:
        return {
            "type": event_type,
            "id": at.id,
            "location": [round(at.x, 3), round(at.y, 3)],
            "heading_rad": round(at.heading_rad, 3),
            "run": self._run,
            "lane": at.lane,
            "interval": list(interval),
            **more,
        }


def _values(reports: dict[int, Report], count: int, unknown: int) -> list[int]:
    return [reports[index][2] if index in reports else unknown for index in range(count)]
