"""The results as JSON, as one HTML file that loads nothing, and as CSV and LaTeX."""

import base64
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import jinja2
import matplotlib.figure
import numpy as np
from PIL import Image

from enface import __version__
from enface.errors import OutputError
from enface.evaluation import tables
from enface.evaluation.evaluator import BASELINES, Evaluator
from enface.evaluation.results import Section
from enface.files import atomic
from enface.media.write import NOTICE, encode

FORMAT = 1
RESULTS, PAGE = "results.json", "report.html"
FIGURES, SCORES, LATEX = "figures.csv", "scores.csv", "tables.tex"
_FIGURE_COLUMNS = (
    "data protocol gallery measure group row against critic dependent value low high count enface"
)
_SCORE_COLUMNS = "data protocol measure row critic person group files value enface"


def check_folder(out: Path) -> None:
    """Before hours of work: the folder takes files, and those that it would lose are enface's."""
    for path in (out / name for name in (RESULTS, PAGE, FIGURES, SCORES, LATEX)):
        if path.is_file() and b"enface" not in path.read_bytes()[:300]:
            raise OutputError(f"{path}: exists and is not enface's; give another folder")
    with atomic(out / ".probe") as partial:
        partial.touch()
    (out / ".probe").unlink()


def write(
    sections: Sequence[Section], evaluator: Evaluator, notes: list[str], out: Path
) -> dict[str, Any]:
    """Write all the files in `out`, and return what `results.json` holds."""
    lines = list(tables.figure_lines(sections))
    stored = [{key: x for key, x in line.items() if key != "enface"} for line in lines]
    results = {
        "enface": __version__,
        "format": FORMAT,
        "models": {name: list(model.lineages) for name, model in evaluator.models.items()},
        "critics": {name: critic.choice.lineage for name, critic in evaluator.critics.items()},
        "notes": notes,
        "figures": [line for line in stored if "against" not in line],
        "differences": [line for line in stored if "against" in line],
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    templates.globals["number"] = tables.number
    page = templates.get_template(PAGE).render(
        results, notice=NOTICE, sections=[_laid_out(section) for section in sections]
    )
    texts = {RESULTS: json.dumps(results, indent=1), PAGE: page, LATEX: tables.as_latex(sections)}
    for name, text in texts.items():
        with atomic(out / name) as partial:
            partial.write_text(text, "utf-8", "replace")
    tables.write_csv(out / FIGURES, _FIGURE_COLUMNS, lines)
    tables.write_csv(out / SCORES, _SCORE_COLUMNS, tables.score_lines(sections))
    return results


def _laid_out(section: Section) -> dict[str, Any]:
    shown = [(table, table.plotted and _plot(table)) for table in tables.tables_of(section)]
    pictures = {
        row: _address(encode(Image.fromarray(np.hstack(crops)), ".jpg"), "jpeg")
        for row, crops in section.pictures.items()
    }
    return {
        "data": section.data,
        "protocol": section.protocol,
        "gallery": section.gallery,
        "tables": shown,
        "pictures": pictures,
    }


def _plot(table: tables.Table) -> str:
    """Columns of yaw are placed to scale, with any other column after them."""
    figure = matplotlib.figure.Figure((7.5, 3), layout="constrained")
    axes, lines, rows = figure.subplots(), [], table.rows
    yaws = {x: int(x[:-1]) / 15 for x in table.columns if re.fullmatch(r"\d+°", x)}
    rest = [x for x in table.columns if x not in yaws]
    places = yaws | {x: max(yaws.values(), default=0) + 1 + n for n, x in enumerate(rest)}
    for number, (row, cells) in enumerate(rows.items()):
        values, low, high = np.array([[c.value, c.low, c.high] for c in cells.values()], float).T
        at = np.array([places[x] for x in cells]) + 0.25 * (number / len(rows) - 0.5)
        reach = np.nan_to_num([values - low, high - values]).clip(0)
        lines.append(axes.errorbar(at, values, reach, fmt="o", markersize=4, linewidth=1))
        joined, style = np.isin(list(cells), list(yaws)), "--" if row in BASELINES else "-"
        axes.plot(at[joined], values[joined], style, color=lines[-1][0].get_color(), linewidth=1)
    axes.set_xticks(list(places.values()), list(places), parse_math=False)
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
