"""The `prepare`, `relabel`, `train` and `export` commands. They import torch only when called."""

from pathlib import Path
from typing import Annotated, Any

import typer

from enface.cli.options import (
    DATA_HELP,
    DetectorOption,
    Device,
    LightOption,
    ModelOption,
    exit_on_error,
    needing,
    say,
    track,
)
from enface.faces.finder import Finder
from enface.zoo.models import Models


def _setting(text: str, *names: str, panel: str | None = None) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


_PAPERS, _PFT, _SET, _VGG = "Both papers", "pft-gan", "set-unet", "vgg-simplex"
KeepOutOption = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=0.9,
        help="The share of people kept out for evaluation, where the data has no split.",
        show_default="0.1; all of a benchmark",
    ),
]


def prepare(
    data: Annotated[list[str], typer.Option(help=DATA_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", help="The prepared folder to make.")],
    teachers: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Label with these, to retrain the shipped networks."
        ),
    ] = None,
    detector: DetectorOption = None,
    normal_light: LightOption = 7,
    keep_out: KeepOutOption = None,
) -> None:
    """Find and align the training faces, once. Run it again to finish, or to take in changes."""
    with needing("train"):
        if teachers is None:
            from enface.data.layouts import open_data
            from enface.data.layouts.split import for_training
            from enface.data.people_cache.gather import gather

            data_sets = [for_training(open_data(x, normal_light), keep_out, say) for x in data]
            faces = gather(data_sets, out, detector, track, say)
        elif len(data) > 1 or detector:
            raise typer.BadParameter("--teachers takes one --data, and no --detector")
        else:
            from enface.data.teacher_labels import prepare

            faces = prepare.prepare(Path(data[0]), teachers, out, track)
        say(f"{out}: {faces} faces")


def relabel(
    data: Annotated[Path, typer.Option(help="A folder made by `enface prepare --teachers`.")],
    model: ModelOption = None,
) -> None:
    """Label the prepared profiles, and the scenes' false faces, with trained networks."""
    with needing("train"):
        from enface.data.teacher_labels import prepared, relabel

        finder = Finder(Models(model, threads=1))
        say(f"{data}: {relabel.relabel(prepared.Prepared(data), finder, track)} trusted faces")


