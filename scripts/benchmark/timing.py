"""Clocks for calls and for whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path


def median_ms(job, repeats=7):
    return 1000 * statistics.median(timeit.repeat(job, number=1, repeat=repeats))


def process(*arguments):
    """The seconds and peak megabytes of one Python process."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            sys.exit(f"failed: {arguments}\n{errors.read()}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def command(*arguments):
    return process("-m", "enface", *arguments)


def in_child(function, *arguments):
    """For work on pixels, which would count towards the peak memory of later children."""
    here, module = str(Path(__file__).parent), function.__module__
    code = f"import sys; sys.path.insert(0, {here!r}); import {module}; "
    process("-c", code + f"{module}.{function.__name__}(*sys.argv[1:])", *arguments)


def copies(photos, folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.jpg").symlink_to(photos[number % len(photos)].resolve())
    return folder
