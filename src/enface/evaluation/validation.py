"""Score a run's network on other people while it trains, and keep the best one."""

import json
import shutil
from pathlib import Path

import onnx

from enface.data.layouts import open_data
from enface.data.layouts.items import DataSet, Item
from enface.data.layouts.split import mark, without_trained
from enface.errors import DataError
from enface.evaluation.evaluate import open_evaluator, trained_marks
from enface.evaluation.evaluator import Located
from enface.evaluation.protocols import by_sets, by_yaw
from enface.evaluation.results import ALL
from enface.faces.recogniser_records import BUILTIN, choose
from enface.files import atomic
from enface.training.settings import Settings
from enface.zoo.graph import read_onnx
from enface.zoo.models import PEOPLE_KEY, STEPS_KEY

BEST, _SCORES = "best", "validation.json"
_PROTOCOLS = {"pft-gan": by_yaw, "portrait": by_yaw, "outline": by_yaw}
_PROTOCOLS |= {"set-unet": by_sets, "fusion": by_sets}


class Validator:
    """Called with a run's newest ONNX file. The best by cosine is copied to `<run>/best`."""

    def __init__(self, preset: str, data: DataSet, critic: str) -> None:
        self._protocol, self._data, self._critic = _PROTOCOLS[preset], data, critic
        self._views: dict[Item, list[Located]] = {}

    def __call__(self, path: Path) -> dict[str, float]:
        """Its cosine and rank-1, without the people whom it was trained on."""
        evaluator = open_evaluator([str(path)], [self._critic], None, "cpu", iter)
        evaluator.views = self._views
        data, _ = without_trained(self._data, trained_marks([str(path)]))
        scores = {
            "validation " + ("cosine" if x.measure == "cosine" else "rank-1"): round(x.value, 4)
            for section in self._protocol(data, evaluator)
            for x in section.figures
            if x.row in evaluator.models and x.critic and x.group == ALL
        }
        if not scores:
            raise DataError(
                f"{data.name}: to validate, it needs two people with several photos each, whom "
                "this run does not train on"
            )
        self._keep_if_best(path, scores)
        return scores

    def _keep_if_best(self, path: Path, scores: dict[str, float]) -> None:
        """It was chosen on these people, so its file marks them as it does those trained on."""
        best = path.parent / BEST
        noted = best / f"{path.stem}.{_SCORES}"
        scored = {"data": self._data.name, "critic": self._critic}
        before = json.loads(noted.read_text()) if noted.exists() else {}
        key = "validation cosine"
        if scored.items() <= before.items() and before[key] >= scores[key]:
            return
        model = read_onnx(path)
        notes = {entry.key: entry.value for entry in model.metadata_props}
        files = {item.person: item.path for item, views in self._views.items() if views}
        marks = [mark(person, file.stat().st_size) for person, file in files.items()]
        notes[PEOPLE_KEY] = " ".join(sorted({*notes[PEOPLE_KEY].split(), *marks}))
        onnx.helper.set_model_props(model, notes)
        with atomic(best / path.name) as partial:
            partial.write_bytes(model.SerializeToString())
        checkpoint = path.with_suffix(".checkpoint")
        with atomic(best / checkpoint.name) as partial:
            shutil.copyfile(checkpoint, partial)
        with atomic(noted) as partial:
            partial.write_text(json.dumps(scored | scores | {"step": int(notes[STEPS_KEY])}))


def validator_of(preset: str, settings: Settings) -> Validator | None:
    """The one that the settings ask for. Its data and critic are looked up before any training."""
    if settings.validate_on is None:
        return None
    if preset not in _PROTOCOLS:
        raise DataError(f"--validate-on is for {', '.join(_PROTOCOLS)}")
    choose(critic := settings.critic or BUILTIN)
    return Validator(preset, open_data(settings.validate_on, settings.normal_light), critic)
