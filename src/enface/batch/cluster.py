"""`enface run` on Ray Data, for machines that share the input and output folders."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import ray

from enface.batch.order import Order
from enface.batch.plan import Job, plan
from enface.batch.runner import JsonLine, identities
from enface.errors import OutputError
from enface.frontalizer import Frontalizer
from enface.zoo.models import located

_BLOCK = 64
"""The most photos in one task. A killed worker's task is looked at again."""


class _Worker:
    def __init__(self, order: Order, networks: dict[str, Any]) -> None:
        cv2.setNumThreads(1)
        self._runner = order.runner(Frontalizer(**networks, threads=1, workers=1))

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        source, target, problem = json.loads(row["job"])
        job = Job(Path(source), Path(target), problem)
        return {"records": json.dumps(self._runner.attempt(job, identities([job])))}


def run(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    order: Order | None = None,
    workers: int | None = None,
    **networks: Any,
) -> Iterator[JsonLine]:
    """Make the files that `enface run FOLDER -o OUT` makes, and yield its records in any order.

    Args:
        order: The command's options, such as `Order(background="white")`.
        workers: Processes, each on one core. By default, one for each of the cluster's.
        networks: Options of `Frontalizer`, such as `model`, `size` and `framing`.
    """
    if not ray.is_initialized():
        raise RuntimeError("call ray.init first, to choose the cluster")
    if not os.path.isdir(folder):
        raise OutputError(f"{os.fspath(folder)}: not a folder")
    order = order or Order()
    if networks.get("model") is not None:
        networks["model"] = located(networks["model"]).absolute()
    Frontalizer(**networks)  # A wrong option fails here, and not in every worker.
    jobs = order.checked(plan([Path(folder).absolute()], Path(out).absolute()))
    # JSON carries the names that are not UTF-8, which Arrow's strings refuse.
    rows = [{"job": json.dumps([str(job.source), str(job.target), job.problem])} for job in jobs]
    workers = min(workers or int(ray.cluster_resources()["CPU"]), len(rows))
    blocks = max(len(rows) // _BLOCK + 1, min(4 * workers, len(rows)))
    done = ray.data.from_items(rows, override_num_blocks=blocks).map(
        _Worker,
        fn_constructor_args=(order, networks),
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
    )
    for row in done.iter_rows():
        yield from json.loads(row["records"])
