"""What each input is to give, and the runners that make it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from enface.batch.plan import Job, with_explanations
from enface.batch.runner import Product, Record, Runner
from enface.errors import EnfaceError, OutputError
from enface.frontalizer import Frontalizer
from enface.media.write import check_writable, write_image
from enface.portrait.finish import PLAIN, colour_of
from enface.portrait.result import CROPS, FusedPortrait, Portrait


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

    def __post_init__(self) -> None:
        colour_of(self.background)
        if self.crop not in (None, *CROPS):
            raise ValueError(f"--crop takes {', '.join(CROPS)}, not {self.crop!r}")
        if self.paste and (self.all_faces or self.crop or self.background != PLAIN):
            raise ValueError("--paste goes with none of --all-faces, --crop and --background")

    def checked(self, jobs: list[Job]) -> list[Job]:
        """The jobs, as far as this order can be carried out on them."""
        if len(jobs) == 1 and not (jobs[0].is_film or jobs[0].problem):
            check_writable(jobs[0].target, transparent=colour_of(self.background) is None)
        return with_explanations(jobs) if self.explain else jobs

    def runner(self, frontalizer: Frontalizer) -> Runner:
        """For jobs of one photo or video."""

        def options(job: Job) -> str:
            networks = frontalizer.set_fingerprint if job.is_film else frontalizer.fingerprint
            return f"{networks} {self._shaping}"

        def make(job: Job) -> Sequence[Product | EnfaceError]:
            if job.is_film:
                if self.background != PLAIN or self.crop or self.paste or self.explain:
                    raise OutputError("--background, --crop, --paste and --explain are for photos")
                films = frontalizer.films(job.source, None if self.all_faces else self.face)
                return [Product(*film) for film in films]
            if self.all_faces:
                return [*map(self._product, frontalizer.each_face(job.source))]
            portray = frontalizer.paste if self.paste else frontalizer.frontalize
            return [self._product(portray(job.source, self.face))]

        return Runner(make, options, self.all_faces, self.overwrite, self.explain)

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

    def _product(self, portrait: Portrait | EnfaceError) -> Product | EnfaceError:
        if isinstance(portrait, EnfaceError):
            return portrait
        finished = portrait if self.paste else portrait.finished(self.background, self.crop)
        return Product(
            portrait.facts(),
            partial(write_image, finished.image),
            report_of(portrait) if isinstance(portrait, FusedPortrait) else None,
            partial(write_image, portrait.explained().image) if self.explain else None,
        )


def report_of(portrait: FusedPortrait) -> Record:
    views = [
        view._asdict() | {"box": view.box._asdict(), "pose": view.pose._asdict()}
        for view in portrait.views
    ]
    dropped = [drop._asdict() for drop in portrait.dropped]
    return {"views": views, "dropped": dropped, "failures": sum(drop["failed"] for drop in dropped)}
