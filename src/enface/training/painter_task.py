"""What the tasks of both papers share."""

from torch import Tensor

from enface.nets.layers import from_bytes
from enface.nets.painter import PainterNet
from enface.training.task import Batch, Task


def unpack(batch: Batch) -> tuple[Tensor, Tensor]:
    """The views and the targets."""
    views = batch["views"]
    faces = from_bytes(views.flatten(0, 1)).unflatten(0, views.shape[:2])
    return faces, from_bytes(batch["target"])


class PainterTask(Task):
    """Its pictures are up to four views, the portrait and the target."""

    def pictures(self, net: PainterNet, batch: Batch) -> list[Tensor]:
        views, target = unpack(batch)
        return [*views.unbind(1)[:4], net.paint(views)[0], target]
