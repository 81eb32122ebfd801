"""Options and terminal output that the commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from enface.errors import EnfaceError
from enface.portrait.frontalizer import MAX_SIZE, MIN_SIZE

T = TypeVar("T")


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


ModelOption = Annotated[
    Path | None,
    typer.Option(help="A folder made by `enface train`.", show_default="the shipped networks"),
]
SizeOption = Annotated[
    int, typer.Option(min=MIN_SIZE, max=MAX_SIZE, help="The portrait's width and height.")
]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON line a result on standard output.")
]

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    """One line on standard error. Control characters in file names are shown, not obeyed."""
    _console.print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message))


def progress_bar(shown: bool = True) -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (shown and _console.is_terminal)
    return Progress(
        *columns, console=_console, disable=hidden, transient=True, redirect_stdout=False
    )


def track(items: Sequence[T]) -> Iterable[T]:
    with progress_bar() as bar:
        yield from bar.track(items, description="")


@contextmanager
def exit_on_error(code: int) -> Iterator[None]:
    try:
        yield
    except EnfaceError as error:
        say(f"error: {error}")
        raise typer.Exit(code) from error
