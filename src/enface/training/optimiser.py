"""Adam, or Muon for the hidden convolutions and Adam for the rest, behind one interface."""

from collections import defaultdict
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def _matrix(kernel: Tensor) -> Tensor:
    """A channels-last kernel as outputs x inputs, sharing its memory."""
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


class _Muon(torch.optim.Muon):
    """Torch's, but on all matrices of one shape at once, which spares a GPU most of its calls.

    Torch's also works in bfloat16 alone, which is nine times slower on a CPU without it.
    """

    dtype = torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = defaultdict(list)
        for matrix in (p for p in group["params"] if p.grad is not None):
            alike[matrix.shape].append(matrix)
        for shape, matrices in alike.items():
            updates = torch.stack([self._update(x, group["momentum"]) for x in matrices])
            steps = self._orthogonal(updates, group).float()
            for matrix, step in zip(matrices, steps, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(step, alpha=0.2 * group["lr"] * max(shape) ** 0.5)

    def _update(self, matrix: Tensor, momentum: float) -> Tensor:
        state, gradient = self.state[matrix], cast(Tensor, matrix.grad)
        if not state:
            state["momentum_buffer"] = torch.zeros_like(matrix)
        return gradient.lerp(state["momentum_buffer"].lerp_(gradient, 1 - momentum), momentum)

    def _orthogonal(self, updates: Tensor, group: dict[str, Any]) -> Tensor:
        """Newton-Schulz steps on N x rows x columns."""
        if updates.shape[1] > updates.shape[2]:
            return self._orthogonal(updates.mT, group).mT
        a, b, c = group["ns_coefficients"]
        x = F.normalize(updates, dim=(1, 2), eps=group["eps"]).to(self.dtype)
        for _ in range(group["ns_steps"]):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
        return x


class Optimiser:
    """`model` must be channels-last. Layers named `head` are outputs, and left to AdamW."""

    def __init__(
        self, model: nn.Module, betas: tuple[float, float], muon: bool, bf16: bool = False
    ) -> None:
        trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
        hidden = {
            name
            for name, p in trained.items()
            if muon and p.ndim == 4 and len(p) > 1 and "head" not in name
        }
        self._kernels = [(p, _matrix(p.detach())) for name, p in trained.items() if name in hidden]
        rest = [p for name, p in trained.items() if name not in hidden]
        self.names = [[name for name in trained if name not in hidden]]
        """Of the weights of each part of the state, in their order."""
        matrices = [matrix for _, matrix in self._kernels]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, betas=betas, weight_decay=0.0, fused=True)
        ]
        if muon:
            options: dict[str, Any] = {"weight_decay": 0.05, "adjust_lr_fn": "match_rms_adamw"}
            self.names.insert(0, [name for name in trained if name in hidden])
            self._parts.insert(0, part := _Muon(matrices, momentum=betas[0], **options))
            part.dtype = torch.bfloat16 if bf16 else torch.float32

    def step(self, rate: float) -> None:
        """Update the weights from their gradients, at this learning rate."""
        for kernel, matrix in self._kernels:
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()

    def state_dict(self) -> dict[str, Any]:
        return {"parts": [part.state_dict() for part in self._parts]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, saved in zip(self._parts, state["parts"], strict=True):
            part.load_state_dict(saved)
