"""The papers' models that come with the package."""

import shutil

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, STRANGER, command, difference, records
from PIL import Image

import enface
from enface.faces.align import TIGHT
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.matting.cutout import Cutout
from enface.matting.network import segment
from enface.zoo.models import PAINTERS, Models, shipped_file


def embedding(frontalizer, image):
    five = frontalizer.detect(image)[0].five
    return Recogniser(choose(BUILTIN)).read(TIGHT.crop(Pyramid.read(image), five))


@pytest.mark.parametrize(("model", "views"), [("pft-gan", [SIDE]), ("set-unet", [SIDE, PROFILE])])
def test_a_papers_model_turns_its_person_to_the_front(frontalizer, model, views):
    image = enface.fuse(views, model=model, same_person=True).image
    assert abs(frontalizer.detect(image)[0].pose.yaw) < 8
    made, own, other = (embedding(frontalizer, x) for x in (image, FRONT, STRANGER))
    assert np.dot(made, own) > np.dot(made, other) + 0.1


def test_the_set_model_lets_no_background_through(frontalizer):
    photo = np.asarray(Image.open(SIDE))
    head = Finder(Models()).find(pyramid := Pyramid(photo))[0]
    person = Cutout.of(photo, head, segment(Models()["matte"], pyramid, head)).figure[..., 3:]
    green = np.where(person > 127, photo, np.uint8([30, 200, 30]))
    plain, changed = (enface.fuse([x], model="set-unet").image for x in (photo, green))
    assert difference(plain, changed) < 4


@pytest.mark.parametrize("model", PAINTERS)
def test_the_commands_take_its_name_even_for_a_folder_of_that_name(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / model).mkdir()
    assert command("run", SIDE, f"-o {model} --model {model}").exit_code == 0
    assert (tmp_path / model / "side.png").exists()
    listed = {row["role"]: row for row in records(command("models --json"))}
    assert listed[model]["training"]["steps"] > 0


def test_a_users_run_of_that_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pft-gan").mkdir()
    shutil.copy(shipped_file("set-unet"), "pft-gan")
    assert Models("pft-gan").generator == "set-unet"
