"""Losses for the detector."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.export import Dim

from enface.data.detector_samples import SIZE, DetectorSamples
from enface.data.prepared import Prepared
from enface.nets.detector import DetectorNet
from enface.training.task import Batch, Task


class DetectorTask(Task):
    name = "detector"
    outputs = ("score", "placement")
    net: DetectorNet

    def __init__(self, data: Prepared) -> None:
        super().__init__()
        self.net = DetectorNet()
        self.samples = DetectorSamples(data)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, placements = self.net.read(batch["image"])
        heat = batch["heat"]
        entropy = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal = entropy * (logits.sigmoid() - heat) ** 2
        near = heat * (heat > 0.3)
        miss = ((placements - batch["target"]).abs() * near[..., None]).sum((0, 1, 2)) / (
            near.sum() + 1
        )
        return {
            "score": 8 * focal.sum() / (heat.sum() + 1),
            "centre": miss[:2].sum(),
            "scale": 2 * miss[2],
            "roll": miss[3:].sum(),
        }

    def example(self) -> dict[str, tuple[Tensor, dict[int, Dim]]]:
        axes = {1: 16 * Dim("rows"), 2: 16 * Dim("columns")}
        return {"image": (torch.zeros(1, SIZE, SIZE + 32, 3, dtype=torch.uint8), axes)}
