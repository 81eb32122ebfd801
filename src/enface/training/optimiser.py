"""Adam, or Muon for the hidden convolutions and Adam for the rest, behind one interface."""

from typing import Any

import torch
from torch import Tensor, nn


def _matrix(kernel: Tensor) -> Tensor:
    """A channels-last kernel as outputs x inputs, sharing its memory."""
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


class _Muon(torch.optim.Muon):
    """In float32. Torch's works in bfloat16, which is nine times slower on a CPU without it."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        a, b, c = group["ns_coefficients"]
        for matrix in (p for p in group["params"] if p.grad is not None):
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            mean.lerp_(matrix.grad, 1 - group["momentum"])
            update = matrix.grad.lerp(mean, group["momentum"])
            is_tall = len(update) > update.shape[1]
            x = (update.T if is_tall else update) / update.norm().clamp(min=group["eps"])
            for _ in range(group["ns_steps"]):
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(x.T if is_tall else x, alpha=0.2 * group["lr"] * max(x.shape) ** 0.5)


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
            kind = torch.optim.Muon if bf16 else _Muon
            self._parts.insert(0, kind(matrices, momentum=betas[0], **options))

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
