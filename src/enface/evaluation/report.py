"""The results as JSON, and as one HTML file that loads nothing."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import jinja2
import matplotlib.figure
import numpy as np
from PIL import Image

from enface import __version__
from enface.errors import OutputError
from enface.evaluation.evaluator import BASELINES, Evaluator
from enface.evaluation.results import ALL, Figure, Section
from enface.files import atomic
from enface.media.write import NOTICE, encode

FORMAT = 1
RESULTS, PAGE = "results.json", "report.html"


def check_folder(out: Path) -> None:
    """Before hours of work: the folder takes files, and those that it would lose are enface's."""
    for path in (out / RESULTS, out / PAGE):
        if path.is_file() and b"enface" not in path.read_bytes()[:300]:
            raise OutputError(f"{path}: exists and is not enface's; give another folder")
    with atomic(out / ".probe") as partial:
        partial.touch()
    (out / ".probe").unlink()


def write(
    sections: Sequence[Section], evaluator: Evaluator, notes: list[str], out: Path
) -> dict[str, Any]:
    results = {
        "enface": __version__,
        "format": FORMAT,
        "models": {name: list(model.lineages) for name, model in evaluator.models.items()},
        "critics": {name: critic.choice.lineage for name, critic in evaluator.critics.items()},
        "notes": notes,
        "figures": [
            {"data": section.data, "protocol": section.protocol, **asdict(figure)}
            for section in sections
            for figure in section.figures
        ],
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template(PAGE).render(
        results, notice=NOTICE, sections=[_laid_out(section) for section in sections]
    )
    for name, text in ((RESULTS, json.dumps(results, indent=1)), (PAGE, page)):
        with atomic(out / name) as partial:
            partial.write_text(text, "utf-8", "replace")
    return results


def _laid_out(section: Section) -> dict[str, Any]:
    """Tables of rows by columns: the matrices of models by critics, then those by group."""
    tables: dict[tuple[int, str], dict[str, dict[str, Figure]]] = defaultdict(dict)
    for figure in section.figures:
        if figure.critic is None:
            key, column = (2, "Images and time"), figure.measure
        elif figure.group == ALL:
            key, column = (0, f"{figure.measure}, by critic"), figure.critic
        else:
            key, column = (1, f"{figure.measure}; critic {figure.critic}"), figure.group
        tables[key].setdefault(figure.row, {})[column] = figure
    plotted = 1 if any(place == 1 for place, _ in tables) else 0
    shown = []
    for (place, title), rows in sorted(tables.items(), key=lambda table: table[0][0]):
        columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
        plot = _plot(rows, columns) if place == plotted else None
        shown.append({"title": title, "columns": columns, "rows": rows, "plot": plot})
    pictures = {
        row: _address(encode(Image.fromarray(np.hstack(crops)), ".jpg"), "jpeg")
        for row, crops in section.pictures.items()
    }
    return {
        "data": section.data,
        "protocol": section.protocol,
        "tables": shown,
        "pictures": pictures,
    }


def _plot(rows: dict[str, dict[str, Figure]], columns: list[str]) -> str:
    figure = matplotlib.figure.Figure((7.5, 3), layout="constrained")
    axes, lines = figure.subplots(), []
    for number, (row, cells) in enumerate(rows.items()):
        values, low, high = np.array([[c.value, c.low, c.high] for c in cells.values()], float).T
        at = np.arange(len(values)) + 0.4 * (number / len(rows) - 0.5)
        joined = columns[0].endswith("°") * ("--" if row in BASELINES else "-")
        reach = np.nan_to_num([values - low, high - values]).clip(0)
        lines.append(axes.errorbar(at, values, reach, fmt=f"o{joined}", markersize=4, linewidth=1))
    axes.set_xticks(range(len(columns)), columns, parse_math=False)
    axes.grid(axis="y", alpha=0.3)
    legend = figure.legend(
        cast(list[Any], lines), [f" {row}" for row in rows], loc="outside right upper"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110, metadata={"Software": None})
    return _address(buffer.getvalue(), "png")


def _address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
