"""Losses for the portrait network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.data.portrait_samples import PortraitSamples
from enface.faces.align import TIGHT
from enface.nets.discriminator import PatchDiscriminator
from enface.nets.layers import from_bytes
from enface.nets.portrait import PortraitNet, crisp, on_backdrop, prior, render
from enface.training.losses import Likeness, adversarial, detail, face_of, read_both, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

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
        self.samples = PortraitSamples(data)
        self.critic = PatchDiscriminator()
        self.likeness = Likeness(data.recogniser, TIGHT)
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

        # The recogniser costs as much as all the rest, so it sees half of each batch's pairs.
        half = batch["paired"].argsort(descending=True, stable=True)[: max(1, len(view) * 5 // 12)]
        real = on_backdrop(truth, matte)
        fake = torch.lerp(real, on_backdrop(figure, cut_out), paired * known * sampled)
        embeddings, features = self.likeness(face_of(fake)[half], face_of(real)[half])
        # With no truth to hold it, the recogniser would paint colours, and marks on the forehead.
        free = F.pad(sampled[..., _EYES - 4 :, :], (0, 0, _EYES - 4, 0))
        grey = figure.mean(1, keepdim=True)
        shaded = on_backdrop(figure.detach() + free * (grey - grey.detach()), cut_out)
        return {
            "unpaired": 10 * self._unpaired(shaded, batch["photo"], batch["paired"] == 0),
            "leak": 6 * weighted(leaked, cut_out * cues[:, 2:3]),
            "pixel": 3 * pixel,
            "tone": 3 * tone,
            "drift": 1.5 * drift,
            "forehead": 1.5 * forehead,
            "texture": 10 * texture,
            "matte": 2 * weighted(outline, paired * known),
            "fill": weighted((plan.fill - truth).abs(), own * (0.2 + seen)),
            "identity": 3 * (1 - F.cosine_similarity(*embeddings)).mean(),
            "triplet": 2 * self._triplet(*embeddings),
            "features": 2.5 * features.mean(),
            "adversarial": 0.45 * fooled,
            "critic": critic,
            "hidden": 0.5 * weighted(plan.direct, (cues[:, 1:2] > 0.4) * cues[:, 2:3].flip(3)),
            "flow": 400 * sum(plan.flow.diff(dim=axis).square().mean() for axis in (2, 3)),
        }

    def _unpaired(self, portraits: Tensor, photos: Tensor, lone: Tensor) -> Tensor:
        """The identity loss of side views that have no frontal photo, against the view itself.

        The recogniser would pull the portrait back towards a profile. So it sees the near half
        beside its mirror image, and the target loses what all side views have in common.
        """
        if not lone.any():
            return portraits.new_zeros(())
        near = face_of(portraits[lone])
        side = near.shape[3]
        left = torch.sigmoid((side - 1) / 2 - torch.arange(side, device=near.device))
        _, (drawn, seen) = read_both(
            self.likeness.recogniser, torch.lerp(near.flip(3), near, left), from_bytes(photos[lone])
        )
        return (1 - F.cosine_similarity(drawn, seen - self.usual_side)).sum() / len(lone)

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
