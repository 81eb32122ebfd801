"""Losses for the retouch network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.faces.align import TIGHT
from enface.nets.discriminator import ProjectedDiscriminator
from enface.nets.layers import resize
from enface.nets.makers.vit import vit_maps
from enface.portrait.regions import FACE, FOREHEAD, Region
from enface.portrait.retouch import CANVAS, CUT, SIDE
from enface.recipes.retouch.net import Plan, RetouchNet
from enface.recipes.retouch.samples import RetouchSamples
from enface.training import lone_views
from enface.training.losses import Likeness, adversarial, nudged, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_TWINS = slice(None, None, 4)
"""The samples of a batch that the network sees twice."""
_INEXACT = 0.3
"""The weight of the pixels of a second photo, which never lines up with the first."""


class RetouchTask(Task):
    """Make a rough portrait a photograph: its own frontal one, if there is one."""

    net: RetouchNet
    usual_side: Tensor

    def __init__(self, net: RetouchNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, (samples := RetouchSamples(data, settings.shares))
        self.likeness = Likeness(data.recogniser, TIGHT)
        self.discriminator = ProjectedDiscriminator(data.resnet(), 96)
        has_second = settings.loss_weights["vit_adversarial"]
        self.second = ProjectedDiscriminator(data.vit(), 96, vit_maps) if has_second else None
        table = samples.roughs.table
        sides = torch.tensor(table.embedding[(table.front < 0) & (table.turn > 45)]).float()
        self.register_buffer("usual_side", lone_views.usual_side(sides), persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        plan, unsteady = self._plans(batch)
        truth, known, cues = (_planes(batch[name]) for name in ("truth", "known", "cues"))
        seen, mirrored, shown, beyond_face = resize(cues, truth).split(1, 1)
        colours, known = plan.colours, shown * resize(known, truth)
        alpha = _trimmed(plan)
        paired, ground = batch["paired"][:, None, None, None], batch["ground"]
        fake = ground + known * alpha * (colours - ground)
        real = ground + known * truth[:, 3:] * (truth[:, :3] - ground)

        solid = shown * alpha.detach()
        exact = paired * (_INEXACT + (1 - _INEXACT) * batch["exact"][:, None, None, None])
        # What a lone view shows of the face must stay. Elsewhere, its colours must.
        face = (9 * (0.45 - beyond_face)).clamp(0, 1)
        held = solid * (0.1 + seen * (0.3 + 0.7 * face) + 0.15 * mirrored)
        change = (1 - paired) * (colours - plan.moved[:, :3].detach())
        drift = F.smooth_l1_loss(change, torch.zeros_like(change), reduction="none", beta=0.03)
        error = F.smooth_l1_loss(colours, truth[:, :3], reduction="none", beta=0.08)
        gap = paired * known * (alpha - truth[:, 3:])
        person = F.max_pool2d((truth[:, 3:] > 0.3).float(), 5, 1, 2)
        wrong = F.binary_cross_entropy_with_logits(plan.kept, person, reduction="none")
        return {
            "steady": unsteady,
            "scraps": weighted(wrong, exact * known * (0.1 + plan.moved[:, 3:].detach())),
            "pixel": weighted(error, exact * solid * known * truth[:, 3:]),
            "matte": weighted(F.avg_pool2d(gap, 4).abs(), paired),
            "drift": weighted(drift * held, 1 - paired) / solid.mean(),
            "tone": weighted(F.avg_pool2d(change * solid, 32, 16).abs(), 1 - paired) / solid.mean(),
            "flow": _roughness(plan.flow) + 0.003 * plan.flow.square().mean(),
            **self._realism(fake, real, paired, batch["jitter"]),
            **self._identity(plan, fake, real, batch),
        }

    def _plans(self, batch: Batch) -> tuple[Plan, Tensor]:
        """The plan, and how much a third of a pixel changes it, which a video shows as flicker."""
        figure, cues, turn = batch["figure"].float(), batch["cues"], batch["turn"]
        shifted = torch.lerp(figure[_TWINS], figure[_TWINS].roll((1, 1), (1, 2)), 0.3)
        inputs = (figure, shifted), (cues, cues[_TWINS]), (turn, turn[_TWINS])
        both = self.net.plan(*map(torch.cat, inputs))
        change = F.avg_pool2d(both.moved[:, 3:] * (both.colours - both.moved[:, :3]), 4)
        count = len(figure)
        gaps = [(x[:count][_TWINS] - x[count:]).abs().mean() for x in (both.flow, 8 * change)]
        return Plan(*(x[:count] for x in both)), torch.stack(gaps).sum()

    def _realism(
        self, fake: Tensor, real: Tensor, paired: Tensor, jitter: Tensor
    ) -> dict[str, Tensor]:
        fake, real = (nudged(2 * x - 1, 2 * jitter) for x in (fake, real))
        losses = {}
        for prefix, discriminator in (("", self.discriminator), ("vit_", self.second)):
            if discriminator is not None:
                made, true = (discriminator.maps(x) for x in (fake, real))
                pairs = zip(made, true, strict=True)
                gaps = [weighted((a - b).square().float(), paired) for a, b in pairs]
                both = adversarial(discriminator, made, true)
                losses[f"{prefix}perceptual"] = torch.stack(gaps).mean()
                losses[f"{prefix}adversarial"], losses[f"{prefix}discriminator"] = both
        return losses

    def _identity(self, plan: Plan, fake: Tensor, real: Tensor, batch: Batch) -> dict[str, Tensor]:
        """A pair's portrait is held to its frontal photo, and a lone view's to that view."""
        paired, turn, ground = batch["paired"], batch["turn"], batch["ground"]
        alone = lone_views.in_grey(plan.colours, _on_canvas(FOREHEAD).bottom - 5)
        alone = ground + _trimmed(plan).detach() * (alone - ground)
        fake = torch.lerp(lone_views.without_pose(alone, turn), fake, paired[:, None, None, None])
        face = _on_canvas(FACE).at()
        faces = (nudged(2 * x[face] - 1, batch["jitter"]) for x in (fake, real))
        (drawn, true), features = self.likeness(*faces)
        photo = lone_views.less_usual(batch["embedding"], turn, self.usual_side)
        return {
            "identity": weighted(1 - F.cosine_similarity(drawn, true), paired),
            "features": weighted(features, paired),
            "unpaired": weighted(1 - F.cosine_similarity(drawn, photo), 1 - paired),
        }

    def pictures(self, net: RetouchNet, batch: Batch) -> list[Tensor]:
        plan = net.plan(batch["figure"], batch["cues"], batch["turn"])
        finished = torch.cat([plan.colours, _trimmed(plan)], 1)
        rows = _planes(batch["figure"]), finished, _planes(batch["truth"])
        return [1 + row[:, 3:] * (2 * row[:, :3] - 2) for row in rows]


def _trimmed(plan: Plan) -> Tensor:
    """The matte. A discriminator would teach jagged cuts, so those learn only from the truth."""
    return plan.moved[:, 3:] * torch.sigmoid(6 * (plan.kept.detach() - CUT))


def _planes(image: Tensor) -> Tensor:
    return image.permute(0, 3, 1, 2).float().contiguous() / 255


def _on_canvas(region: Region) -> Region:
    return region.moved(CANVAS, SIDE)


def _roughness(flow: Tensor) -> Tensor:
    return flow.diff(dim=2).square().mean() + flow.diff(dim=3).square().mean()
