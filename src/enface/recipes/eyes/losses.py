"""Losses for the eye network."""

from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.faces.eyes import LID_POINTS
from enface.recipes.eyes.net import EyeNet
from enface.recipes.eyes.samples import EyeSamples
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class EyeTask(Task):
    """Match the iris teacher's points."""

    net: EyeNet

    def __init__(self, net: EyeNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, EyeSamples(data, settings.shares)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        misses = (self.net(batch["crop"]) - batch["points"]).abs()
        return {"lids": misses[:, :LID_POINTS].mean(), "iris": misses[:, LID_POINTS:].mean()}
