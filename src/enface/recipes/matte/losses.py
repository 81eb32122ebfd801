"""Losses for the matte network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.nets.layers import from_bytes
from enface.recipes.matte.net import MatteNet
from enface.recipes.matte.samples import MatteSamples
from enface.training.losses import weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class MatteTask(Task):
    """Match the teachers' person, hair and skin, where they agree."""

    net: MatteNet

    def __init__(self, net: MatteNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, MatteSamples(data, settings.shares)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits = self.net.logits(batch["crop"]).contiguous()
        person, hair, skin, known, parted = (batch["labels"] / 255).unbind(1)
        own = logits[:, 1:].log_softmax(1)
        odds = logits[:, 1] - own[:, 0] - logits[:, 0]
        wrong = F.binary_cross_entropy_with_logits(odds, person, reduction="none")
        shares = torch.stack([hair, (1 - hair) * skin, (1 - hair) * (1 - skin)], 1)
        error = odds.sigmoid() - person
        slopes = error.diff(dim=1)[..., 1:].abs() + error.diff(dim=2)[:, 1:].abs()
        return {
            "person": weighted(wrong, known),
            "edge": weighted(slopes, known[:, 1:, 1:]),
            "parts": weighted(-(shares * own).sum(1), known * parted * person),
        }

    def pictures(self, net: MatteNet, batch: Batch) -> list[Tensor]:
        truth = (batch["labels"][:, :3] / 127.5 - 1).roll(-1, 1)
        return [from_bytes(batch["crop"][..., :3]), 2 * net(batch["crop"])[:, 1:] - 1, truth]
