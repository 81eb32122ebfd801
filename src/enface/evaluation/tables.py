"""An evaluation's figures as tables: laid out for the page, and as CSV and LaTeX."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from enface import __version__
from enface.evaluation.results import ALL, Difference, Figure, Section, as_numbers
from enface.files import atomic

_TEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "°": r"\textdegree{}",
    "\n": " ",
}


class Table(NamedTuple):
    """Figures with one title, as the page and the LaTeX file show them."""

    title: str
    rows: dict[str, dict[str, Figure | Difference]]
    """Then by column."""
    plotted: bool

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for cells in self.rows.values() for column in cells))


def tables_of(section: Section) -> list[Table]:
    """The matrices of methods by critics, those by group, the paired differences, and the rest."""
    tables: dict[tuple[int, str], dict[str, dict[str, Figure | Difference]]] = defaultdict(dict)
    for figure in section.figures:
        if figure.critic is None:
            key, column = (3, "Images and time"), figure.measure
        elif figure.group == ALL:
            key, column = (0, f"{figure.measure}, by critic"), figure.critic
        else:
            key, column = (1, f"{figure.measure}; critic {figure.critic}"), figure.group
        tables[key].setdefault(figure.row, {})[column] = figure
    for gap in section.differences:
        key = 2, f"Paired differences in {gap.measure}; critic {gap.critic}"
        tables[key].setdefault(f"{gap.row} less {gap.against}", {})[gap.group] = gap
    plotted = 1 if any(place == 1 for place, _ in tables) else 0
    in_order = sorted(tables.items(), key=lambda table: table[0][0])
    return [Table(title, rows, place == plotted) for (place, title), rows in in_order]


def number(value: float) -> str:
    """With about three digits that matter."""
    return f"{value:.{1 if abs(value) >= 10 else 4 if abs(value) < 0.1 else 3}f}"


def figure_lines(sections: Sequence[Section]) -> Iterator[dict[str, Any]]:
    """Each figure, and then each paired difference, which has the row that it is `against`."""
    for section in sections:
        for figure in (*map(asdict, section.figures), *map(asdict, section.differences)):
            yield {**_heading(section), "gallery": section.gallery, **figure}


def score_lines(sections: Sequence[Section]) -> Iterator[dict[str, Any]]:
    """Each probe's score, by each row and critic."""
    for section in sections:
        for measure, critic, probes, rows in section.scores:
            shared = _heading(section) | {"measure": measure, "critic": critic}
            for row, values in rows.items():
                for probe, value in zip(probes, as_numbers(values).round(5).tolist(), strict=True):
                    files = " | ".join(map(str, probe.files))
                    yield shared | probe._asdict() | {"files": files, "row": row, "value": value}


def _heading(section: Section) -> dict[str, Any]:
    return {"enface": __version__, "data": section.data, "protocol": section.protocol}


def write_csv(path: Path, columns: str, lines: Iterable[dict[str, Any]]) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(names := columns.split())
        for line in lines:
            cells = map(line.get, names)
            writer.writerow(
                re.sub(r"^(?=\s*[=+@-])", "'", x) if isinstance(x, str) else x for x in cells
            )


def as_latex(sections: Sequence[Section]) -> str:
    """Every table as a booktabs float, with each interval in brackets."""
    lines = [f"% enface {__version__}. Needs \\usepackage{{booktabs}}."]
    for section in sections:
        for table in tables_of(section):
            columns = table.columns
            gallery = f", {section.gallery} people in the gallery" if section.gallery else ""
            caption = f"{section.protocol} on {Path(section.data).name}{gallery}: {table.title}"
            lines += [
                "",
                r"\begin{table}\centering\small",
                rf"\caption{{{_tex(caption)}}}",
                rf"\begin{{tabular}}{{l{'r' * len(columns)}}}\toprule",
                " & ".join(["", *map(_tex, columns)]) + r" \\ \midrule",
                *(
                    " & ".join([_tex(row), *(_cell(cells.get(x)) for x in columns)]) + r" \\"
                    for row, cells in table.rows.items()
                ),
                r"\bottomrule\end{tabular}\end{table}",
            ]
    return "\n".join([*lines, ""])


def _cell(figure: Figure | Difference | None) -> str:
    if figure is None:
        return ""
    if figure.low is None or figure.high is None:
        return f"${number(figure.value)}$"
    return f"${number(figure.value)}$ {{\\tiny$[{number(figure.low)}, {number(figure.high)}]$}}"


def _tex(text: str) -> str:
    return text.translate(str.maketrans(_TEX))
