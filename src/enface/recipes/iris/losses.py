"""Losses for the iris network."""

import torch
from torch import Tensor, nn

from enface.data.teacher_labels.prepared import Prepared
from enface.nets.layers import from_bytes
from enface.portrait.irises import eye_share
from enface.recipes.iris.net import IrisNet, tone
from enface.recipes.iris.samples import IrisSamples
from enface.training.losses import adversarial, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_OPENING = ..., slice(12, 28), slice(4, 36)
"""What the discriminator sees of a crop."""


class IrisTask(Task):
    """Give a garbled eye back its lids, white and iris."""

    net: IrisNet
    share: Tensor

    def __init__(self, net: IrisNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, IrisSamples(data, settings.shares)
        self.discriminator = nn.Sequential()
        for inputs, outputs in ((3, 24), (24, 48), (48, 64)):
            self.discriminator.extend([nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)])
        self.discriminator.add_module("head", nn.Conv2d(64, 1, 2))
        self.register_buffer("share", torch.tensor(eye_share()[..., 0]), persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        garbled, truth = from_bytes(batch["crop"]), from_bytes(batch["truth"])
        mean, contrast = tone(truth)
        mended = garbled + self.net(batch["crop"]) / 127.5
        fake, real = ((x - mean) / contrast for x in (mended, truth))
        error = fake - real
        slopes = error.diff(dim=2)[..., 1:].abs() + error.diff(dim=3)[..., 1:, :].abs()
        fooled, judged = adversarial(self.discriminator, fake[_OPENING], real[_OPENING])
        return {
            "pixel": weighted(error.abs(), self.share + 0.05),
            "slope": weighted(slopes, self.share[1:, 1:]),
            "adversarial": fooled,
            "discriminator": judged,
        }

    def pictures(self, net: IrisNet, batch: Batch) -> list[Tensor]:
        garbled = from_bytes(batch["crop"])
        return [garbled, garbled + net(batch["crop"]) / 127.5, from_bytes(batch["truth"])]
