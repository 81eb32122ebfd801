"""Losses for the portrait network."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.faces.align import TIGHT
from enface.nets.layers import from_bytes
from enface.portrait.regions import FACE, FOREHEAD, WHOLE_FACE
from enface.recipes.portrait.net import Plan, PortraitNet, crisp, on_backdrop, prior, render
from enface.recipes.portrait.samples import PortraitSamples
from enface.training import lone_views
from enface.training.losses import Likeness, Realism, detail, nudged, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_KNOWN = 192
"""How many faces give the usual side view, and how many stand for other people."""
_SAME, _MARGIN = 0.55, 0.5
"""Cosines: above which two faces are one person's, and by which other people must lie further."""
_TWIN = 0.5
"""The weight of the mirrored truth, where the photo hides the real one."""


class Maps(NamedTuple):
    """One batch, as N x C x 160 x 160. Colours are in -1..1, and the rest in 0..1."""

    view: Tensor
    """Without the faults that the network is shown."""
    ground: Tensor
    """Where the view shows background."""
    cues: Tensor
    truth: Tensor
    """The person's frontal photo, or for a lone view a stranger's."""
    matte: Tensor
    known: Tensor
    """Where the frontal photo shows its colours and matte."""
    paired: Tensor
    """N x 1 x 1 x 1: 0 for a lone view."""
    seen: Tensor
    """Where geometry prefers the view to its mirror image."""
    sampled: Tensor
    """Where that choice lies inside the photo."""

    @classmethod
    def of(cls, batch: Batch) -> "Maps":
        view, target = (from_bytes(batch[name]).contiguous() for name in ("view", "target"))
        cues = batch["cues"].permute(0, 3, 1, 2).contiguous()
        matte, known = ((target[:, 3:] + 1) / 2).split(1, 1)
        seen = torch.sigmoid(prior(cues))
        sampled = torch.lerp(cues[:, 2:3].flip(3), cues[:, 2:3], seen)
        ground, paired = (-view[:, 3:]).clamp(0, 1), batch["paired"][:, None, None, None]
        return cls(view[:, :3], ground, cues, target[:, :3], matte, known, paired, seen, sampled)


