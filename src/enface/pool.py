"""Work on a stream of items in several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

Track = Callable[[Iterable[Any]], Iterable[Any]]
"""Passes items on, and may show progress."""
_MAX_DEFAULT_WORKERS = 8


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers() -> int:
    return min(cores(), _MAX_DEFAULT_WORKERS)


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """As `map`. Only a few items are under way at a time, so memory does not grow with them."""
    if workers == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
