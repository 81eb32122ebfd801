"""The fusion network: the set paper's attention, at each place of the frontal frame."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.export import Dim

from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, from_bytes, head, resize, stage, to_bytes
from enface.portrait.bend import BEND
from enface.portrait.projection import CUES, WORK
from enface.portrait.regions import MID_FACE
from enface.recipes.portrait.net import BACKDROP, crisp, on_backdrop


class Recipe(NamedTuple):
    """How to make one portrait from a set's, at any size. The first two are for each view."""

    gain: Tensor
    weights: Tensor
    """Sets x views x 1 x H x W, for the detail."""
    paint: Tensor
    """Brings the light to that of a smoother mix of the views, and repairs."""
    matte_logit: Tensor


class PlaceAttention(nn.Module):
    """Eq. 2 to 6 of the set paper, with a softmax over the views at every place."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.significance_head = head(width, 1)
        self.query, self.key, self.value = (nn.Conv2d(width, width, 1) for _ in range(3))

    def forward(self, x: Tensor, prior: Tensor) -> Tensor:
        """Each view's map plus its set's. `prior` is logits, sets x views x 1 x H x W."""
        sets, prior = prior.shape[0], _by_set(resize(prior.flatten(0, 1), x), prior.shape[0])
        maps = _by_set(x, sets)
        prototype = _mixed(prior + _by_set(self.significance_head(x), sets), maps)
        agreement = (_by_set(self.key(x), sets) * self.query(prototype)[:, None]).sum(2, True)
        shared = prototype + self.value(_mixed(prior + agreement / x.shape[1] ** 0.5, maps))
        return (maps + shared[:, None]).flatten(0, 1).contiguous(memory_format=torch.channels_last)


class FusionNet(Net):
    """Weighs the views' own portraits, once they are lined up, and evens out their light."""

    kind = "fusion"
    outputs = ("portrait", "matte", "weights")

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(8, 16, 2, 2)
        self.stages = nn.ModuleList([conv(16, 32, 3, 2), stage(32, 48, 0, 3), stage(48, 64, 1, 3)])
        self.cue_stem = nn.Conv2d(6, 32, 1)
        self.place = nn.Parameter(torch.zeros(1, 32, BEND, BEND))
        self.attentions = nn.ModuleList(PlaceAttention(width) for width in (32, 48, 64))
        self.rises = nn.ModuleList([Rise(64, 48), Rise(48, 32)])
        self.view_head = head(32, 2, 3)
        self.look = conv(4, 32, 4, 4)
        self.finish = nn.Sequential(conv(32, 48), conv(48, 48))
        self.finish_head = head(48, 4 * 4, 3)

    def plan(self, small: Tensor, cues: Tensor, present: Tensor) -> Recipe:
        """For all the sets' views in one batch, channels first; `present` is sets x views.

        `small` is `figures` at 160 px. A set's first view leads: its expression is kept.
        """
        sets = present.shape[0]
        prior, known = _prior(F.avg_pool2d(cues, WORK // BEND), present)
        gain = _gain(small, prior)
        even = small * gain
        apart = (_by_set(even, sets) - _blend(prior.softmax(1), even)[:, None]).flatten(0, 1)
        x = torch.cat([2 * even - 1, 4 * apart], 1).contiguous(memory_format=torch.channels_last)
        x = self.stem(x)
        maps: list[Tensor] = []
        for down, attend in zip(self.stages, self.attentions, strict=True):
            x = down(x)
            if not maps:
                x = x + self.cue_stem(known) + self.place.to(x.dtype)
            maps.append(x := attend(x, prior))
        x = maps.pop()
        for rise in self.rises:
            x = rise(x, maps.pop())
        own = self.view_head(x).float().contiguous()
        weights = (prior + _by_set(own[:, :1], sets)).softmax(1)
        smooth = (0.6 * prior + _by_set(_blur(own[:, 1:], 5), sets)).softmax(1)

        mix = _blend(weights, even)
        light = _blur(F.avg_pool2d(even, WORK // BEND), 5)
        tones = resize(light[:, :3] / (light[:, 3:] + 0.02), even) * even[:, 3:]
        tones = torch.cat([tones, even[:, 3:]], 1)
        relight = _colour(_blend(smooth, tones)) - _colour(_blend(weights, tones))
        shared = (weights.to(x.dtype) * _by_set(x, sets)).sum(1) + self.look(2 * mix - 1)
        finish = F.pixel_shuffle(self.finish_head(self.finish(shared)).float().contiguous(), 2)
        finish = resize(finish, mix)
        matte_logit = 12 * (mix[:, 3:] - 0.5) + finish[:, 3:]
        return Recipe(gain, weights, relight + 0.08 * finish[:, :3], matte_logit)

    def forward(self, views: Tensor, small: Tensor, cues: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One set, channels-last: RGBA portraits at any size and at 160 px, and cues.

        Returns the portrait on its backdrop, its matte, and each view's weights at 40 px.
        """
        cues = cues.permute(0, 3, 1, 2)
        present = torch.ones_like(cues[None, :, 0, 0, 0])
        recipe = self.plan(figures(from_bytes(small)), cues, present)
        figure = render(figures(from_bytes(views)), recipe)
        matte = crisp(resize(_blur(recipe.matte_logit, 7), figure))
        return (
            to_bytes(on_backdrop(figure, matte))[0],
            (matte[0, 0] * 255 + 0.5).byte(),
            recipe.weights[0, :, 0],
        )

    def example(self) -> Inputs:
        count, size = {0: Dim("count", min=2)}, Dim("size")
        return {
            "views": (torch.zeros(3, 256, 256, 4, dtype=torch.uint8), count | {1: size, 2: size}),
            "small": (torch.zeros(3, WORK, WORK, 4, dtype=torch.uint8), count),
            "cues": (torch.zeros(3, WORK, WORK, CUES), count),
        }


def figures(portraits: Tensor) -> Tensor:
    """RGBA portraits in -1..1, off their backdrop: colour in 0..1 times matte, and the matte."""
    matte = portraits[:, 3:] / 2 + 0.5
    return torch.cat([(portraits[:, :3] - BACKDROP + matte * (1 + BACKDROP)) / 2, matte], 1)


def render(views: Tensor, recipe: Recipe) -> Tensor:
    """Each set's figure in -1..1, from `figures` of any size."""
    mix = _colour(_blend(recipe.weights, views * recipe.gain))
    return 2 * (mix + resize(recipe.paint, mix)) - 1


def _prior(cues: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """From geometry alone: the views' logits by set, and what they rest on, for the network."""
    sets, count = present.shape
    inside, turn = cues[:, 2:3], cues[:, 5:]
    direct = (cues[:, :1] / 0.8).clamp(0, 1) * (1 - 4 * cues[:, 1:2]).clamp(0, 1)
    direct = direct * (0.05 + 0.95 * inside)
    quality = _blur(torch.maximum(direct, 0.6 * direct.flip(3)), 3) + 0.05
    first = torch.ones_like(_by_set(turn, sets)[:, :1])
    leads = F.pad(first, (0, 0, 0, 0, 0, 0, 0, count - 1)).flatten(0, 1)
    # A frontal first view is sharper, and more like the person, than any mix of it with others.
    logits = 3 * quality.log() - 3 * turn + 3 * leads * ((0.6 - turn) / 0.3).clamp(0, 1)
    logits = _by_set(logits, sets) + 30 * (present[..., None, None, None] - 1)
    shares = logits.softmax(1).flatten(0, 1)
    return logits, torch.cat([direct, quality, inside, turn, leads, shares], 1)


def _gain(small: Tensor, prior: Tensor) -> Tensor:
    """What gives each view's face the set's mean colour, and leaves its matte as it is."""
    colours = _by_set(small[MID_FACE.at()][:, :3].mean((2, 3), keepdim=True) + 0.03, prior.shape[0])
    mean = _mixed(prior[MID_FACE.at(BEND)].mean((3, 4), keepdim=True) / 2, colours)
    gain = (mean[:, None] / colours).flatten(0, 1).clamp(0.4, 2.5)
    return F.pad(gain, (0, 0, 0, 0, 0, 1), value=1.0)


def _by_set(x: Tensor, sets: int) -> Tensor:
    return x.unflatten(0, (sets, -1))


def _mixed(logits: Tensor, maps: Tensor) -> Tensor:
    return (logits.float().softmax(1).to(maps.dtype) * maps).sum(1)


def _blend(weights: Tensor, views: Tensor) -> Tensor:
    return _by_set(resize(weights.flatten(0, 1), views) * views, weights.shape[0]).sum(1)


def _colour(figure: Tensor) -> Tensor:
    return (figure[:, :3] + 0.005) / (figure[:, 3:] + 0.01)


def _blur(x: Tensor, width: int) -> Tensor:
    return F.avg_pool2d(x, width, 1, width // 2, count_include_pad=False)
