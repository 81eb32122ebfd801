"""Write files so that they appear whole or not at all."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enface.errors import OutputError


@contextmanager
def atomic(path: Path, slow: bool = False) -> Iterator[Path]:
    """Give a temporary path, which takes the place of `path` when the block succeeds.

    A `slow` write first removes what a killed one left, which takes a look at the whole folder.
    """
    own = f".enface-{zlib.crc32(os.fsencode(path.name)):08x}"
    partial = path.with_name(f"{own}-{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for left in path.parent.glob(f"{own}-*.part") if slow else ():
            left.unlink(missing_ok=True)
        try:
            yield partial
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from error
