"""A sensor's name as people read it. One such as `temperature_c` tells its unit."""

from typing import NamedTuple

UNITS = ("°C", "°F", "K", "mm/s", "bar", "kPa", "psi", "rpm", "Nm", "Hz")
_BY_ENDING = {"_" + unit.lower().lstrip("°").replace("/", "_"): unit for unit in UNITS}


class SensorWords(NamedTuple):
    name: str
    unit: str

    @property
    def title(self) -> str:
        return self.name[:1].upper() + self.name[1:]

    @property
    def with_unit(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def sensor_words(sensor: str) -> SensorWords:
    ending = next((each for each in _BY_ENDING if sensor.lower().endswith(each)), "")
    name = sensor[: len(sensor) - len(ending)].replace("_", " ")
    return SensorWords(name, _BY_ENDING.get(ending, ""))
