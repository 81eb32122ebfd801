"""The named trainings: a task and its schedule."""

from collections.abc import Callable
from dataclasses import dataclass

from enface.data.prepared import Prepared
from enface.training.detector_task import DetectorTask
from enface.training.geometry_task import GeometryTask
from enface.training.loop import Schedule
from enface.training.portrait_task import PortraitTask
from enface.training.task import Task


@dataclass(frozen=True)
class Preset:
    task: Callable[[Prepared], Task]
    schedule: Schedule


PRESETS = {
    "detector": Preset(DetectorTask, Schedule(steps=5000, batch_size=32, rate=0.004)),
    "geometry": Preset(GeometryTask, Schedule(steps=3500, batch_size=32, rate=0.003)),
    "portrait": Preset(
        PortraitTask, Schedule(steps=9200, batch_size=12, rate=0.002, momentum=0.85)
    ),
}
