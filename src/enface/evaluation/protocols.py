"""The papers' protocols. A photo in which no face is found counts as a miss."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from enface.data.layouts.items import DataSet, Item, MediaSet, Medium
from enface.errors import DataError
from enface.evaluation import metrics
from enface.evaluation.evaluator import MOST_TURN, UNTOUCHED, Evaluator, Located, Reading
from enface.evaluation.results import ALL, Probe, Scores, Section, cosines, matrix
from enface.faces.recogniser import unit

_SET, _SETS_EACH = 16, 2


def _tested(data: DataSet, evaluator: Evaluator) -> list[Item]:
    items = [item for item in data.items() if item.role != "none"]
    evaluator.locate(items)
    return items


def _frontality(view: Located) -> tuple[bool, float]:
    return not view.item.target, view.head.turn if view.item.yaw is None else abs(view.item.yaw)


def _real_fronts(
    evaluator: Evaluator, views: Sequence[Located]
) -> dict[str, tuple[Located, Reading]]:
    """Each person's most frontal view, untouched."""
    fronts = {view.item.person: view for view in sorted(views, key=_frontality, reverse=True)}
    readings = evaluator.each(lambda view: evaluator.read([view], [UNTOUCHED]), fronts.values())
    return {person: (fronts[person], next(readings)) for person in fronts}


def _identify(
    section: Section,
    measure: str,
    probes: Sequence[tuple[Probe, Reading]],
    gallery: Sequence[tuple[str, Reading]],
    untouched: bool,
) -> None:
    """The gallery is people with their readings. An `untouched` one serves every row."""
    (listed, asked), (people, enrolled) = zip(*probes, strict=True), zip(*gallery, strict=True)
    mated = np.equal.outer([probe.person for probe in listed], people)
    section.gallery = len(set(people))
    for critic in section.evaluator.critics:
        hits, likeness = {}, {}
        for row in section.evaluator.rows:
            known = matrix(enrolled, UNTOUCHED if untouched else row, critic)
            scores = cosines(matrix(asked, row, critic), known)
            hits[row] = metrics.ranks(scores, mated) == 1
            likeness[row] = (scores * mated).sum(1) / mated.sum(1).clip(1)
        for name, rows in ((measure, hits), ("cosine", likeness)):
            section.add_scores(Scores(name, critic, listed, rows), pooled=True)


def by_yaw(data: DataSet, evaluator: Evaluator) -> Iterator[Section]:
    """PFT-GAN's Tables 1 to 4: every other photo against one real frontal photo a person."""
    photos = [
        i for i in _tested(data, evaluator) if all(v.time is None for v in evaluator.views[i])
    ]
    named = {item.person for item in photos if item.role == "gallery"}
    enrolling = [i for i in photos if i.role == ("gallery" if i.person in named else "any")]
    fronts = _real_fronts(evaluator, [view for item in enrolling for view in evaluator.views[item]])
    enrolled = {view.item for view, _ in fronts.values()}
    known = named | fronts.keys()
    items = [i for i in photos if i.role != "gallery" and i not in enrolled and i.person in known]
    if not items or len(fronts) < 2:
        return
    section, probes = Section(data.name, "Rank-1 by yaw", evaluator), []
    readings = evaluator.each(lambda item: evaluator.read(evaluator.views[item]), items)
    for place, (item, reading) in enumerate(zip(items, readings, strict=True)):
        real = fronts[item.person][1].crops[UNTOUCHED] if item.person in fronts else None
        section.note(reading, item.person, real, place, len(items))
        measured = (np.degrees(view.head.angles[0]) for view in evaluator.views[item])
        yaw = next(measured, None) if item.yaw is None else item.yaw
        group = "no face" if yaw is None else f"{min(round(abs(yaw) / 15) * 15, 90)}°"
        probes.append((Probe(item.person, group, (item.path,)), reading))
    _identify(section, "rank-1, %", probes, [(p, r) for p, (_, r) in fronts.items()], True)
    yield section


