"""The losses of both papers, and of the set paper's loss network. See docs/papers.md."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.data.set_samples import PersonSamples, SetSamples
from enface.errors import DataError
from enface.faces.recogniser_records import choose
from enface.nets.discriminator import ConditionalPatchGan, StarGanDiscriminator
from enface.nets.frozen import Frozen
from enface.nets.layers import from_bytes
from enface.nets.painter import PainterNet
from enface.nets.pft_gan import PftGan
from enface.nets.set_unet import SetUNet
from enface.nets.vgg import SimplexVgg
from enface.training.losses import adversarial, read_both
from enface.training.settings import PftSettings, SetSettings, SimplexSettings
from enface.training.task import Batch, Task

_BCE = F.binary_cross_entropy_with_logits


def _unpack(batch: Batch) -> tuple[Tensor, Tensor]:
    """The views and the targets. The whole batch has the first set's number of views."""
    views = batch["views"][:, : int(batch["count"][0])]
    faces = from_bytes(views.flatten(0, 1)).unflatten(0, views.shape[:2])
    return faces, from_bytes(batch["target"])


class _PainterTask(Task):
    def pictures(self, net: PainterNet, batch: Batch) -> list[Tensor]:
        views, target = _unpack(batch)
        return [*views.unbind(1)[:4], net.paint(views)[0], target]


class PftTask(_PainterTask):
    net: PftGan

    def __init__(self, net: PftGan, data: Faces, settings: PftSettings) -> None:
        super().__init__()
        self.net, self.settings = net, settings
        self.samples = SetSamples(data, (1, 1), settings.synthetic)
        self.critic = StarGanDiscriminator(settings.width) if settings.adversarial else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The terms of eq. 6."""
        views, target = _unpack(batch)
        front, _ = self.net.paint(views)
        weights = self.settings
        losses = {"reconstruction": weights.reconstruction * F.l1_loss(front, target)}  # Eq. 3.
        if weights.identity:
            terms = [identity_loss(encoder, front, target) for encoder in self.net.recognisers]
            losses["identity"] = weights.identity * torch.stack(terms).sum()
        if self.critic is not None:
            fooled, losses["critic"] = adversarial(self.critic, front, target, _BCE)  # Eq. 4.
            losses["adversarial"] = weights.adversarial * fooled
            if weights.r1:
                real = target.detach().requires_grad_()
                (slope,) = torch.autograd.grad(self.critic(real).sum(), real, create_graph=True)
                losses["r1"] = weights.r1 / 2 * slope.square().sum((1, 2, 3)).mean()
        return losses


def identity_loss(recogniser: Frozen, face: Tensor, truth: Tensor) -> Tensor:
    """PFT-GAN's eq. 5, on the embedding and the last map, each scaled to length 1.

    The distance is per element, as eq. 3's is. Whole, its gradient is a hundred times that one's.
    """
    maps, embeddings = read_both(recogniser, face, truth)
    made, true = (F.normalize(x.flatten(1).float()) for x in maps[-1])
    terms = [
        F.pairwise_distance(a, b) / math.sqrt(a.shape[1]) for a, b in (embeddings, (made, true))
    ]
    return torch.stack(terms).sum(0).mean()


class SetTask(_PainterTask):
    net: SetUNet

    def __init__(self, net: SetUNet, data: Faces, settings: SetSettings) -> None:
        super().__init__()
        self.net, self.settings = net, settings
        counts = [int(count) for count in settings.views.split("-")]
        self.samples = SetSamples(data, (counts[0], counts[-1]), settings.synthetic)
        self.critic = ConditionalPatchGan(settings.width) if settings.adversarial else None
        uses_features = settings.feature_matching or settings.triplet
        self.loss_network = Frozen(choose(settings.loss_network)) if uses_features else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The terms of eq. 11."""
        views, target = _unpack(batch)
        front, _ = self.net.paint(views)
        weights = self.settings
        error = F.mse_loss(front, target) / 4  # Eq. 1, of pixels in 0..1.
        losses = {"reconstruction": weights.reconstruction * error}
        if self.loss_network is not None:
            maps, embeddings = read_both(self.loss_network, front, target)
            triplet = triplet_loss(*embeddings, batch["person"], weights.margin)
            losses["feature_matching"] = weights.feature_matching * feature_matching(maps)
            losses["triplet"] = weights.triplet * triplet
        if self.critic is not None:  # Eq. 8: each view beside the frontal face, then the mean.
            fake, real = (
                torch.cat([views, face[:, None].expand_as(views)], 2).flatten(0, 1)
                for face in (front, target)
            )
            fooled, losses["critic"] = adversarial(self.critic, fake, real, _BCE)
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


def simplex(people: int, features: int) -> Tensor:
    """Unit vertices of a regular simplex, one a person, from the Deep Simplex classifier."""
    k = features
    corners = -(1 + math.sqrt(k + 1)) / k**1.5 + math.sqrt((k + 1) / k) * torch.eye(people - 1, k)
    return torch.cat([torch.full((1, k), k**-0.5), corners])


class SimplexTask(Task):
    net: SimplexVgg
    centres: Tensor

    def __init__(self, net: SimplexVgg, data: Faces, settings: SimplexSettings) -> None:
        super().__init__()
        self.net = net
        self.samples = samples = PersonSamples(data)
        people = len(samples.people)
        if settings.features < people - 1:
            raise DataError(f"{people} people need --features {people - 1} or more")
        centres = settings.radius * simplex(people, settings.features)
        self.register_buffer("centres", centres, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        features = self.net(from_bytes(batch["image"])).float()
        return {"simplex": F.mse_loss(features, self.centres[batch["person"].long()])}
