"""The named trainings: a network, its task, and its settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from enface.errors import DataError
from enface.faces.recogniser_records import choose
from enface.nets.base import Net
from enface.nets.frozen import Frozen
from enface.recipes.detector import settings as detector
from enface.recipes.detector.losses import DetectorTask
from enface.recipes.detector.net import DetectorNet
from enface.recipes.eyes import settings as eyes
from enface.recipes.eyes.losses import EyeTask
from enface.recipes.eyes.net import EyeNet
from enface.recipes.fusion import settings as fusion
from enface.recipes.fusion.losses import FusionTask
from enface.recipes.fusion.net import FusionNet
from enface.recipes.geometry import settings as geometry
from enface.recipes.geometry.losses import GeometryTask
from enface.recipes.geometry.net import GeometryNet
from enface.recipes.iris import settings as iris
from enface.recipes.iris.losses import IrisTask
from enface.recipes.iris.net import IrisNet
from enface.recipes.light import settings as light
from enface.recipes.light.losses import LightTask
from enface.recipes.light.net import LightNet
from enface.recipes.likeness import settings as likeness
from enface.recipes.likeness.losses import LikenessTask
from enface.recipes.likeness.net import LikenessNet
from enface.recipes.matte import settings as matte
from enface.recipes.matte.losses import MatteTask
from enface.recipes.matte.net import MatteNet
from enface.recipes.outline import settings as outline
from enface.recipes.outline.losses import OutlineTask
from enface.recipes.outline.net import OutlineNet
from enface.recipes.pft_gan import settings as pft_gan
from enface.recipes.pft_gan.losses import PftTask
from enface.recipes.pft_gan.net import PftGan
from enface.recipes.portrait import settings as portrait
from enface.recipes.portrait.losses import PortraitTask
from enface.recipes.portrait.net import PortraitNet
from enface.recipes.recogniser import settings as recogniser
from enface.recipes.recogniser.losses import RecogniserTask
from enface.recipes.recogniser.net import RecogniserNet
from enface.recipes.retouch import settings as retouch
from enface.recipes.retouch.losses import RetouchTask
from enface.recipes.retouch.net import RetouchNet
from enface.recipes.set_unet import settings as set_unet
from enface.recipes.set_unet.losses import SetTask
from enface.recipes.set_unet.net import SetUNet
from enface.recipes.vgg_simplex import settings as vgg_simplex
from enface.recipes.vgg_simplex.losses import SimplexTask
from enface.recipes.vgg_simplex.net import SimplexVgg
from enface.training.settings import Settings
from enface.training.task import Task


@dataclass(frozen=True)
class Preset:
    """What `enface train NAME` trains."""

    net: Callable[[Any], Net]
    """From the settings."""
    task: Callable[[Any, Any, Any], Task]
    """From the network, the data and the settings."""
    settings: Settings
    on_people: dict[str, Any] | None = field(default_factory=dict)
    """Other defaults on a user's own people. None if it needs the teachers' labels."""


def _pft_gan(settings: pft_gan.PftSettings) -> PftGan:
    encoders = [Frozen(choose(spec)) for spec in settings.encoder]
    lineages = [choose(settings.loss_network).lineage] if settings.loss_network else []
    return PftGan(encoders, settings.width, settings.fat, settings.seed_size, lineages)


def _set_unet(settings: set_unet.SetSettings) -> SetUNet:
    uses_features = settings.feature_matching or settings.triplet
    lineages = [choose(settings.loss_network).lineage] if uses_features else []
    return SetUNet(settings.width, settings.attention, settings.views, settings.cut_out, lineages)


_FINE_TUNING = {"init": "shipped", "steps": 1000, "rate": 0.0003}
PRESETS = {
    "pft-gan": Preset(_pft_gan, PftTask, pft_gan.SETTINGS),
    "set-unet": Preset(_set_unet, SetTask, set_unet.SETTINGS),
    "vgg-simplex": Preset(
        lambda x: SimplexVgg(x.width, x.features), SimplexTask, vgg_simplex.SETTINGS
    ),
    "detector": Preset(lambda _: DetectorNet(), DetectorTask, detector.SETTINGS, None),
    "geometry": Preset(lambda _: GeometryNet(), GeometryTask, geometry.SETTINGS, None),
    "matte": Preset(lambda _: MatteNet(), MatteTask, matte.SETTINGS, None),
    "light": Preset(lambda _: LightNet(), LightTask, light.SETTINGS, None),
    "eyes": Preset(lambda _: EyeNet(), EyeTask, eyes.SETTINGS, None),
    "iris": Preset(lambda _: IrisNet(), IrisTask, iris.SETTINGS, None),
    "portrait": Preset(lambda _: PortraitNet(), PortraitTask, portrait.SETTINGS, _FINE_TUNING),
    "outline": Preset(lambda _: OutlineNet(), OutlineTask, outline.SETTINGS, None),
    "retouch": Preset(lambda _: RetouchNet(), RetouchTask, retouch.SETTINGS, None),
    "fusion": Preset(lambda _: FusionNet(), FusionTask, fusion.SETTINGS, _FINE_TUNING),
    "likeness": Preset(lambda _: LikenessNet(), LikenessTask, likeness.SETTINGS, None),
    "recogniser": Preset(lambda _: RecogniserNet(), RecogniserTask, recogniser.SETTINGS, None),
}


def preset_of(name: str) -> Preset:
    if name not in PRESETS:
        raise DataError(f"{name!r} is not one of {', '.join(PRESETS)}")
    return PRESETS[name]
