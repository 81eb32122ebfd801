"""What each input is to give, and the runners that make it."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from enface.batch.plan import Job, with_explanations
from enface.batch.runner import JsonLine, Product, Runner
from enface.errors import EnfaceError, OutputError
from enface.frontalizer import Frontalizer
from enface.media.write import check_writable, encode, write_image
from enface.portrait.finish import PLAIN, colour_of
from enface.portrait.found import listed
from enface.portrait.result import CROPS, FusedPortrait, Portrait

_GRID = 33


@dataclass(frozen=True)
class Order:
    """The options of `run` and `fuse` that are not a `Frontalizer`'s."""

    face: int = 1
    all_faces: bool = False
    background: str = PLAIN
    crop: str | None = None
    paste: bool = False
    explain: bool = False
    overwrite: bool = False
    same_person: bool = False
    geometry: bool = False

    def __post_init__(self) -> None:
        colour_of(self.background)
        if self.crop not in (None, *CROPS):
            raise ValueError(f"--crop takes {', '.join(CROPS)}, not {self.crop!r}")
        if self.paste and (self.all_faces or self.crop or self.background != PLAIN):
            raise ValueError("--paste goes with none of --all-faces, --crop and --background")
        if self.paste and self.geometry:
            raise ValueError("give --paste or --geometry, not both")

    def checked(self, jobs: list[Job]) -> list[Job]:
        """The jobs, as far as this order can be carried out on them."""
        for job in jobs:
            if not (job.is_film or job.problem):
                check_writable(job.target, transparent=colour_of(self.background) is None)
            if job.box and (self.all_faces or self.face != 1 or job.is_film):
                raise OutputError(f"{job.source}: a box is for one face of a photo, with no --face")
        return with_explanations(jobs) if self.explain else jobs

    def runner(self, frontalizer: Frontalizer) -> Runner:
        """For jobs of one photo or video."""

        def options(job: Job) -> str:
            networks = frontalizer.set_fingerprint if job.is_film else frontalizer.fingerprint
            return f"{networks} {self._shaping} {job.box}"

        def make(job: Job) -> Sequence[Product | EnfaceError]:
            if job.is_film:
                if self.background != PLAIN or self.crop or self.paste or self.explain:
                    raise OutputError("--background, --crop, --paste and --explain are for photos")
                films = frontalizer.films(job.source, None if self.all_faces else self.face)
                return [Product(*film) for film in films]
            if self.all_faces:
                return [*map(self._product, frontalizer.each_face(job.source))]
            return [self._product(self._drawn(frontalizer, job))]

        return Runner(
            make, None if self.geometry else options, self.all_faces, self.overwrite, self.explain
        )

    def portrait(self, frontalizer: Frontalizer, job: Job) -> Portrait:
        """One photo's finished portrait, which is not written."""
        return self._finished(self._drawn(frontalizer, job))

    def set_runner(self, frontalizer: Frontalizer, like: Path | None, resumes: bool) -> Runner:
        """For jobs of one set."""

        def make(job: Job) -> Sequence[Product | EnfaceError]:
            if self.all_faces:
                return [*map(self._product, frontalizer.each_person(job.files))]
            return [self._product(frontalizer.fuse(job.files, like, self.same_person))]

        options = f"{frontalizer.set_fingerprint} {self._shaping}" if resumes else None
        digested = (lambda _: options) if options else None
        return Runner(make, digested, self.all_faces, self.overwrite, self.explain)

    @property
    def _shaping(self) -> str:
        return repr(replace(self, overwrite=False, explain=False))

    def _drawn(self, frontalizer: Frontalizer, job: Job) -> Portrait:
        portray = frontalizer.paste if self.paste else frontalizer.frontalize
        return portray(job.source, self.face, job.box)

    def _finished(self, portrait: Portrait) -> Portrait:
        return portrait if self.paste else portrait.finished(self.background, self.crop)

    def _product(self, portrait: Portrait | EnfaceError) -> Product | EnfaceError:
        if isinstance(portrait, EnfaceError):
            return portrait
        finished = self._finished(portrait)
        report = report_of(portrait) if isinstance(portrait, FusedPortrait) else None
        report = _geometry(finished) if self.geometry else report
        return Product(
            portrait.facts() | _landmarks(finished),
            partial(write_image, finished.image),
            report,
            partial(write_image, portrait.explained().image) if self.explain else None,
        )


def _landmarks(portrait: Portrait) -> JsonLine:
    is_known = portrait.finish and portrait.drawing.layers
    return {"landmarks": listed(portrait.landmarks)} if is_known else {}


def _geometry(portrait: Portrait) -> JsonLine:
    """The matte, and both mappings as grids of points."""
    line = np.linspace(0, portrait.image.width - 1, _GRID)
    drawn = np.dstack(np.meshgrid(line, line)).reshape(-1, 2)
    found = portrait.to_photo(drawn)
    lines = np.linspace(np.nanmin(found, 0), np.nanmax(found, 0), _GRID).T
    seen = np.dstack(np.meshgrid(*lines)).reshape(-1, 2)
    return {
        "matte": base64.b64encode(encode(Image.fromarray(portrait.matte))).decode(),
        "to_photo": listed(np.hstack([drawn, found])),
        "from_photo": listed(np.hstack([seen, portrait.from_photo(seen)])),
    }


def report_of(portrait: FusedPortrait) -> JsonLine:
    """The views that were fused and those left out, for `--json`."""
    views = [
        view._asdict() | {"box": view.box._asdict(), "pose": view.pose._asdict()}
        for view in portrait.views
    ]
    dropped = [drop._asdict() for drop in portrait.dropped]
    return {"views": views, "dropped": dropped, "failures": sum(drop["failed"] for drop in dropped)}
