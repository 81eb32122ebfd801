"""The protocols, through the command, on data sets of two people."""

import csv
import json
import re

import pytest
from conftest import FRONT, PROFILE, SIDE, STRANGER, command, make_people, make_video, put
from PIL import Image

torch = pytest.importorskip("torch", reason="needs the train extra")

import huggingface_hub
import layouts_of_makers as layouts

from enface.cli.run import SAMPLE
from enface.errors import ModelError
from enface.evaluation.features import open_features
from enface.media.read import read_image

ROWS = {"no frontalization", "mean embedding", "pooled faces", "shipped"}


def evaluate(data, out, *options, code=0):
    assert command("evaluate --data", data, "-o", out, "--fid none", *options).exit_code == code
    return json.loads((out / "results.json").read_text())


def pick(results, **wanted):
    return [figure for figure in results["figures"] if wanted.items() <= figure.items()]


def test_a_folder_of_people(tmp_path):
    data = make_people(tmp_path / "<b>&")
    Image.new("RGB", (99, 99)).save(data / "al" / "blank.jpg")
    torch.save(layouts.iresnet(), tmp_path / "arc.pth")
    torch.save(layouts.inception(), tmp_path / "inception.pth")
    critics = f"--critic builtin --critic arcface:{tmp_path / 'arc.pth'}"
    results = evaluate(data, tmp_path / "out", critics, "--fid", tmp_path / "inception.pth")

    ranks = pick(results, measure="rank-1, %", critic="builtin", row="shipped")
    by_group = {figure["group"]: figure["value"] for figure in ranks}
    assert (by_group["all"], by_group["no face"]) == (pytest.approx(500 / 6), 0)
    labels = {(f["row"], f["critic"], f["dependent"]) for f in pick(results, measure="cosine")}
    assert labels >= {("shipped", "builtin", True), ("shipped", "arcface", False)}
    assert {row for row, _, dependent in labels if dependent is None} == ROWS - {"shipped"}
    errors = {f["row"]: f["value"] for f in pick(results, protocol="Sets", measure="MSE")}
    assert 0 < errors["shipped"] < errors["no frontalization"]  # The target was held out.
    assert len(pick(results, measure="FID (Inception)", protocol="Sets")) == 3
    assert all(
        f["low"] <= f["value"] + 1e-9 <= f["high"] + 2e-9 for f in results["figures"] if f["low"]
    )

    page = (tmp_path / "out" / "report.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;&amp;" in page
    assert {source[:14] for source in re.findall(r'src="([^"]*)', page)} == {
        "data:image/png",
        "data:image/jpe",
    }


def test_another_methods_pictures_are_scored_by_the_same_protocol(tmp_path):
    data = make_people(tmp_path / "people")
    (data / "bé").rename(data / "=1+1")
    assert command("run", data, "-o", tmp_path / "own").exit_code == 0
    for photo in data.glob("*/*"):  # A method that draws one face, whatever it is shown.
        put(FRONT, tmp_path / "same" / photo.relative_to(data))
    (tmp_path / "same/al/0.jpg").unlink()
    options = (f"--outputs {x}={tmp_path / y}" for x, y in (("own", "own"), ("a_b", "same")))
    results = evaluate(data, tmp_path / "out", *options, f"--outputs copy={data} --protocol yaw")

    def values(measure, kind="figures"):
        listed = (x for x in results[kind] if (x["measure"], x["group"]) == (measure, "all"))
        return {(x["row"], x.get("against")): x["value"] for x in listed}

    ranks, cosines = values("rank-1, %"), values("cosine")
    assert [ranks[row, None] for row in ("shipped", "own", "a_b", "copy")] == [100, 100, 40, 0]
    assert cosines["own", None] == pytest.approx(cosines["shipped", None], abs=0.03)
    assert values("frontal, %")["copy", None] == 0
    assert values("rank-1, %", "differences")["a_b", "shipped"] == -60
    assert "a_b has no picture for 1 of 7 files." in results["notes"]
    assert {figure["gallery"] for figure in results["figures"]} == {2}

    def table(name):
        return [*csv.DictReader((tmp_path / "out" / name).read_text("utf-8-sig").splitlines())]

    own = [x for x in table("scores.csv") if (x["row"], x["measure"]) == ("own", "cosine")]
    assert sum(float(x["value"]) for x in own) / 5 == pytest.approx(cosines["own", None], abs=1e-4)
    assert {x["person"] for x in own} == {"al", "'=1+1"}
    assert len(table("figures.csv")) == len(results["figures"]) + len(results["differences"])
    assert "a\\_b & $40.0$" in (tmp_path / "out/tables.tex").read_text()


@pytest.mark.parametrize(
    ("files", "named"),
    [(["x.png"], "no picture named"), (["al/0.png", "al/0.jpg"], "two pictures")],
)
def test_pictures_that_match_no_photo_or_twice_are_refused(tmp_path, files, named):
    for name in files:
        put(FRONT, tmp_path / "theirs" / name)
    data, theirs = make_people(tmp_path / "people"), f"--outputs x={tmp_path / 'theirs'}"
    result = command("evaluate --fid none --data", data, "-o", tmp_path / "out", theirs)
    assert (result.exit_code, named in result.stderr) == (1, True)


def test_hondas_videos_use_their_training_sets_as_the_gallery(tmp_path):
    for person, views in (("al", (FRONT, SIDE, PROFILE)), ("bo", (STRANGER, SAMPLE, SAMPLE))):
        for part in ("training", "testing"):
            (folder := tmp_path / "honda" / part / person).mkdir(parents=True)
            frames = [Image.open(view).resize((256, 256)) for view in views]
            make_video(folder / "1.mkv", frames, times=[0, 1000, 2000])
    results = evaluate(tmp_path / "honda", tmp_path / "out")
    figures = pick(results, measure="classification accuracy, %")
    assert {(f["row"], f["value"], f["count"]) for f in figures} == {(row, 100, 2) for row in ROWS}
    assert {f["row"] for f in pick(results, measure="testing time, ms")} == ROWS
    assert "Every critic is dependent" in results["notes"][0]


def test_cfp(tmp_path):
    for view, folder, photos in (
        ("F", "frontal", (FRONT, STRANGER)),
        ("P", "profile", (SIDE, SAMPLE)),
    ):
        for person, photo in enumerate(photos, 1):
            put(photo, tmp_path / f"cfp/Data/Images/00{person}/{folder}/01.jpg")
        for fold in (1, 2):
            (split := tmp_path / f"cfp/Protocol/Split/F{view}/0{fold}").mkdir(parents=True)
            (split / "same.txt").write_text(f"{fold},{fold}\n")
            (split / "diff.txt").write_text(f"{fold},{3 - fold}\n")
        lines = (f"{n} ../Data/Images/00{n}/{folder}/01.jpg\n" for n in (1, 2))
        (tmp_path / f"cfp/Protocol/Pair_list_{view}.txt").write_text("".join(lines))
    results = evaluate(tmp_path / "cfp", tmp_path / "out")
    figures = pick(results, measure="accuracy, %", row="shipped")
    assert {f["group"]: f["value"] for f in figures} == {"CFP-FF": 100, "CFP-FP": 100}
    prepare = "prepare --data", tmp_path / "cfp", "-o", tmp_path / "cache"
    assert "is a benchmark" in command(*prepare).stderr
    assert "4 faces" in command(*prepare, "--keep-out 0").stderr
    (tmp_path / "cfp/Data/Images/001/profile/01.jpg").write_bytes(b"")
    results = evaluate(tmp_path / "cfp", tmp_path / "out", code=1)
    assert pick(results, group="CFP-FP", row="shipped")[0]["value"] <= 50


def test_ijba_takes_the_face_in_the_box(tmp_path, two_people):
    root = tmp_path / "ijba"
    for name, photo in (
        ("img/1.JPEG", FRONT),
        ("img/2.jpg", STRANGER),
        ("frames/3_1.png", SIDE),
        ("frames/3_2.png", PROFILE),
    ):
        put(photo, root / name)
    two_people.save(root / "img/4.png")
    header = "TEMPLATE_ID,SUBJECT_ID,FILE,MEDIA_ID,FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT\n"
    galleries = ["1,al,img/1.jpg,1,,,,\n2,bo,img/2.jpg,2,,,,", "1,al,img/1.jpg,1,,,,"]
    probes = "3,al,frame/3_1.png,3,,,,\n3,al,frame/3_2.png,3,,,,\n"
    probes += "4,al,img/4.png,4,125,200,110,140\n5,bo,img/4.png,4,,,,"
    for number, gallery in enumerate(galleries, 1):
        (split := root / f"IJB-A_1N_sets/split{number}").mkdir(parents=True)
        (split / f"search_gallery_{number}.csv").write_text(header + gallery)
        (split / f"search_probe_{number}.csv").write_text(header + probes)
    figures = pick(evaluate(root, tmp_path / "out"), measure="identified, %", row="shipped")
    assert [(f["group"], f["value"], f["count"]) for f in figures] == [
        *((f"rank-{rank}", 100, 2) for rank in (1, 5, 10)),
        *((f"TPIR at FPIR {fpir}", 100, 1) for fpir in (0.01, 0.1)),
    ]


def test_without_a_network_the_rest_is_measured(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    results = evaluate(
        make_people(tmp_path / "people"), tmp_path / "out", "--fid dinov2 --protocol sets"
    )
    assert "No Fréchet distance" in results["notes"][0]
    assert pick(results, measure="SSIM")


def test_dinov2_is_named_as_such():
    try:
        features = open_features("dinov2", "cpu")
    except ModelError:
        pytest.skip("needs facebook/dinov2-small from Hugging Face")
    front, side, blank = features([read_image(FRONT), read_image(SIDE), 0 * read_image(SIDE)])
    assert "DINOv2" in features.name
    assert abs(front - side).sum() < abs(front - blank).sum()


def test_someone_elses_results_are_not_overwritten(tmp_path):
    (tmp_path / "results.json").write_text("{}")
    assert evaluate(make_people(tmp_path / "people"), tmp_path, code=1) == {}


def test_no_one_is_both_trained_on_and_scored(tmp_path):
    for number in range(5):
        for name, view in (
            (("a", FRONT), ("b", SIDE)) if number % 2 else (("a", STRANGER), ("b", SAMPLE))
        ):
            put(view, tmp_path / "people" / str(number) / f"{name}.jpg")
    options = "--width 0.06 --views 2 --batch-size 2 --steps 1"
    told = command("train set-unet --data", tmp_path / "people", "-o", tmp_path / "run", options)
    assert "2 of 5 people are kept out" in told.stderr
    moved, model = (tmp_path / "people").rename(tmp_path / "moved"), ("--model", tmp_path / "run")
    for flag, count in (("", 2), ("--trained-people", 5)):
        results = evaluate(moved, tmp_path / f"out{count}", *model, "--protocol yaw", flag)
        assert pick(results, measure="cosine", group="all")[0]["count"] == count
        assert any("left out 3 people" in note for note in results["notes"]) == (not flag)

    for name, view in (("a", FRONT), ("b", SIDE)):
        put(view, tmp_path / "others" / "new" / f"{name}.jpg")
    further = "train set-unet --data", tmp_path / "others", "--init", tmp_path / "run"
    command(*further, "-o", tmp_path / "further", options, "--keep-out 0")
    results = evaluate(moved, tmp_path / "out", "--model", tmp_path / "further", "--protocol yaw")
    assert any("left out 3 people" in note for note in results["notes"])
