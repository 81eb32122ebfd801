"""The web page's layout."""

import gradio as gr

from enface.portrait.drawing import GAZES, USUAL
from enface.portrait.finish import ORIGINAL, PLAIN, TRANSPARENT
from enface.portrait.framing import FRAMINGS

COLOUR = "colour"
_CONFIDENCE = (
    "Confidence runs from 0 to 1. It is the likeness to expect, lowered where a defect is likely. "
    "Under 0.5, look for a sharper or less turned photo."
)


class Parts:
    """Make this inside a `gradio.Blocks`."""

    def __init__(self) -> None:
        gr.Markdown(
            "# enface\nOne frontal portrait from photos or a video of a person. Your files stay "
            "on this computer. **A portrait is a synthesis, not evidence.**"
        )
        with gr.Row():
            with gr.Column(scale=2):
                self._inputs()
                self._options()
            with gr.Column(scale=3):
                self._results()

    def _inputs(self) -> None:
        with gr.Row():
            self.new, self.more = (
                gr.File(label=label, file_count="multiple", height=170, min_width=150, elem_id=name)
                for name, label in (("new", "Start a new person"), ("more", "Add views"))
            )
        with gr.Accordion("Add a view from the webcam", open=False):
            self.camera = gr.Image(
                sources=["webcam"],
                type="filepath",
                format="png",
                show_label=False,
                webcam_options=gr.WebcamOptions(mirror=False),
            )
        self.files = gr.CheckboxGroup(
            [], label="Files", info="Untick one to remove it.", visible=False, elem_id="files"
        )
        self.clear = gr.Button("Clear", elem_id="clear")
        self.people = gr.Gallery(
            label="Pick a person",
            columns=3,
            allow_preview=False,
            visible=False,
            buttons=[],
            elem_id="people",
        )

    def _options(self) -> None:
        backgrounds = [PLAIN, ORIGINAL, TRANSPARENT, COLOUR]
        self.background = gr.Radio(backgrounds, value=PLAIN, label="Background")
        self.colour = gr.ColorPicker("#ffffff", label="Colour", elem_id="colour")
        self.framing = gr.Radio([*FRAMINGS], value=USUAL.framing, label="Framing")
        self.gaze = gr.Radio(GAZES, value=USUAL.gaze, label="Gaze")
        self.keep_pose = gr.Checkbox(label="Keep the pose: crop and matte without turning")

    def _results(self) -> None:
        with gr.Row():
            self.before, self.after = (_picture(label) for label in ("Before", "After"))
        self.note = gr.Textbox(
            show_label=False, interactive=False, container=False, max_lines=8, elem_id="note"
        )
        gr.Markdown(_CONFIDENCE)
        self.download = gr.DownloadButton(
            "Download the portrait", variant="primary", interactive=False, elem_id="download"
        )
        self.provenance = _picture("Where each part came from")
        self.weights = gr.Dataframe(
            headers=["View", "Yaw", "Weight"],
            interactive=False,
            wrap=True,
            max_height=2000,
            elem_id="weights",
        )


def _picture(label: str) -> gr.Image:
    return gr.Image(
        label=label, interactive=False, format="png", buttons=["fullscreen"], min_width=140
    )
