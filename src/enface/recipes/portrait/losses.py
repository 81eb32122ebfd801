"""Losses for the portrait network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.faces.align import TIGHT
from enface.nets.discriminator import FeatureDiscriminator, PatchDiscriminator
from enface.nets.layers import from_bytes
from enface.recipes.portrait.net import PortraitNet, crisp, on_backdrop, prior, render
from enface.recipes.portrait.samples import PortraitSamples
from enface.training.losses import (
    INNER,
    Likeness,
    adversarial,
    detail,
    face_of,
    read_both,
    weighted,
)
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_PROFILE = (0.87, 1.2)
"""Radians: where a view starts to count as a profile, and the usual profile's turn."""
_KNOWN = 192
"""How many faces give the usual side view, and how many stand for other people."""
_SAME = 0.55
_FOREHEAD = (..., slice(36, 70), slice(56, 104))
_EYES = 70
"""Above this row, what lies beyond the photo's edge is learnt too."""


class PortraitTask(Task):
    net: PortraitNet
    samples: PortraitSamples
    usual_side: Tensor
    others: Tensor

    def __init__(self, net: PortraitNet, data: Faces, settings: Settings) -> None:
        super().__init__()
        self.net = net
        self.samples = PortraitSamples(data, settings.shares)
        self.critic = PatchDiscriminator()
        self.likeness = Likeness(data.recogniser, TIGHT)
        self.feature_critic = FeatureDiscriminator(self.likeness.recogniser.widths[INNER])
        sides = self._embedded(from_bytes(torch.tensor(self.samples.side_faces(_KNOWN))))
        fronts = from_bytes(torch.tensor(self.samples.some_targets(_KNOWN)))
        others = self._embedded(face_of(on_backdrop(fronts[:, :3], (fronts[:, 3:4] + 1) / 2)))
        # The mean is shrunk where there are few faces, since it would hold their identity.
        self.register_buffer("usual_side", sides.sum(0) / (len(sides) + 8), persistent=False)
        self.register_buffer("others", others, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        view, target = (from_bytes(batch[name]).contiguous() for name in ("view", "target"))
        view, ground = view[:, :3], (-view[:, 3:]).clamp(0, 1)
        cues = batch["cues"].permute(0, 3, 1, 2).contiguous()
        paired = batch["paired"][:, None, None, None]
        truth, matte, known = target[:, :3], (target[:, 3:4] + 1) / 2, (target[:, 4:] + 1) / 2
        plan = self.net.plan(view, cues)
        unpainted = plan._replace(paint=F.pad(plan.paint, (0, 0, 0, 0, 0, 1)))
        figure, leaked = render(torch.cat([view, ground], 1), unpainted).split(3, 1)

        # What the photo hides cannot be known, so there the mirrored truth is as good an answer.
        # Asking for the real one would teach the network to blur.
        seen = torch.sigmoid(prior(cues))
        sampled = torch.lerp(cues[:, 2:3].flip(3), cues[:, 2:3], seen)
        reached = F.pad(sampled[..., _EYES:, :], (0, 0, _EYES, 0), value=1.0)
        own, twin = (paired * reached * x for x in (known * matte, (known * matte).flip(3)))
        pixel = weighted((figure - truth).abs(), own * seen)
        pixel = pixel + 0.5 * weighted((figure - truth.flip(3)).abs(), twin * (1 - seen))
        tone = weighted(F.avg_pool2d(figure - truth, 8).abs(), F.avg_pool2d(own, 8))
        anchor = (1 - paired) * (1 - ground) * seen * cues[:, 2:3] * cues[:, :1].clamp(0, 1)
        drift = weighted(
            F.avg_pool2d(face_of(figure - view), 8).abs(), F.avg_pool2d(face_of(anchor), 8)
        )
        brow = (1 - paired) * (1 - ground) * seen * cues[:, 2:3] * (1 - self.net.scalp)
        forehead = weighted((figure - view).abs()[_FOREHEAD], brow[_FOREHEAD])
        texture = weighted((detail(figure) - detail(truth)).abs(), F.avg_pool2d(own * sampled, 8))
        outline = F.binary_cross_entropy_with_logits(plan.matte_logit, matte, reduction="none")

        cut_out = crisp(plan.matte_logit).detach()
        judged = known * sampled * matte * cut_out
        fooled, critic = adversarial(self.critic, _head(figure * judged), _head(truth * judged))

        # The recogniser costs as much as all the rest, so it sees only some of the pairs.
        some = batch["paired"].argsort(descending=True, stable=True)[: max(1, len(view) // 3)]
        real = on_backdrop(truth, matte)
        fake = torch.lerp(real, on_backdrop(figure, cut_out), paired * known * sampled)
        embeddings, features, maps, true_maps = self.likeness(
            face_of(fake)[some], face_of(real)[some]
        )
        # With no truth to hold it, the recogniser would paint colours, and marks on the forehead.
        free = F.pad(sampled[..., _EYES - 4 :, :], (0, 0, _EYES - 4, 0))
        grey = figure.mean(1, keepdim=True)
        shaded = on_backdrop(figure.detach() + free * (grey - grey.detach()), cut_out)
        turn, lone = cues[:, 5, 0, 0], batch["paired"] == 0
        unpaired = figure.new_zeros(())
        if lone.any():
            unpaired, lone_maps = self._unpaired(shaded[lone], batch["photo"][lone], turn[lone])
            casual = turn[lone] < _PROFILE[0]
            maps = [torch.cat([x, more[casual]]) for x, more in zip(maps, lone_maps, strict=True)]
        lifelike, feature_critic = adversarial(self.feature_critic, maps, true_maps)
        return {
            "unpaired": unpaired / len(view),
            "leak": weighted(leaked, cut_out * cues[:, 2:3]),
            "pixel": pixel,
            "tone": tone,
            "drift": drift,
            "forehead": forehead,
            "texture": texture,
            "matte": weighted(outline, paired * known),
            "fill": weighted((plan.fill - truth).abs(), own * (0.2 + seen)),
            "identity": (1 - F.cosine_similarity(*embeddings)).mean(),
            "triplet": self._triplet(*embeddings),
            "features": features.mean(),
            "adversarial": fooled,
            "critic": critic,
            "lifelike": lifelike,
            "feature_critic": feature_critic,
            "hidden": weighted(plan.direct, (cues[:, 1:2] > 0.4) * cues[:, 2:3].flip(3)),
            "flow": sum(plan.flow.diff(dim=axis).square().mean() for axis in (2, 3)),
        }

    def _unpaired(
        self, portraits: Tensor, photos: Tensor, turn: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """The summed identity loss of views that have no frontal photo, and the portraits' maps.

        The recogniser would pull a portrait back towards its photo's pose. So it sees every second
        one mirrored, and of a profile's, the near half beside its mirror image. The target loses
        what all side views have in common.
        """
        faces, turn = face_of(portraits), turn[:, None]
        side = faces.shape[3]
        left = torch.sigmoid((side - 1) / 2 - torch.arange(side, device=faces.device))
        odd = torch.arange(len(faces), device=faces.device)[:, None] % 2
        own = torch.where(turn < _PROFILE[0], odd.float(), left)[:, None, None]
        maps, (drawn, seen) = read_both(
            self.likeness.recogniser, torch.lerp(faces.flip(3), faces, own), from_bytes(photos)
        )
        wanted = seen - (turn / _PROFILE[1]).clamp(max=1) ** 2 * self.usual_side
        return (1 - F.cosine_similarity(drawn, wanted)).sum(), [x for x, _ in maps[INNER]]

    def _triplet(self, drawn: Tensor, true: Tensor) -> Tensor:
        """Against the nearest of some other people, which keeps portraits from looking alike."""
        nearest = (drawn @ self.others.T).masked_fill(true @ self.others.T > _SAME, -1).amax(1)
        return (nearest - (drawn * true).sum(1) + 0.5).relu().mean()

    @torch.no_grad()
    def _embedded(self, faces: Tensor) -> Tensor:
        return torch.cat([self.likeness.recogniser.read(x)[1] for x in faces.split(16)])

    def pictures(self, net: PortraitNet, batch: Batch) -> list[Tensor]:
        view = batch["view"][..., :3]
        portrait, *_ = net(view, view, batch["cues"])
        return [from_bytes(x[..., :3]) for x in (batch["view"], portrait, batch["target"])]


def _head(image: Tensor) -> Tensor:
    return image[..., 8:152, 24:136]
