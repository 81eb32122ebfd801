"""The web page: its parts, and the one function behind them."""

import html
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from PIL import Image

from enface.batch.order import report_of
from enface.errors import EnfaceError, UnusableFaceError
from enface.faces.track import revisit
from enface.frontalizer import Frontalizer
from enface.portrait.drawing import GAZES, USUAL
from enface.portrait.finish import ORIGINAL, PLAIN, TRANSPARENT
from enface.portrait.framing import FRAMINGS
from enface.portrait.result import FusedPortrait, UsedView

MAX_FILES = 500
_SHOWN = 512


def page(frontalizer: Frontalizer, folder: Path, kept_seconds: int) -> gr.Blocks:
    """Uploads and results lie in `folder`, and are deleted after `kept_seconds`."""

    def restyle(
        files: list[str] | None,
        person: float | None,
        background: str,
        framing: str,
        gaze: str,
        keep_pose: bool,
    ) -> tuple[Any, ...]:
        try:
            styled = frontalizer.styled(framing, gaze, keep_pose)
            return _answer(styled, folder, files or [], int(person or 1), background or PLAIN)
        except (EnfaceError, ValueError) as error:
            raise gr.Error(html.escape(_named(str(error), folder)), print_exception=False) from None

    def portray(files: list[str] | None, person: float | None, background: str) -> tuple[Any, ...]:
        return restyle(files, person, background, USUAL.framing, USUAL.gaze, False)

    def pick(event: gr.SelectData) -> int:
        return int(event.value["caption"].split()[-1])

    sweep = max(1, kept_seconds // 15), kept_seconds
    blocks = gr.Blocks(analytics_enabled=False, title="enface", delete_cache=sweep)
    with blocks:
        gr.Markdown(
            "# enface\nOne frontal portrait from photos or a video of a person. Your files stay "
            "on this computer. **A portrait is a synthesis, not evidence.**"
        )
        with gr.Row():
            with gr.Column(scale=2):
                files = gr.File(label="Photos or a video", file_count="multiple", height=220)
                with gr.Accordion("Add a photo from the webcam", open=False):
                    camera = gr.Image(
                        sources=["webcam"],
                        type="filepath",
                        format="png",
                        show_label=False,
                        webcam_options=gr.WebcamOptions(mirror=False),
                    )
                choices = [PLAIN, ORIGINAL, TRANSPARENT, "white"]
                background = gr.Dropdown(choices, label="Background", allow_custom_value=True)
                framing = gr.Radio([*FRAMINGS], value=USUAL.framing, label="Framing")
                gaze = gr.Radio(GAZES, value=USUAL.gaze, label="Gaze")
                keep_pose = gr.Checkbox(label="Keep the pose: crop and matte without turning")
                people = gr.Gallery(
                    label="Pick a person",
                    columns=3,
                    allow_preview=False,
                    visible=False,
                    buttons=[],
                    elem_id="people",
                )
                person = gr.Number(1, label="person", visible=False)
            with gr.Column(scale=3):
                with gr.Row():
                    before, after = (_picture(label) for label in ("Before", "After"))
                note = gr.Textbox(
                    show_label=False,
                    interactive=False,
                    container=False,
                    max_lines=8,
                    elem_id="note",
                )
                download = gr.DownloadButton(
                    "Download the portrait", variant="primary", elem_id="download"
                )
                provenance = _picture("Where each part came from")
                weights = gr.Dataframe(
                    headers=["View", "Yaw", "Weight"], interactive=False, elem_id="weights"
                )
                record = gr.JSON(visible=False)

        outputs = [after, record, provenance, before, download, note, weights, people]
        call: dict[str, Any] = {
            "fn": restyle,
            "inputs": [files, person, background, framing, gaze, keep_pose],
            "outputs": outputs,
            "concurrency_id": "portray",
            "show_progress_on": after,
        }
        private: dict[str, Any] = {"api_visibility": "private"}
        cleared = (None,) * (len(outputs) - 1) + (gr.Gallery(visible=False, render=False),)
        options = [background.input, framing.input, gaze.input, keep_pose.input]
        gr.on(options, **call, api_name="restyle", trigger_mode="always_last")
        short: dict[str, Any] = {"fn": portray, "inputs": [files, person, background]}
        gr.Button(visible=False).click(**call | short, api_name="portray")
        people.select(pick, None, person, **private).then(**call, **private)
        start = files.change(lambda: (1, *cleared), None, [person, *outputs], **private)
        start.then(**call, **private)
        camera.input(
            lambda old, new: (old or []) + [new] * bool(new), [files, camera], files, **private
        )
    return blocks


def _picture(label: str) -> gr.Image:
    return gr.Image(
        label=label, interactive=False, format="png", buttons=["fullscreen"], min_width=140
    )


def _answer(
    frontalizer: Frontalizer, folder: Path, files: list[str], person: int, background: str
) -> tuple[Any, ...]:
    if not files:
        return (None,) * 8
    if len(files) > MAX_FILES:
        raise ValueError(f"the page takes {MAX_FILES} files at a time; `enface fuse` takes more")
    with warnings.catch_warnings(action="ignore"):  # The note names what was left out.
        everyone = frontalizer.each_person(files)
    if not 1 <= person <= len(everyone):
        raise ValueError(f"person {person} was asked for, but only {len(everyone)} found")
    usable = [found for found in everyone if isinstance(found, FusedPortrait)]
    portrait = everyone[person - 1]
    if isinstance(portrait, UnusableFaceError):
        raise portrait
    finished, own = portrait.finished(background), Path(tempfile.mkdtemp(dir=folder))
    finished.save(result := own / "portrait.png")
    explanation = None
    if portrait.drawing.layers and portrait.layers.origin is not None:
        portrait.explained().save(explanation := own / "portrait.explain.png")
    notes = [f"Confidence {portrait.confidence:.2f}."]
    notes += [f"Person {person} of {len(everyone)}."] * (len(everyone) > 1)
    notes += [
        _named(f"Left out {drop.source}: {drop.reason}.", folder)
        for drop in portrait.dropped
        if drop.face is None
    ]
    rows = [[view.name, f"{view.pose.yaw:.0f}°", f"{view.weight:.0%}"] for view in portrait.views]
    faces = [(found.image, f"Person {found.face}") for found in usable]
    return (
        str(result),
        portrait.facts() | report_of(portrait),
        explanation and str(explanation),
        _as_photographed(portrait.views[0]),
        str(result),
        " ".join(notes),
        rows,
        gr.Gallery(faces, visible=len(everyone) > 1),
    )


def _as_photographed(view: UsedView) -> Image.Image:
    (photo,) = revisit(str(view.source), [view.time])
    corners = np.reshape(view.box, (2, 2))
    centre, reach = corners.mean(0), 0.85 * np.ptp(corners, axis=0).max()
    zoom = _SHOWN / 2 / reach
    matrix = np.column_stack([zoom * np.eye(2), _SHOWN / 2 - zoom * centre])
    return Image.fromarray(photo.crop(matrix, _SHOWN))


def _named(message: str, folder: Path) -> str:
    """With the files' own names in place of where they are kept."""
    return re.sub(re.escape(str(folder)) + r"[/\\]\w+[/\\]", "", message)
