"""Options and terminal output that the commands share."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from enface.errors import EnfaceError
from enface.frontalizer import MAX_SIZE, MIN_SIZE

STREAM = Path("-")
"""Standard input or output."""


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


ModelOption = Annotated[
    Path | None,
    typer.Option(
        help="pft-gan, set-unet, a folder made by `enface train`, or an exported file.",
        show_default="the shipped networks",
    ),
]
SizeOption = Annotated[
    int, typer.Option(min=MIN_SIZE, max=MAX_SIZE, help="The portrait's width and height.")
]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
DetectorOption = Annotated[
    str | None,
    typer.Option(
        help="yunet, scrfd:FILE, retinaface:FILE or mtcnn:FOLDER.", show_default="built in"
    ),
]
LightOption = Annotated[int, typer.Option(min=0, max=19, help="Multi-PIE's normal illumination.")]
DATA_HELP = "A folder of people, a CSV manifest, or a data set as KIND:PATH. Repeat for more."
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Photos at a time.", show_default="one a core, up to 8")
]
OverwriteOption = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace any other file at an output. Never an input."),
]
SetArgument = Annotated[
    list[Path], typer.Argument(help="Photos, videos and folders of one person.", readable=False)
]
EachOption = Annotated[
    bool, typer.Option("--each", help="Each subfolder, video or photo in the folder is one set.")
]
LikeOption = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="Take the person who is in this photo."),
]
SamePersonOption = Annotated[
    bool,
    typer.Option("--same-person", help="Vouch that every input's largest face is one person's."),
]
BackgroundOption = Annotated[
    str, typer.Option(help="plain, original, transparent, or a colour such as white or '#204060'.")
]
FramingOption = Annotated[
    str,
    typer.Option(
        help="head, face (brow to chin), shoulders, or fixed: every face at one place and size."
    ),
]
GazeOption = Annotated[
    str, typer.Option(help="natural keeps eye contact, camera gives it, keep leaves the eyes.")
]
RetouchOption = Annotated[
    bool, typer.Option(help="Soften hard light and the seams of turning, and nudge the likeness.")
]
CropOption = Annotated[
    str | None, typer.Option(help="`arcface` gives the 112 px crop that recognisers take.")
]
ExplainOption = Annotated[
    bool,
    typer.Option("--explain", help="Also write NAME.explain.png: seen, mirrored and invented."),
]
ConfidenceOption = Annotated[
    float, typer.Option(min=0, max=1, help="Refuse a face with less confidence. 0 refuses none.")
]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", help="In a folder: png, jpg, webp, avif or tif.", show_default="png"),
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON line a result on standard output.")
]


def printable(text: str) -> str:
    """Control characters in names are shown, not obeyed."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def emit(line: str | bytes) -> None:
    """A line or a file's bytes, on standard output. If that is full or closed, the command ends."""
    try:
        typer.echo(line, nl=isinstance(line, str))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # For the flush at exit.
        if not isinstance(error, BrokenPipeError):
            say(f"error: standard output cannot be written: {error.strerror}")
        raise typer.Exit(1) from error


def track[T](items: Iterable[T], total: int | None = None) -> Iterable[T]:
    """With a progress bar, on a terminal."""
    if total == 1 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description="")


@contextmanager
def exit_on_error(code: int) -> Iterator[None]:
    """Turn enface's and the system's errors into one line and this exit code."""
    try:
        yield
    except (EnfaceError, OSError) as error:
        say(f"error: {error}")
        raise typer.Exit(code) from error


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """For a command that imports what only this extra installs."""
    atexit.unregister(gc.freeze)  # Torch's extensions would report their frozen objects as leaks.
    atexit.register(gc.unfreeze)
    try:
        with exit_on_error(1):
            yield
    except ModuleNotFoundError as error:
        say(f"error: {error.name} is missing. Install its extra: pip install '.[{extra}]'")
        raise typer.Exit(2) from error
