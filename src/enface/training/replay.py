"""A training step as a CUDA graph. Small networks else keep a GPU waiting for Python."""

from collections.abc import Callable

import torch

from enface.training.task import Batch

Step = Callable[[Batch], Batch]
"""From a batch to its losses. It leaves the gradients in the weights."""
_WARM_UP = 3


class Replayed:
    """A step whose kernels are the same for every batch, and which reads no value back."""

    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._batch: Batch = {}
        self._losses: Batch = {}

    def __call__(self, batch: Batch) -> Batch:
        self._calls += 1
        if self._calls <= _WARM_UP:  # Libraries choose their kernels, on the recording's stream.
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                losses = self._step(batch)
            torch.cuda.synchronize()
            return losses
        if not self._batch:
            self._batch = {name: x.clone() for name, x in batch.items()}
            with torch.cuda.graph(self._graph, None, self._stream, "thread_local"):
                self._losses = self._step(self._batch)
        for name, x in batch.items():
            self._batch[name].copy_(x)
        self._graph.replay()
        return {name: x.clone() for name, x in self._losses.items()}
