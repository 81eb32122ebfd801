"""Losses for the light network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.nets.layers import from_bytes
from enface.portrait.softening import face_share
from enface.recipes.light.net import LightNet
from enface.recipes.light.samples import LightSamples
from enface.training.losses import weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class LightTask(Task):
    """Find the gains that take a lamp's narrow lights and shadows out of a view."""

    net: LightNet
    around: Tensor

    def __init__(self, net: LightNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, LightSamples(data, settings.shares)
        self.register_buffer("around", torch.tensor(face_share(0.3)[..., 0]), persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        error = self.net(batch["view"], batch["yaw"]) - batch["gains"].permute(0, 3, 1, 2)
        shown = self.around * batch["view"][:, None, ..., 3] / 255
        tint = error - error.mean(1, keepdim=True)
        coarse = F.avg_pool2d(error, 2)
        slopes = coarse.diff(dim=2)[..., 1:].abs() + coarse.diff(dim=3)[..., 1:, :].abs()
        return {
            "gain": weighted(F.smooth_l1_loss(error, 0 * error, reduction="none", beta=0.3), shown),
            "tint": weighted(tint.abs(), shown),
            "slope": weighted(slopes, F.avg_pool2d(shown, 2)[..., 1:, 1:]),
        }

    def pictures(self, net: LightNet, batch: Batch) -> list[Tensor]:
        view = from_bytes(batch["view"][..., :3])
        gains = net(batch["view"], batch["yaw"]), batch["gains"].permute(0, 3, 1, 2)
        return [view, *((view + 1) * x.exp() - 1 for x in gains)]
