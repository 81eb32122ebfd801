"""A training step as a CUDA graph. Small networks else keep a GPU waiting for Python."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from enface.training.task import Batch

Step = Callable[[Batch], Batch]
"""From a batch to its losses. It leaves new gradients in the weights."""
_WARM_UP = 2


class Replayed:
    """A step that reads no value back, recorded once for each shape of batch."""

    def __init__(self, step: Step, weights: Iterable[Tensor]) -> None:
        self._step, self._weights = step, list(weights)
        self._stream = torch.cuda.Stream()
        self._steps: dict[tuple[torch.Size, ...], Step] = {}

    def __call__(self, batch: Batch) -> Batch:
        shapes = tuple(x.shape for x in batch.values())
        if shapes not in self._steps:
            self._steps[shapes] = self._recorded({name: x.clone() for name, x in batch.items()})
        return self._steps[shapes](batch)

    def _recorded(self, inputs: Batch) -> Step:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP):  # Libraries choose their kernels.
                self._step(inputs)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, None, self._stream, "thread_local"):
            losses = self._step(inputs)
        gradients = [weight.grad for weight in self._weights]

        def replay(batch: Batch) -> Batch:
            for name, x in batch.items():
                inputs[name].copy_(x)
            graph.replay()
            for weight, gradient in zip(self._weights, gradients, strict=True):
                weight.grad = gradient
            return {name: x.clone() for name, x in losses.items()}

        return replay