def train(
    context: typer.Context,
    preset: Annotated[
        str,
        typer.Argument(
            help="pft-gan, set-unet, vgg-simplex, portrait, fusion, detector, geometry, matte, "
            "light, eyes, outline, retouch, likeness or recogniser."
        ),
    ],
    data: Annotated[list[str] | None, _setting(f"{DATA_HELP} Or a prepared folder.")] = None,
    out: Annotated[
        Path | None, _setting("The run's folder; it then works as --model.", "--out", "-o")
    ] = None,
    config: Annotated[Path | None, _setting("A TOML file of these options. Flags win.")] = None,
    init: Annotated[str | None, _setting("Start from a run's folder, or from `shipped`.")] = None,
    steps: Annotated[int | None, _setting("How many in all.")] = None,
    batch_size: Annotated[int | None, _setting("For each process.")] = None,
    rate: Annotated[float | None, _setting("The peak learning rate.")] = None,
    momentum: Annotated[float | None, _setting("Muon's, and Adam's first beta.")] = None,
    optimiser: Annotated[str | None, _setting("adam or muon.")] = None,
    seed: Annotated[int | None, _setting("For the first weights and the samples.")] = None,
    precision: Annotated[str | None, _setting("auto, bf16 or fp32.")] = None,
    device: Annotated[Device | None, _setting("Where to train.")] = None,
    workers: Annotated[int | None, _setting("Extra processes that make samples.")] = None,
    echo: Annotated[int | None, _setting("How often each batch is used, on average.")] = None,
    save_steps: Annotated[int | None, _setting("Steps between checkpoints.")] = None,
    minutes: Annotated[float | None, _setting("Save and stop after this long.")] = None,
    finish: Annotated[
        bool | None, _setting("Let the rate fall to its end within --minutes.", "--finish")
    ] = None,
    cuda_graph: Annotated[
        bool | None, _setting("Record one step on a GPU, and replay it.", "--cuda-graph")
    ] = None,
    validate_on: Annotated[
        str | None, _setting("Other people, to score each save on. The best goes to RUN/best.")
    ] = None,
    critic: Annotated[str | None, _setting("The recogniser that scores them.")] = None,
    resume_changed: Annotated[
        bool, typer.Option("--resume-changed", help="Go on although the settings have changed.")
    ] = False,
    keep_out: KeepOutOption = None,
    detector: DetectorOption = None,
    normal_light: Annotated[int | None, _setting("Multi-PIE's normal illumination.")] = None,
    width: Annotated[float | None, _setting("A share of the channels.", panel=_PAPERS)] = None,
    synthetic: Annotated[
        float | None, _setting("The share of samples that are turned in 3D.", panel=_PAPERS)
    ] = None,
    reconstruction: Annotated[
        float | None, _setting("The pixel loss's weight.", panel=_PAPERS)
    ] = None,
    adversarial: Annotated[float | None, _setting("The GAN loss's weight.", panel=_PAPERS)] = None,
    loss_network: Annotated[
        str | None, _setting("The recogniser in the losses.", panel=_PAPERS)
    ] = None,
    encoder: Annotated[
        list[str] | None, _setting("A recogniser; repeat for more.", panel=_PFT)
    ] = None,
    fat: Annotated[bool | None, _setting("The FAT modules.", "--fat/--no-fat", panel=_PFT)] = None,
    seed_size: Annotated[int | None, _setting("8, 16 or 32.", panel=_PFT)] = None,
    identity: Annotated[float | None, _setting("The identity loss's weight.", panel=_PFT)] = None,
    r1: Annotated[float | None, _setting("The R1 penalty's weight.", panel=_PFT)] = None,
    views: Annotated[str | None, _setting("16, or a range such as 7-12.", panel=_SET)] = None,
    attention: Annotated[
        bool | None, _setting("Or a plain mean.", "--attention/--no-attention", panel=_SET)
    ] = None,
    cut_out: Annotated[
        bool | None, _setting("Take the views' backgrounds away.", "--cut-out", panel=_SET)
    ] = None,
    feature_matching: Annotated[float | None, _setting("Its weight.", panel=_SET)] = None,
    triplet: Annotated[float | None, _setting("The triplet loss's weight.", panel=_SET)] = None,
    margin: Annotated[float | None, _setting("The triplet loss's margin.", panel=_SET)] = None,
    features: Annotated[int | None, _setting("The embedding's length.", panel=_VGG)] = None,
    radius: Annotated[float | None, _setting("The simplex's radius.", panel=_VGG)] = None,
    guided: Annotated[
        bool | None, _setting("Give each block the teacher's map.", "--guided", panel="likeness")
    ] = None,
) -> None:
    """Train one network. The same command resumes an interrupted run.

    An option that is not given has the preset's value.

    Example: `enface train pft-gan --data people/ -o run --width 0.25`
    """
    flags = {
        name: value
        for name, value in context.params.items()
        if name not in ("preset", "config", "resume_changed") and value not in (None, (), [])
    }
    with needing("train"):
        from enface.evaluation.validation import validator_of
        from enface.runs.launch import launch, resolve_settings

        with exit_on_error(2):
            settings = resolve_settings(preset, config, flags)
            validator = validator_of(preset, settings)
        launch(preset, settings, track, say, resume_changed, validator)


def export(
    source: Annotated[
        str,
        typer.Argument(help="A run, a recogniser such as arcface:backbone.pth, or mtcnn:FOLDER."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="An .onnx file; a folder for MTCNN.")],
) -> None:
    """Write a network as ONNX in full precision, after checking it against torch."""
    with needing("train"):
        from enface.runs.convert import convert

        for path, gap in convert(source, out).items():
            say(f"{path}: differs from torch by at most {gap:.1e} of an output's range")
