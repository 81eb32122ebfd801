"""The set paper's losses. See docs/papers.md."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.data.synthesis.sets import SetSamples
from enface.faces.recogniser_records import choose
from enface.nets.discriminator import ConditionalPatchGan
from enface.nets.frozen import Frozen
from enface.recipes.set_unet.net import SetUNet
from enface.recipes.set_unet.settings import SetSettings
from enface.training.losses import adversarial, read_both
from enface.training.painter_task import PainterTask, unpack
from enface.training.task import Batch


class SetTask(PainterTask):
    """Pixel, feature, triplet and adversarial losses on sets with a frontal target."""

    net: SetUNet

    def __init__(self, net: SetUNet, data: Faces, settings: SetSettings) -> None:
        super().__init__()
        self.net, self.settings = net, settings
        counts = [int(count) for count in settings.views.split("-")]
        views = counts[0], counts[-1]
        self.samples = SetSamples(data, views, settings.synthetic, settings.cut_out)
        self.discriminator = ConditionalPatchGan(settings.width) if settings.adversarial else None
        uses_features = settings.feature_matching or settings.triplet
        self.loss_network = Frozen(choose(settings.loss_network)) if uses_features else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The terms of eq. 11."""
        views, target = unpack(batch)
        front, _ = self.net.paint(views)
        weights = self.settings
        error = F.mse_loss(front, target) / 4  # Eq. 1, of pixels in 0..1.
        losses = {"reconstruction": weights.reconstruction * error}
        if self.loss_network is not None:
            maps, embeddings = read_both(self.loss_network, front, target)
            triplet = triplet_loss(*embeddings, batch["person"], weights.margin)
            losses["feature_matching"] = weights.feature_matching * feature_matching(maps)
            losses["triplet"] = weights.triplet * triplet
        if (
            self.discriminator is not None
        ):  # Eq. 8: each view beside the frontal face, then the mean.
            fake, real = (
                torch.cat([views, face[:, None].expand_as(views)], 2).flatten(0, 1)
                for face in (front, target)
            )
            fooled, losses["discriminator"] = adversarial(
                self.discriminator, fake, real, F.binary_cross_entropy_with_logits
            )
            losses["adversarial"] = weights.adversarial * fooled
        return losses


def feature_matching(maps: list[tuple[Tensor, Tensor]]) -> Tensor:
    """The set paper's eq. 9, with each layer's error as a share of its true map's energy."""
    errors = [_energy(a - b) / (_energy(b) + 1e-8) for a, b in maps]
    return torch.stack(errors).mean()


def _energy(x: Tensor) -> Tensor:
    return (x * x).mean().float()


def triplet_loss(made: Tensor, true: Tensor, person: Tensor, margin: float) -> Tensor:
    """The set paper's eq. 10, as a mean over the batch's other people."""
    distances = (made[:, None] - true).square().sum(2)
    others = person[:, None] != person
    hinges = (margin + distances.diagonal()[:, None] - distances).relu()
    return (hinges * others).sum() / others.sum().clamp(min=1)
