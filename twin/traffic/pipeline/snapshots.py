"""Joins SUMO's instances and those from outside into the snapshot that pages read."""

from dataclasses import replace
from typing import Any

import numpy as np

from twin.traffic.pipeline.broker import Broker
from twin.traffic.pipeline.orders import Address
from twin.traffic.pipeline.picture import NO_MAP
from twin.traffic.pipeline.stream import Settings, Stream
from twin.traffic.state import KMH_PER_M_S, STANDING_M_S, Figures, Traffic


class Snapshots:
    def __init__(self, broker: Broker, settings: Settings) -> None:
        self._broker, self._settings = broker, settings
        self._map, self._map_revision = NO_MAP, 0
        self._map_parts: tuple[object, ...] = (NO_MAP, (), ())

    def take(self, stream: Stream | None) -> Traffic:
        picture, outside = self._broker.picture, self._broker.outside
        sensors, lights = outside["sensor"].fixtures, outside["light"].fixtures
        if (parts := (picture.map, sensors, lights)) != self._map_parts:
            self._map_parts, self._map_revision = parts, self._map_revision + 1
            self._map = replace(
                picture.map, sensors=picture.map.sensors + sensors, lights=picture.map.lights + lights
            )
        vehicles = np.concatenate([picture.vehicles, outside["vehicle"].vehicles])
        figures = picture.figures
        if stream is None:
            standing = int((vehicles["speed_kmh"] < STANDING_M_S * KMH_PER_M_S).sum())
            figures = Figures(queued=standing, on_road=len(vehicles))
        status, message = self._status(stream)
        return Traffic(
            status=status,
            message=message,
            attached=str(stream.source) if stream and stream.attached else None,
            allowed=stream.allowed if stream else False,
            speed=self._settings.speed,
            controller=self._settings.controller,
            time_s=picture.time_s,
            map=self._map,
            map_revision=self._map_revision,
            vehicles=vehicles,
            lights=np.array(picture.lights + outside["light"].values, np.uint8),
            sensors=np.array(picture.sensors + outside["sensor"].values, np.bool_),
            congestion=picture.congestion,
            figures=figures,
            history=tuple(picture.history),
            pipeline=self._broker.state,
            recommendations=tuple(picture.recommendations),
            measures=tuple(each.measure for each in stream.measures.values()) if stream else (),
        )

    def _status(self, stream: Stream | None) -> tuple[Any, str]:
        if stream is None:
            if any(self._broker.outside.values()):
                return "outside", "Showing the events of an outside publisher."
            return "none", "No roads are running. Open a scenario, or attach to a SUMO."
        source = stream.source
        name = f"SUMO at {source}" if isinstance(source, Address) else source.name
        if stream.phase == "starting":
            return "starting", f"Connecting to {name}." if stream.attached else f"Starting {name}."
        if stream.phase == "recovering":
            way_out = (
                "The twin attaches as soon as it can."
                if stream.attached
                else "The twin is starting it again."
            )
            return "recovering", f"{stream.fault} {way_out}"
        if stream.phase == "failed":
            return "failed", f"{name} keeps failing. {stream.fault} Restart it, or open another scenario."
        if not self._settings.playing:
            return "paused", f"{name} is paused."
        watching = "" if stream.allowed else " The twin only recommends, until you allow it to act."
        return "running", f"{name} is running.{watching}"