class PortraitTask(Task):
    """Turn a view into its frontal photo, or where there is none, keep its identity."""

    net: PortraitNet
    samples: PortraitSamples
    usual_side: Tensor
    others: Tensor

    def __init__(self, net: PortraitNet, data: Faces, settings: Settings) -> None:
        super().__init__()
        self.net = net
        self.samples = PortraitSamples(data, settings.shares)
        self.likeness = Likeness(data.recogniser, TIGHT)
        self.realism = Realism(data.resnet() if settings.loss_weights["adversarial"] else None)
        sides = self._embedded(from_bytes(torch.tensor(self.samples.side_faces(_KNOWN))))
        fronts = from_bytes(torch.tensor(self.samples.some_targets(_KNOWN)))
        others = self._embedded(on_backdrop(fronts[:, :3], (fronts[:, 3:4] + 1) / 2)[FACE.at()])
        self.register_buffer("usual_side", lone_views.usual_side(sides), persistent=False)
        self.register_buffer("others", others, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        maps, shown = Maps.of(batch), from_bytes(batch["shown"]).contiguous()
        plan = self.net.plan(shown, maps.cues)
        unpainted = plan._replace(paint=F.pad(plan.paint, (0, 0, 0, 0, 0, 1)))
        figure, leaked = render(torch.cat([shown, maps.ground], 1), unpainted).split(3, 1)
        cut_out, inside = crisp(plan.matte_logit).detach(), maps.cues[:, 2:3]
        judged = maps.known * maps.sampled * maps.matte * cut_out
        faces = (
            nudged((judged * x)[WHOLE_FACE.at()], batch["jitter"]) for x in (figure, maps.truth)
        )
        return {
            **_against_the_truth(figure, plan, maps),
            **self._against_the_view(figure, maps),
            **_against_the_faults(figure, plan, maps, cut_out * batch["faults"][:, None]),
            **self._identity(figure, cut_out, maps, batch),
            **self.realism(*faces),
            "leak": weighted(leaked, cut_out * inside),
            "hidden": weighted(plan.direct, (maps.cues[:, 1:2] > 0.4) * inside.flip(3)),
            "flow": sum(plan.flow.diff(dim=axis).square().mean() for axis in (2, 3)),
        }

    def _against_the_view(self, figure: Tensor, maps: Maps) -> dict[str, Tensor]:
        """A lone view has no truth, so what it shows well must stay as it is."""
        area, inside, change = maps.cues[:, :1], maps.cues[:, 2:3], figure - maps.view
        shown = (1 - maps.paired) * (1 - maps.ground) * maps.seen * inside
        drift, anchor = (F.avg_pool2d(x[FACE.at()], 8) for x in (change, shown * area.clamp(0, 1)))
        brow = (shown * (1 - self.net.scalp))[FOREHEAD.at()]
        return {
            "drift": weighted(drift.abs(), anchor),
            "forehead": weighted(change[FOREHEAD.at()].abs(), brow),
        }

    def _identity(
        self, figure: Tensor, cut_out: Tensor, maps: Maps, batch: Batch
    ) -> dict[str, Tensor]:
        """A pair's portrait is held to its frontal photo, and a lone view's to that view.

        The recogniser sees the faces jittered, so that it cannot be fooled by fine patterns.
        """
        paired, turn = batch["paired"], maps.cues[:, 5, 0, 0]
        real = on_backdrop(maps.truth, maps.matte)
        fake = torch.lerp(real, on_backdrop(figure, cut_out), maps.known * maps.sampled)
        alone = on_backdrop(lone_views.in_grey(figure, FOREHEAD.bottom - 4), cut_out)
        fake = torch.lerp(lone_views.without_pose(alone, turn), fake, maps.paired)
        fake, real = (nudged(x[FACE.at()], batch["jitter"]) for x in (fake, real))
        photo = F.interpolate(from_bytes(batch["photo"]), real.shape[2:], mode="bilinear")
        (drawn, true), features = self.likeness(fake, torch.lerp(photo, real, maps.paired))
        wanted = lone_views.less_usual(true, (1 - paired) * turn, self.usual_side)
        distance = 1 - F.cosine_similarity(drawn, wanted)
        nearest = (drawn @ self.others.T).masked_fill(true @ self.others.T > _SAME, -1).amax(1)
        return {
            "identity": weighted(distance, paired),
            "unpaired": (distance * (1 - paired)).mean(),
            "triplet": weighted((nearest - (1 - distance) + _MARGIN).relu(), paired),
            "features": weighted(features, paired),
        }

    @torch.no_grad()
    def _embedded(self, faces: Tensor) -> Tensor:
        return torch.cat([self.likeness.recogniser.read(x)[1] for x in faces.split(16)])

    def pictures(self, net: PortraitNet, batch: Batch) -> list[Tensor]:
        view = batch["shown"]
        portrait, *_ = net(view, view, batch["cues"])
        return [from_bytes(x[..., :3]) for x in (view, portrait, batch["target"])]


def _against_the_faults(
    figure: Tensor, plan: Plan, maps: Maps, faults: Tensor
) -> dict[str, Tensor]:
    """A fault is avoided by the mirror image where that has none, and else painted over.

    What is sound has to be kept, or the network mirrors whenever in doubt, and loses likeness.
    """
    shown = (maps.cues[:, :1] > 0.3) * (maps.cues[:, 1:2] < 0.05) * maps.seen * (1 - maps.ground)
    sound = (shown * (1 - F.max_pool2d(faults, 5, 1, 2)))[FACE.at()]
    avoidable = (faults - faults.flip(3)).relu() * maps.cues[:, 2:3].flip(3)
    # The flow moves the features, so only their tone can be compared with the view's.
    change, mendable = (
        F.avg_pool2d(x, 4) for x in (figure - maps.view, (faults - avoidable) * maps.seen)
    )
    return {
        "avoided": -(avoidable * (1.001 - plan.direct).log()).mean(),
        "kept": -(sound * (plan.direct[FACE.at()] + 0.001).log()).mean(),
        "mended": (mendable * change.abs()).mean(),
    }


def _against_the_truth(figure: Tensor, plan: Plan, maps: Maps) -> dict[str, Tensor]:
    """What the photo hides cannot be known, so there the mirrored truth is as good an answer.

    Asking for the real one would teach the network to blur. Above the eyes, what lies beyond the
    photo's edge is learnt too.
    """
    truth, seen, person = maps.truth, maps.seen, maps.known * maps.matte
    reached = F.pad(maps.sampled[..., FOREHEAD.bottom :, :], (0, 0, FOREHEAD.bottom, 0), value=1)
    own, twin = (maps.paired * reached * x for x in (person, person.flip(3)))
    mirrored = weighted((figure - truth.flip(3)).abs(), twin * (1 - seen))
    texture = (detail(figure) - detail(truth)).abs()
    outline = F.binary_cross_entropy_with_logits(plan.matte_logit, maps.matte, reduction="none")
    return {
        "pixel": weighted((figure - truth).abs(), own * seen) + _TWIN * mirrored,
        "tone": weighted(F.avg_pool2d(figure - truth, 8).abs(), F.avg_pool2d(own, 8)),
        "texture": weighted(texture, F.avg_pool2d(own * maps.sampled, 8)),
        "matte": weighted(outline, maps.paired * maps.known),
        "fill": weighted((plan.fill - truth).abs(), own * (0.2 + seen)),
    }
