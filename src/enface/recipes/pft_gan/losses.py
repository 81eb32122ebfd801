"""PFT-GAN's losses. See docs/papers.md."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.data.synthesis.sets import SetSamples
from enface.faces.recogniser_records import choose
from enface.nets.discriminator import StarGanDiscriminator
from enface.nets.frozen import Frozen
from enface.recipes.pft_gan.net import PftGan
from enface.recipes.pft_gan.settings import PftSettings
from enface.training.losses import adversarial, r1_penalty, read_both
from enface.training.painter_task import PainterTask, unpack
from enface.training.task import Batch

_SIZES = 256, 160 * 8 * 8
"""Of the built-in recogniser's embedding and last map."""


class PftTask(PainterTask):
    """Reconstruction, identity and adversarial losses on pairs of a side and a frontal view."""

    net: PftGan

    def __init__(self, net: PftGan, data: Faces, settings: PftSettings) -> None:
        super().__init__()
        self.net, self.settings = net, settings
        self.samples = SetSamples(data, (1, 1), settings.synthetic)
        self.discriminator = StarGanDiscriminator(settings.width) if settings.adversarial else None
        self.loss_network = Frozen(choose(settings.loss_network)) if settings.loss_network else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The terms of eq. 6."""
        views, target = unpack(batch)
        front, _ = self.net.paint(views)
        weights = self.settings
        losses = {"reconstruction": weights.reconstruction * F.l1_loss(front, target)}  # Eq. 3.
        if weights.identity:
            judges = [self.loss_network] if self.loss_network else self.net.recognisers
            terms = [identity_loss(recogniser, front, target) for recogniser in judges]
            losses["identity"] = weights.identity * torch.stack(terms).sum()
        if self.discriminator is not None:
            fooled, losses["discriminator"] = adversarial(
                self.discriminator, front, target, F.binary_cross_entropy_with_logits
            )  # Eq. 4.
            losses["adversarial"] = weights.adversarial * fooled
            if weights.r1:
                losses["r1"] = weights.r1 * r1_penalty(self.discriminator, target)
        return losses


def identity_loss(recogniser: Frozen, face: Tensor, truth: Tensor) -> Tensor:
    """PFT-GAN's eq. 5, on the embedding and the last map, each scaled to length 1.

    Taken whole, its gradient is a hundred times eq. 3's, so every encoder's is scaled down alike.
    """
    maps, embeddings = read_both(recogniser, face, truth)
    made, true = (F.normalize(x.flatten(1).float()) for x in maps[-1])
    pairs = zip((embeddings, (made, true)), _SIZES, strict=True)
    terms = [F.pairwise_distance(*pair) / math.sqrt(size) for pair, size in pairs]
    return torch.stack(terms).sum(0).mean()
