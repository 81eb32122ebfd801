"""Run the protocols of some data sets, for several models and critics, and write the report."""

import tempfile
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from enface.data.layouts.items import DataSet
from enface.data.layouts.split import without_trained
from enface.errors import DataError, ModelError
from enface.evaluation import report
from enface.evaluation.evaluator import Evaluator
from enface.evaluation.features import open_features
from enface.evaluation.outputs import read_outputs
from enface.evaluation.protocols import PROTOCOLS, usual_protocols
from enface.faces.finder import Finder
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import choose
from enface.frontalizer import generator_of
from enface.pool import Track
from enface.runs.convert import convert
from enface.zoo.models import PEOPLE_KEY, Models


def open_evaluator(
    models: Sequence[str], critics: Sequence[str], detector: str | None, device: str, track: Track
) -> Evaluator:
    """A model is `shipped`, or what `--model` takes. The first one's finder serves all."""
    loaded = [Models(None if spec == "shipped" else spec, device, 1) for spec in models]
    finder = Finder(loaded[0], detector)
    generators = [generator_of(model, finder) for model in loaded]
    readers = [_critic(spec, device) for spec in critics]
    return Evaluator(
        finder,
        _named(generators, [Path(spec).name for spec in models], models),
        _named(readers, [reader.choice.name for reader in readers], critics),
        track,
    )


def add_outputs(evaluator: Evaluator, specs: Sequence[str], data_sets: Sequence[DataSet]) -> None:
    """One more row for each `NAME=DIR`."""
    for name, pictures in (read_outputs(spec, data_sets) for spec in specs):
        if name in evaluator.rows:
            raise DataError(f"--outputs {name}: another row has this name")
        evaluator.outputs[name] = pictures


def trained_marks(models: Sequence[str]) -> set[str]:
    """Of the people whom any network of these models was trained on."""
    loaded = [Models(spec) for spec in models if spec != "shipped"]
    return {
        x for own in loaded for kind in own.own for x in own[kind].notes.get(PEOPLE_KEY, "").split()
    }


def _named(things: Sequence[Any], short: Sequence[str], full: Sequence[str]) -> dict[str, Any]:
    names = [a if a and short.count(a) == 1 else b for a, b in zip(short, full, strict=True)]
    return dict(zip(names, things, strict=True))


def _critic(spec: str, device: str) -> Recogniser:
    choice = choose(spec)
    if choice.path.suffix.lower() == ".onnx":
        return Recogniser(choice, device, 1)
    with tempfile.TemporaryDirectory() as folder:
        convert(spec, path := Path(folder) / f"{choice.name}.onnx")
        return Recogniser(choose(str(path)), device, 1)


def evaluate(
    data_sets: Sequence[DataSet],
    evaluator: Evaluator,
    protocols: Sequence[str],
    fid: str,
    out: Path,
    device: str,
    trained: Container[str] = (),
) -> dict[str, Any]:
    """Write the report's files in `out`, and return what `results.json` holds.

    People with a mark among `trained` are left out.
    """
    if unknown := set(protocols) - PROTOCOLS.keys():
        raise DataError(f"{', '.join(sorted(unknown))}: protocols are {', '.join(PROTOCOLS)}")
    report.check_folder(out)
    plans = [(data, protocols or usual_protocols(data)) for data in data_sets]
    notes, features, sections = [], None, []
    if fid != "none" and any({"yaw", "sets"} & set(names) for _, names in plans):
        try:
            features = open_features(fid, device)
        except ModelError as error:
            if fid != "dinov2":
                raise
            notes.append(f"No Fréchet distance was measured: {error}")
    for whole, names in plans:
        data, left = without_trained(whole, trained)
        if left:
            notes.append(f"{data.name}: left out {left} people whom a model was trained on.")
        own = [section for name in names for section in PROTOCOLS[name](data, evaluator)]
        if not own:
            raise DataError(
                f"{data.name}: nothing to evaluate by {' or '.join(names)}. People need several "
                "photos each, and those marked for training are left out"
                + bool(left)
                * f", as are {left} whom a model was trained on (see --trained-people)"
            )
        for section in own:
            section.close(features)
        sections += own
    if all(
        evaluator.is_dependent(row, critic)
        for row in evaluator.models
        for critic in evaluator.critics
    ):
        notes.append("Every critic is dependent, which flatters the models. Add one with --critic.")
    if missed := sum(not views for views in evaluator.views.values()):
        notes.append(f"No face was found in {missed} of {len(evaluator.views)} files.")
    for name, pictures in evaluator.outputs.items():
        if lacking := sum(item.path not in pictures for item in evaluator.views):
            notes.append(f"{name} has no picture for {lacking} of {len(evaluator.views)} files.")
    return report.write(sections, evaluator, notes + sorted(set(evaluator.problems)), out)
