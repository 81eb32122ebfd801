"""The named trainings: a network, its task, and its settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from enface.errors import DataError
from enface.faces.recogniser_records import choose
from enface.nets.base import Net
from enface.nets.detector import DetectorNet
from enface.nets.frozen import Frozen
from enface.nets.geometry import GeometryNet
from enface.nets.pft_gan import PftGan
from enface.nets.recogniser import RecogniserNet
from enface.nets.set_unet import SetUNet
from enface.nets.vgg import SimplexVgg
from enface.recipes.eyes.net import EyeNet
from enface.recipes.eyes.task import EyeTask
from enface.recipes.fusion.net import FusionNet
from enface.recipes.fusion.task import FusionTask
from enface.recipes.matte.net import MatteNet
from enface.recipes.matte.task import MatteTask
from enface.recipes.outline.net import OutlineNet
from enface.recipes.outline.task import OutlineTask
from enface.recipes.portrait.net import PortraitNet
from enface.recipes.portrait.task import PortraitTask
from enface.training.detector_task import DetectorTask
from enface.training.geometry_task import GeometryTask
from enface.training.paper_tasks import PftTask, SetTask, SimplexTask
from enface.training.recogniser_task import RecogniserTask
from enface.training.settings import PftSettings, SetSettings, Settings, SimplexSettings
from enface.training.task import Task


@dataclass(frozen=True)
class Preset:
    net: Callable[[Any], Net]
    """From the settings."""
    task: Callable[[Any, Any, Any], Task]
    """From the network, the data and the settings."""
    settings: Settings
    on_people: dict[str, Any] | None = field(default_factory=dict)
    """Other defaults on a user's own people. None if it needs the teachers' labels."""


def _pft_gan(settings: PftSettings) -> PftGan:
    encoders = [Frozen(choose(spec)) for spec in settings.encoder]
    return PftGan(encoders, settings.width, settings.fat, settings.seed_size)


def _set_unet(settings: SetSettings) -> SetUNet:
    uses_features = settings.feature_matching or settings.triplet
    lineages = [choose(settings.loss_network).lineage] if uses_features else []
    return SetUNet(settings.width, settings.attention, settings.views, lineages)


_FINE_TUNING = {"init": "shipped", "steps": 1000, "rate": 0.0003}
_ADAM: dict[str, Any] = {"optimiser": "adam", "rate": 1e-4, "momentum": 0.5}
PRESETS = {
    "pft-gan": Preset(_pft_gan, PftTask, PftSettings(steps=200_000, batch_size=8, **_ADAM)),
    "set-unet": Preset(_set_unet, SetTask, SetSettings(steps=200_000, batch_size=8, **_ADAM)),
    "vgg-simplex": Preset(
        lambda settings: SimplexVgg(settings.width, settings.features),
        SimplexTask,
        SimplexSettings(steps=50_000, batch_size=64, rate=0.002),
    ),
    "detector": Preset(
        lambda _: DetectorNet(), DetectorTask, Settings(steps=5000, batch_size=32, rate=0.004), None
    ),
    "geometry": Preset(
        lambda _: GeometryNet(), GeometryTask, Settings(steps=3500, batch_size=32, rate=0.003), None
    ),
    "matte": Preset(
        lambda _: MatteNet(), MatteTask, Settings(steps=17_000, batch_size=16, rate=0.004), None
    ),
    "eyes": Preset(
        lambda _: EyeNet(), EyeTask, Settings(steps=3000, batch_size=64, rate=0.004), None
    ),
    "portrait": Preset(
        lambda _: PortraitNet(),
        PortraitTask,
        Settings(steps=15_000, batch_size=12, rate=0.002, momentum=0.85),
        _FINE_TUNING,
    ),
    "outline": Preset(
        lambda _: OutlineNet(), OutlineTask, Settings(steps=12_000, batch_size=16, rate=0.003), None
    ),
    "fusion": Preset(
        lambda _: FusionNet(),
        FusionTask,
        Settings(steps=1200, batch_size=8, rate=0.004, momentum=0.85),
        _FINE_TUNING,
    ),
    "recogniser": Preset(
        lambda _: RecogniserNet(),
        RecogniserTask,
        Settings(steps=7000, batch_size=48, rate=0.004),
        None,
    ),
}


def preset_of(name: str) -> Preset:
    if name not in PRESETS:
        raise DataError(f"{name!r} is not one of {', '.join(PRESETS)}")
    return PRESETS[name]
