"""The `app` command."""

import time
from contextlib import suppress
from typing import Annotated

import typer

from enface.cli.options import Device, DeviceOption, ModelOption, SizeOption, needing, say
from enface.frontalizer import Frontalizer


def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="On 127.0.0.1.", show_default="from 7860")
    ] = None,
    max_upload: Annotated[int, typer.Option(min=1, help="Megabytes for each file.")] = 500,
    size: SizeOption = 512,
    model: ModelOption = None,
    device: DeviceOption = Device.cpu,
) -> None:
    """Serve a web page on this computer: drop in photos or a video, and get the portrait."""
    with needing("app"), suppress(KeyboardInterrupt):
        from enface.app.server import serving

        with serving(Frontalizer(model, size, device), port, max_upload) as address:
            say(f"Open {address} in a browser. Ctrl-C stops it, and deletes the uploads.")
            while True:
                time.sleep(3600)
