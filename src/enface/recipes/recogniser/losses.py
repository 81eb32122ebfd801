"""Distil the built-in recogniser from Intel's face-reidentification-retail-0095."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.data.teacher_labels.prepared import Prepared
from enface.faces.align import TIGHT
from enface.faces.recogniser_records import choose
from enface.nets.frozen import Frozen
from enface.nets.layers import from_bytes
from enface.recipes.recogniser.net import WIDTHS, RecogniserNet
from enface.recipes.recogniser.samples import RecogniserSamples
from enface.training.losses import weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class RecogniserTask(Task):
    """A turned face must give the teacher's embedding of the frontal one."""

    net: RecogniserNet

    def __init__(self, net: RecogniserNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net = net
        self.samples = RecogniserSamples(data, settings.shares)
        self.teacher = Frozen(choose(data.recogniser), TIGHT)
        self.hint_heads = nn.ModuleList(
            nn.Conv2d(*pair, 1) for pair in zip(WIDTHS[1:], self.teacher.widths[1:4], strict=True)
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            # A few at a time stay in the processor's cache.
            parts = [self.teacher.read(x) for x in from_bytes(batch["shown"]).split(12)]
            hints = [torch.cat([maps[level] for maps, _ in parts]) for level in (1, 2, 3)]
            wanted = torch.cat([embedding for _, embedding in parts])
        maps, embedding = self.net.read(from_bytes(batch["image"]))
        misses = [
            (head(own) - F.batch_norm(hint, None, None, training=True))
            .square()
            .mean((1, 2, 3))
            .float()
            for head, own, hint in zip(self.hint_heads, maps[1:], hints, strict=True)
        ]
        made = F.normalize(embedding.float())
        distance = 1 - (made * wanted).sum(1)
        # Without this, faces that are hard to read all get the same cautious embedding.
        relations = (made[:, None] * made).sum(2) - (wanted[:, None] * wanted).sum(2)
        return {
            "same": weighted(distance, batch["same"]),
            "relations": relations.square().mean(),
            "turned": weighted(distance, 1 - batch["same"]),
            "hints": weighted(0.1 * misses[0] + 0.3 * misses[1] + 0.4 * misses[2], batch["same"]),
        }
