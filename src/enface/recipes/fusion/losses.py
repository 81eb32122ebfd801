"""Losses for the fusion network, which learns on the shipped portrait network's outputs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.faces.align import TIGHT
from enface.nets.layers import from_bytes, warp
from enface.portrait.regions import FACE, MID_FACE
from enface.recipes.fusion import net as fusion
from enface.recipes.fusion.samples import FusionSamples
from enface.recipes.portrait.net import PortraitNet, crisp, on_backdrop
from enface.training.export import load_weights
from enface.training.losses import Likeness, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task
from enface.zoo.models import SHIPPED


class FusionTask(Task):
    """Blend several views' portraits into the person's frontal photo."""

    net: fusion.FusionNet

    def __init__(self, net: fusion.FusionNet, data: Faces, settings: Settings) -> None:
        super().__init__()
        self.net = net
        self.samples = FusionSamples(data, settings.shares)
        self.likeness = Likeness(data.recogniser, TIGHT)
        self.portrait = PortraitNet().requires_grad_(False).eval()
        load_weights(self.portrait, SHIPPED / "portrait.onnx")

    def _fuse(self, net: fusion.FusionNet, batch: Batch) -> tuple[Tensor, Tensor, fusion.Recipe]:
        present, cues = batch["present"], batch["cues"].flatten(0, 1)
        shown = present.flatten() > 0
        with torch.no_grad():
            views = batch["views"].flatten(0, 1)[shown]
            portraits, mattes, _ = self.portrait(views, views, cues[shown])
            own = from_bytes(torch.cat([portraits, mattes[..., None]], 3))[shown.cumsum(0) - 1]
            mirrored = batch["mirrored"].reshape(-1, 1, 1, 1) > 0
            own, cues = (
                torch.where(mirrored, x.flip(3), x).contiguous()
                for x in (own, cues.permute(0, 3, 1, 2))
            )
        figures = fusion.figures(warp(own, batch["bends"].flatten(0, 1).permute(0, 3, 1, 2)))
        recipe = net.plan(figures, cues, present)
        return own, fusion.render(figures, recipe), recipe

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        _, figure, recipe = self._fuse(self.net, batch)
        target = from_bytes(batch["target"]).contiguous()
        matte, known = ((target[:, 3:] + 1) / 2).split(1, 1)
        # The views do not tell the true light, so the truth takes the portrait's.
        tones = [x[MID_FACE.at()].mean((2, 3), True) + 1.06 for x in (figure, target)]
        truth = (target[:, :3] + 1) * (tones[0].detach() / tones[1][:, :3]) - 1
        cut_out = crisp(recipe.matte_logit).detach()
        shown = known * matte * cut_out
        real = on_backdrop(truth, matte)
        fake = torch.lerp(real, on_backdrop(figure, cut_out), known)
        embeddings, features = self.likeness(fake[FACE.at()], real[FACE.at()])
        outline = F.binary_cross_entropy_with_logits(recipe.matte_logit, matte, reduction="none")
        return {
            "pixel": weighted((figure - truth).abs(), shown),
            "tone": recipe.paint[MID_FACE.at()].mean((2, 3)).abs().mean(),
            "matte": weighted(outline, known),
            "identity": (1 - F.cosine_similarity(*embeddings)).mean(),
            "features": features.mean(),
        }

    def pictures(self, net: fusion.FusionNet, batch: Batch) -> list[Tensor]:
        own, figure, recipe = self._fuse(net, batch)
        views = own[:, :3].unflatten(0, batch["present"].shape).unbind(1)
        fused = on_backdrop(figure, crisp(recipe.matte_logit))
        return [*views, fused, from_bytes(batch["target"][..., :3])]
