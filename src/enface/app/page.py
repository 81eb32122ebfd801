"""The web page's behaviour, and its HTTP calls.

Each action changes the visitor's `Visit` at once and empties the result. The answer follows, and is
shown only if no other action has come since.
"""

import html
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from enface.app.answer import Answer, everyone_in, named, thumbnails
from enface.app.parts import COLOUR, Parts
from enface.app.visit import Visit
from enface.errors import NO_MEMORY, EnfaceError, is_out_of_memory
from enface.frontalizer import Frontalizer
from enface.portrait.drawing import USUAL
from enface.portrait.finish import PLAIN

Updates = dict[Any, Any]
_PRIVATE: dict[str, Any] = {"api_visibility": "private", "trigger_mode": "multiple"}
_AT_ONCE = 4
"""Answers under way, so that a new one need not wait for a long video that is no longer wanted."""


def page(frontalizer: Frontalizer, folder: Path, kept_seconds: int) -> gr.Blocks:
    """Uploads and results lie in `folder`, and are deleted after `kept_seconds`."""
    sweep = max(1, kept_seconds // 15), kept_seconds
    with gr.Blocks(analytics_enabled=False, title="enface", delete_cache=sweep) as blocks:
        _Page(frontalizer, folder, kept_seconds)
        _serve_calls(frontalizer, folder)
    return blocks


class _Page(Parts):
    def __init__(self, frontalizer: Frontalizer, folder: Path, kept_seconds: int) -> None:
        super().__init__()
        self._frontalizer, self._folder, self._kept = frontalizer, folder, kept_seconds
        self._visit = gr.State(Visit())
        self._outputs = [x for x in vars(self).values() if isinstance(x, gr.components.Component)]
        self._outputs.remove(self._visit)
        options = [self.background, self.colour, self.framing, self.gaze, self.keep_pose]
        chosen = [self.background.input, self.framing.input, self.gaze.input, self.keep_pose.input]
        self._on(chosen, self._restyle, options)
        self._on([self.colour.release, self.colour.submit], self._recolour, [self.colour])
        self._on([self.new.upload], self._start, [self.new])
        self._on([self.more.upload], self._add, [self.more])
        self._on([self.camera.input], self._shoot, [self.camera])
        self._on([self.files.input], Visit.remove, [self.files])
        self._on([self.clear.click], Visit.clear, [])
        self._on([self.people.select], self._pick, [])
        self._tick = min(5, kept_seconds / 4)
        quiet: dict[str, Any] = _PRIVATE | {"show_progress": "hidden", "concurrency_id": "action"}
        gr.Timer(self._tick).tick(self._expire, self._visit, self._outputs, **quiet)

    def _on(
        self, events: list[Any], change: Callable[..., Updates | None], inputs: list[Any]
    ) -> None:
        @wraps(change)
        def act(visit: Visit, *values: Any) -> Updates:
            visit.actions += 1
            own = change(visit, *values) or {}
            return self._emptied(visit, "Working..." * bool(visit.files)) | own

        shared = _PRIVATE | {"outputs": self._outputs, "show_progress": "hidden"}
        done = gr.on(events, act, [self._visit, *inputs], concurrency_id="action", **shared)
        done.then(
            self._answer, self._visit, concurrency_id="answer", concurrency_limit=_AT_ONCE, **shared
        )

    def _start(self, visit: Visit, files: list[str] | None) -> Updates:
        visit.clear()
        return self._add(visit, files) | {self.new: None, self.people: gr.update(visible=False)}

    def _add(self, visit: Visit, files: list[str] | None) -> Updates:
        visit.files = list(dict.fromkeys([*visit.files, *map(str, files or [])]))
        return {self.more: None}

    def _shoot(self, visit: Visit, photo: str | None) -> None:
        self._add(visit, [photo] if photo else [])

    def _pick(self, visit: Visit, event: gr.SelectData) -> None:
        visit.pick(int(event.value["caption"].split()[-1]))

    def _restyle(
        self, visit: Visit, background: str, colour: str, framing: str, gaze: str, keep_pose: bool
    ) -> None:
        visit.background = _opaque(colour) if background == COLOUR else background
        visit.styling = framing, gaze, keep_pose

    def _recolour(self, visit: Visit, colour: str) -> Updates:
        visit.background = _opaque(colour)
        return {self.background: COLOUR}

    def _expire(self, visit: Visit) -> Any:
        """Just before the server deletes the files, so that nothing on the page points at them."""
        if not visit.is_older(self._kept - 2 * self._tick):
            return gr.skip()
        visit.actions += 1
        visit.clear()
        minutes = self._kept / 60
        return self._emptied(
            visit, f"Files are deleted after {minutes:.3g} minutes. Drop them again."
        )

    def _emptied(self, visit: Visit, note: str) -> Updates:
        choices = [(Path(path).name, path) for path in visit.files]
        updates: Updates = dict.fromkeys([self.before, self.after, self.provenance, self.weights])
        if not visit.files:
            updates[self.people] = gr.update(value=None, visible=False)
        return updates | {
            self.note: note,
            self.download: gr.update(value=None, interactive=False),
            self.files: gr.update(choices=choices, value=visit.files, visible=bool(choices)),
        }

    def _answer(self, visit: Visit) -> Any:
        if not visit.files:
            return gr.skip()
        actions = visit.actions
        try:
            everyone = visit.everyone(self._frontalizer)
            person = visit.person(everyone)
            answer = Answer.of(everyone, person, visit.background, self._folder)
            faces = thumbnails(everyone) if len(everyone) > 1 else None
        except Exception as error:
            note = f"No portrait: {_cause(error, self._folder)}."
            failed = {self.note: note, self.people: gr.update(visible=False)}
            return failed if actions == visit.actions else gr.skip()
        if actions != visit.actions:
            return gr.skip()
        visit.pick(person)
        return {
            self.before: answer.before,
            self.after: answer.portrait,
            self.note: answer.note,
            self.download: gr.update(value=answer.portrait, interactive=True),
            self.provenance: answer.explanation,
            self.weights: answer.rows,
            self.people: gr.update(value=faces, visible=bool(faces)),
        }


def _serve_calls(frontalizer: Frontalizer, folder: Path) -> None:
    """The calls of docs/app.md, which remember nothing."""

    def restyle(files: list[str] | None, person: float | None, background: str, *style: Any) -> Any:
        try:
            everyone = everyone_in(frontalizer.styled(*style), files or [])
            return Answer.of(everyone, int(person or 1), background or PLAIN, folder)[:3]
        except Exception as error:
            raise gr.Error(html.escape(_cause(error, folder)), print_exception=False) from None

    with gr.Group(visible=False):
        inputs = [gr.File(file_count="multiple"), gr.Number(1), gr.Textbox(PLAIN)]
        style = [gr.Textbox(USUAL.framing), gr.Textbox(USUAL.gaze), gr.Checkbox()]
        outputs = [gr.Image(format="png"), gr.JSON(), gr.Image(format="png")]
        for name, taken in (("portray", inputs), ("restyle", inputs + style)):
            gr.Button().click(restyle, taken, outputs, api_name=name)


def _cause(error: Exception, folder: Path) -> str:
    """An error's message for the user. One that is no fault of the input is raised again."""
    if is_out_of_memory(error):
        return NO_MEMORY
    if not isinstance(error, EnfaceError | ValueError):
        raise error
    return named(str(error), folder)


def _opaque(colour: str) -> str:
    """Gradio's picker gives `#rrggbb`, or `rgba(...)` with fractions, which Pillow refuses."""
    if not colour.startswith("rgb"):
        return colour
    red, green, blue, *_ = (round(float(x)) for x in re.findall(r"[\d.]+", colour))
    return f"rgb({red}, {green}, {blue})"
