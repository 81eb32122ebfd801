"""The commands on a gallery: `enroll`, `identify`, `verify`, `people` and `forget`."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from enface.batch.plan import sets_in
from enface.cli.options import (
    DetectorOption,
    Device,
    DeviceOption,
    EachOption,
    JsonOption,
    LikeOption,
    ModelOption,
    SamePersonOption,
    SetArgument,
    emit,
    exit_on_error,
    printable,
    say,
    track,
)
from enface.errors import NO_MEMORY, ImageError, MixedPeopleError, NoFaceError, is_out_of_memory
from enface.faces.recogniser_records import BUILTIN
from enface.frontalizer import Frontalizer
from enface.gallery.gallery import FALSE_MATCH_RATE, TEMPLATES, Gallery, Match
from enface.gallery.names import BadNameError

GalleryOption = Annotated[Path, typer.Option("--gallery", "-g", help="The gallery's file.")]
RecogniserOption = Annotated[str, typer.Option(help="As `sface` or `arcface:FILE`.")]
RateOption = Annotated[
    float, typer.Option(min=1e-9, max=0.5, help="How often a stranger may be taken for someone.")
]
ThresholdOption = Annotated[
    float | None, typer.Option(min=-1, max=1, help="A cosine, in place of the calibrated one.")
]
Answer = tuple[dict[str, Any], str]
"""A JSON record, and the same for people."""


@contextmanager
def _opened(path: Path, *networks: Any, **options: Any) -> Iterator[Gallery]:
    with exit_on_error(2):
        model, device, detector = networks
        frontalizer = Frontalizer(model, device=device, threads=1, detector=detector)
        with Gallery(path, frontalizer=frontalizer, **options) as gallery:
            yield gallery


def _check_choice(like: Path | None, same_person: bool) -> None:
    if like and same_person:
        raise typer.BadParameter("give --like or --same-person, not both")


def _sets(inputs: list[Path], each: bool, name: str = "") -> list[tuple[str, list[Path]]]:
    if each:
        return [one for folder in inputs for one in sets_in(folder)]
    return [(name, inputs)]


def _answer(
    sets: Sequence[tuple[str, list[Path]]], ask: Callable[[str, list[Path]], Answer], as_json: bool
) -> None:
    failed = not sets
    for name, paths in track(sets):
        with warnings.catch_warnings(record=True) as unread:
            warnings.filterwarnings("always", "left out ")
            try:
                record, line = ask(name, paths)
            except (ImageError, NoFaceError, MixedPeopleError, BadNameError) as error:
                if isinstance(error, BadNameError) and len(sets) == 1:
                    raise
                record, line = {"status": "failed", "error": str(error)}, ""
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                record, line = {"status": "failed", "error": NO_MEMORY}, ""
        errors = [str(warning.message) for warning in unread] + [record.get("error")]
        for message in filter(None, errors):
            failed = True
            say(f"error: {paths[0]}: {message.removeprefix(f'{paths[0]}: ')}")
        if as_json:
            emit(json.dumps({"input": str(paths[0]), "status": "done"} | record))
        elif line:
            emit(printable(f"{paths[0]}: " * (len(sets) > 1) + line))
    if failed:
        raise typer.Exit(1)


def _told(match: Match, verdict: str) -> Answer:
    record = match._asdict() | {"candidates": [one._asdict() for one in match.candidates]}
    record["too_poor"] = match.too_poor
    if match.too_poor:
        return record, f"{verdict} (the face is too poor to tell)"
    best = f"{match.candidates[0].score:.3f}" if match.candidates else "no one enrolled"
    return record, f"{verdict} ({best}; threshold {match.threshold:.3f})"


def enroll(
    inputs: SetArgument,
    gallery: GalleryOption,
    name: Annotated[
        str | None, typer.Option(help="Who this is. --each takes the sets' names.")
    ] = None,
    each: EachOption = False,
    like: LikeOption = None,
    same_person: SamePersonOption = False,
    threshold: ThresholdOption = None,
    recogniser: RecogniserOption = BUILTIN,
    template: Annotated[
        str | None, typer.Option(help=f"For a new gallery: {', '.join(TEMPLATES)}.")
    ] = None,
    model: ModelOption = None,
    detector: DetectorOption = None,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Add a set of one person to a gallery, which is made if need be.

    Example: `enface enroll photos/ada --name Ada -g people.db`
    """
    if (name is None) != each:
        raise typer.BadParameter("give either --name or --each")
    _check_choice(like, same_person)
    if template not in (None, *TEMPLATES):
        raise typer.BadParameter(f"--template is one of {', '.join(TEMPLATES)}")
    with _opened(
        gallery, model, device, detector, recogniser=recogniser, template=template
    ) as file:

        def add(name: str, paths: list[Path]) -> Answer:
            views = len(file.enroll(name, paths, like, same_person, threshold).views)
            return {"name": name, "views": views}, f"enrolled {name} from {views} of its views"

        _answer(_sets(inputs, each, name or ""), add, as_json)


def identify(
    inputs: SetArgument,
    gallery: GalleryOption,
    each: EachOption = False,
    like: LikeOption = None,
    same_person: SamePersonOption = False,
    top: Annotated[int, typer.Option(min=1, max=1000, help="Candidates in the JSON.")] = 5,
    false_match_rate: RateOption = FALSE_MATCH_RATE,
    threshold: ThresholdOption = None,
    recogniser: RecogniserOption = BUILTIN,
    model: ModelOption = None,
    detector: DetectorOption = None,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Print who a set shows, or "unknown". A match is a lead, not proof."""
    _check_choice(like, same_person)
    with _opened(gallery, model, device, detector, recogniser=recogniser, create=False) as file:

        def ask(_: str, paths: list[Path]) -> Answer:
            match = file.identify(paths, like, top, false_match_rate, threshold, same_person)
            return _told(match, match.name or "unknown")

        _answer(_sets(inputs, each), ask, as_json)


def verify(
    inputs: SetArgument,
    gallery: GalleryOption,
    name: Annotated[str, typer.Option(help="Who this is said to be.")],
    like: LikeOption = None,
    same_person: SamePersonOption = False,
    false_match_rate: RateOption = FALSE_MATCH_RATE,
    threshold: ThresholdOption = None,
    recogniser: RecogniserOption = BUILTIN,
    model: ModelOption = None,
    detector: DetectorOption = None,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Print whether a set shows the named person. Both answers exit with 0."""
    _check_choice(like, same_person)
    with _opened(gallery, model, device, detector, recogniser=recogniser, create=False) as file:

        def ask(name: str, paths: list[Path]) -> Answer:
            match = file.verify(name, paths, like, false_match_rate, threshold, same_person)
            return _told(match, "match" if match else "no match")

        _answer([(name, inputs)], ask, as_json)


def people(gallery: GalleryOption, as_json: JsonOption = False) -> None:
    """List a gallery's people, each with the number of sets."""
    with exit_on_error(2), Gallery(gallery, create=False) as file:
        for name, sets in file.people().items():
            emit(
                json.dumps({"name": name, "sets": sets})
                if as_json
                else f"{printable(name)}\t{sets}"
            )


def forget(
    name: Annotated[str, typer.Argument(help="Whom to delete.")], gallery: GalleryOption
) -> None:
    """Delete a person from a gallery, so that nothing of them stays in the file."""
    with exit_on_error(2), Gallery(gallery, create=False) as file:
        for other in file.delete(name):
            say(f"{other!r} is still in the gallery, as another person")
