"""The `enface` command."""

import gc
import warnings
from typing import Annotated

import typer

from enface import __version__
from enface.cli import app as page
from enface.cli import detect, evaluate, fuse, gallery, models, run, train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode="markdown",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(fuse.fuse)
app.command()(detect.detect)
app.command()(run.demo)
app.command()(page.app)
app.command()(models.models)
for recognising in (
    gallery.enroll,
    gallery.identify,
    gallery.verify,
    gallery.people,
    gallery.forget,
):
    app.command(rich_help_panel="Recognition by sets")(recognising)
for command in (train.prepare, train.relabel, train.train, train.export, evaluate.evaluate):
    app.command(rich_help_panel="Training")(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn a photo, several photos or a video of a person into one frontal portrait.

    Start with `enface run photo.jpg -o front.png`. A portrait is a synthesis, not evidence.
    """
    gc.freeze()
    gc.enable()
    warnings.filterwarnings("ignore", module="PIL")  # About large photos and odd metadata.
    warnings.filterwarnings("ignore", "left out ")  # The commands name these files themselves.