def by_sets(data: DataSet, evaluator: Evaluator) -> Iterator[Section]:
    """The set paper's Tables 1, 3 and 4, as on Honda/UCSD.

    A set's most frontal view is held out as its target, and up to 32 others make sets of 16. The
    gallery is the data set's gallery sets, or else each person's real frontal photo.
    """
    sets: dict[tuple[str, str, bool], list[Located]] = defaultdict(list)
    for item in _tested(data, evaluator):
        sets[item.person, item.set, item.role == "gallery"] += evaluator.views[item]
    trials, targets, rng = [], [], np.random.default_rng(0)
    for (person, _, enrols), views in sets.items():
        if views:
            target, *rest = sorted(views, key=_frontality)
            targets.append(target)
            drawn = [rest[index] for index in rng.permutation(len(rest))]
            for number in range(min(max(len(rest) // _SET, len(rest) > 1), _SETS_EACH)):
                trials.append((person, enrols, target, drawn[number * _SET :][:_SET]))
    if all(enrols for _, enrols, _, _ in trials):
        return

    def read(trial: tuple[str, bool, Located, list[Located]]) -> tuple[Reading, Reading]:
        *_, target, views = trial
        is_frontal = target.head.turn < MOST_TURN
        return evaluator.read(views), evaluator.read([target] * is_frontal, [UNTOUCHED])

    section, probes, gallery = Section(data.name, "Sets", evaluator), [], []
    for place, (reading, real) in enumerate(evaluator.each(read, trials)):
        person, enrols, _, views = trials[place]
        section.note(reading, person, real.crops.get(UNTOUCHED), place, len(trials))
        if enrols:
            gallery.append((person, reading))
        else:
            files = tuple(sorted({view.item.path for view in views}))
            probes.append((Probe(person, ALL, files), reading))
    if untouched := not gallery:
        named = [view for view in targets if view.item.role == "gallery"]
        gallery = [(p, r) for p, (_, r) in _real_fronts(evaluator, named or targets).items()]
    if len({person for person, _ in gallery}) > 1:
        _identify(section, "classification accuracy, %", probes, gallery, untouched)
    yield section


def _read_media(section: Section, media: Sequence[Medium]) -> dict[Medium, Reading]:
    evaluator, readings = section.evaluator, {}
    distinct = list(dict.fromkeys(media))
    evaluator.locate(item for medium in distinct for item in medium)
    read = evaluator.each(
        lambda m: evaluator.read([v for item in m for v in evaluator.views[item]]), distinct
    )
    for place, (medium, reading) in enumerate(zip(distinct, read, strict=True)):
        section.note(reading, medium[0].person, None, place, len(distinct))
        readings[medium] = reading
    return readings


def by_pairs(data: DataSet, evaluator: Evaluator) -> Iterator[Section]:
    """LFW's and CFP's verification. Both photos of a pair are frontalized."""
    if not data.pairs:
        return
    section = Section(data.name, "Verification", evaluator)
    readings = _read_media(section, [(item,) for item in data.items()])
    for name, pairs in data.pairs.items():
        same = np.array([pair.first.person == pair.second.person for pair in pairs])
        folds = np.array([pair.fold for pair in pairs])
        probes = [Probe(x.first.person, name, (x.first.path, x.second.path)) for x in pairs]
        if len(set(folds)) < 2:
            raise DataError(f"{data.name}: {name} needs two folds, to set a threshold on the other")
        sides = (
            [readings[pair.first,] for pair in pairs],
            [readings[pair.second,] for pair in pairs],
        )
        for critic in evaluator.critics:
            right = {}
            for row in evaluator.rows:
                first, second = (matrix(side, row, critic) for side in sides)
                found = first.any(1) & second.any(1)
                right[row] = metrics.verified((first * second).sum(1), same, folds) & found
            section.add_scores(Scores("accuracy, %", critic, probes, right), pooled=False)
    yield section


def by_search(data: DataSet, evaluator: Evaluator) -> Iterator[Section]:
    """IJB-A's search, the set paper's Table 2: one portrait a medium, and their mean embedding."""
    if not data.splits:
        return
    section = Section(data.name, "Open-set search", evaluator)
    listed = [template for split in data.splits for part in split for template in part]
    readings = _read_media(section, [medium for template in listed for medium in template.media])

    def embed(templates: Sequence[MediaSet], row: str, critic: str) -> np.ndarray:
        own = (matrix([readings[m] for m in t.media], row, critic).mean(0) for t in templates)
        return unit(np.stack(np.broadcast_arrays(*own)))

    for row, critic in section.cells():
        values = defaultdict(list)
        for gallery, probes in data.splits:
            scores = cosines(embed(probes, row, critic), embed(gallery, row, critic))
            mated = np.equal.outer([t.person for t in probes], [t.person for t in gallery])
            enrolled = mated.any(1)
            ranks = metrics.ranks(scores[enrolled], mated[enrolled])
            for rank in (1, 5, 10):
                values[f"rank-{rank}"].append(100 * float((ranks <= rank).mean()))
            for fpir in () if enrolled.all() else (0.01, 0.1):
                values[f"TPIR at FPIR {fpir}"].append(100 * metrics.tpir(scores, mated, fpir))
        for group, each in values.items():
            section.add("identified, %", row, critic, metrics.over_splits(each), len(each), group)
    yield section


PROTOCOLS: dict[str, Callable[[DataSet, Evaluator], Iterator[Section]]] = {
    "yaw": by_yaw,
    "sets": by_sets,
    "pairs": by_pairs,
    "search": by_search,
}


def usual_protocols(data: DataSet) -> list[str]:
    """Those that run when the user names none."""
    if data.pairs or data.splits:
        return ["pairs", "search"]
    return ["yaw"] if data.name.startswith("multipie") else ["yaw", "sets"]
