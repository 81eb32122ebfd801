"""Enrolment and search, and the gallery's file."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from conftest import FRONT, SIDE, STRANGER, command, make_people, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import enface
from enface.cli.run import SAMPLE
from enface.faces.evidence import needed
from enface.gallery.threshold import CALIBRATION
from enface.zoo.models import SHIPPED, shipped_digests

WRITER = """
import os, sys, numpy as np, enface
def sets(tag):
    for number in range(3000):
        if tag == "killed" and number == 2900:
            os._exit(9)
        yield f"{tag}{number}", np.ones(256)
enface.Gallery(sys.argv[1]).add(sets(sys.argv[2]))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.db"


def writer(path, tag):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, tag])


@pytest.mark.parametrize("template", ["both", "views", "portrait"])
def test_enrol_identify_and_verify(path, frontalizer, template):
    with enface.Gallery(path, template=template, frontalizer=frontalizer) as gallery:
        assert gallery.identify(FRONT).candidates == ()
        gallery.enroll("Al", [SIDE, ImageOps.mirror(Image.open(SIDE))])
    with enface.Gallery(path, frontalizer=frontalizer) as gallery:
        assert gallery.identify(FRONT).name == "Al"
        stranger = gallery.identify(STRANGER)
        assert (bool(stranger), stranger.name, stranger.candidates[0].name) == (False, None, "Al")
        assert gallery.verify("Al", FRONT)
        assert not gallery.verify("Al", SAMPLE)
        assert [image.size for image in gallery.portraits("Al")] == [(256, 256)]


def test_the_commands(path, tmp_path):
    root = make_people(tmp_path / "people")
    assert command("identify", FRONT, "-g", path).exit_code == 2
    assert not path.exists()
    assert command("enroll --each", root, "-g", path).exit_code == 0
    assert command("enroll", FRONT, "--name al -g", path).exit_code == 0
    assert command("people -g", path).stdout == "al\t2\nbé\t1\n"
    assert [r["name"] for r in records(command("identify --each", root, "-g", path, "--json"))] == [
        "al",
        "bé",
    ]
    assert command("verify", SAMPLE, "--name be\u0301 -g", path).stdout.startswith("match")
    assert command("forget bé -g", path).exit_code == 0
    assert command("identify", SAMPLE, "-g", path).stdout.startswith("unknown")
    assert "no one named" in command("verify", SAMPLE, "--name bé -g", path).stderr
    result = command("identify", FRONT, tmp_path / "missing.jpg", "-g", path)
    assert (result.exit_code, result.stdout[:2], "missing.jpg" in result.stderr) == (1, "al", True)


@given(st.integers(0, 999), st.integers(1, 6))
def test_search_agrees_with_a_plain_loop(tmp_path_factory, seed, top):
    rng = np.random.default_rng(seed)
    sets = [(f"'); {rng.integers(5)}", rng.normal(size=256)) for _ in range(12)]
    probe, best = rng.normal(size=256), {}
    for name, template in sets:
        score = template @ probe / np.linalg.norm(template) / np.linalg.norm(probe)
        best[name] = max(best.get(name, -1), score)
    with enface.Gallery(tmp_path_factory.mktemp("gallery") / "g.db") as gallery:
        gallery.add(sets)
        found = gallery.search(probe, top).candidates
    assert [name for name, _ in found] == sorted(best, key=best.get, reverse=True)[:top]
    assert [score for _, score in found] == pytest.approx(
        [best[name] for name, _ in found], abs=1e-5
    )


def test_the_threshold_allows_for_the_gallerys_size():
    rng = np.random.default_rng(0)
    for size in (1, 300):
        strangers = rng.normal(0.05, 0.1, (20_000, size)).max(1)
        assert (strangers > needed(0.02, size, (0.05, 0.1))).mean() == pytest.approx(
            0.02, abs=0.004
        )


def test_recognisers_are_not_mixed(path, tmp_path):
    with enface.Gallery(path) as gallery:
        gallery.enroll("Al", FRONT)
    other = shutil.copy(SHIPPED / "recogniser.onnx", tmp_path)
    with open(other, "ab") as file:
        file.write(b"\x32\x01x")  # Another doc string, so another file.
    before = path.read_bytes()
    for line in ("enroll --name Bo", "identify", "verify --name Al --threshold 0"):
        result = command(line, STRANGER, "-g", path, "--recogniser", other)
        assert (result.exit_code, "another recogniser" in result.stderr) == (2, True)
    assert path.read_bytes() == before
    with enface.Gallery(tmp_path / "own.db", other) as gallery:
        gallery.enroll("Al", FRONT)
        assert gallery.identify(SIDE, threshold=0.3)
        with pytest.raises(enface.GalleryError, match="threshold"):
            gallery.identify(SIDE)


def test_nothing_of_a_deleted_person_stays(path):
    rng = np.random.default_rng(0)
    with enface.Gallery(path) as gallery:
        gallery.add((f"before {n}", rng.normal(size=256)) for n in range(200))
        gallery.enroll("Unusual Name", FRONT)
        gallery.add((f"after {n}", rng.normal(size=256)) for n in range(200))
        with closing(sqlite3.connect(path)) as database:
            (row,) = database.execute("SELECT template, jpeg FROM sets JOIN portraits USING (id)")
        traces = [b"Unusual", row[0][:24], row[1][-900:-876]]
        assert all(trace in path.read_bytes() for trace in traces)
        gallery.delete("Unusual Name")
        assert len(gallery.people()) == 400
    assert not any(trace in path.read_bytes() for trace in traces)
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_two_writers_and_a_killed_one(path):
    assert [process.wait() for process in [writer(path, "a"), writer(path, "b")]] == [0, 0]
    with enface.Gallery(path) as gallery:
        gallery.search(np.ones(256))
        assert writer(path, "killed").wait() == 9
        assert path.with_name("people.db-journal").exists()
        assert {name[0] for name in gallery.people()} == {"a", "b"}
        assert len(gallery.people()) == 6000
        with enface.Gallery(path) as other:
            other.add([("new", -np.ones(256))])
        assert gallery.search(-np.ones(256)).name == "new"


@pytest.mark.parametrize("script", ["CREATE TABLE mine (x)", None])
def test_another_file_is_refused_and_kept(path, script):
    if script:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        path.write_bytes(FRONT.read_bytes())
    before = path.read_bytes()
    assert command("enroll", FRONT, "--name Al -g", path).exit_code == 2
    assert path.read_bytes() == before


def test_a_gallery_of_format_1_opens(path):
    """Galleries hold the built-in recogniser's templates, so new weights need a migration."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA application_id = 1701733985; PRAGMA user_version = 1;
            CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
            CREATE TABLE sets (id INTEGER PRIMARY KEY, name TEXT NOT NULL, template BLOB NOT NULL);
            CREATE TABLE portraits (id INTEGER PRIMARY KEY REFERENCES sets ON DELETE CASCADE,
                jpeg BLOB);
            INSERT INTO settings VALUES ('recogniser', 'builtin'), ('template', 'views'),
                ('digest', 'dda87b942c6dd2ccf287c53aea7510f18f3a69c94f29468ed2fd40779b37a54e');
            INSERT INTO sets VALUES (1, 'Al', x'0000803f00000000');
        """)
    with enface.Gallery(path) as gallery:
        assert gallery.search(np.array([1, 0]), threshold=0.5).candidates == (("Al", 1),)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(enface.GalleryError, match="format 2"):
        enface.Gallery(path)


@pytest.mark.parametrize(
    "typed", ["ada lovelace", "Ada  Lovelace", "Ada\u00a0Lovelace", "ADA LOVELACE\u200e"]
)
def test_one_name_is_one_person(path, typed):
    with enface.Gallery(path) as gallery:
        gallery.add([("Ada Lovelace", np.ones(4)), (typed, np.arange(4))])
        assert gallery.people() == {"Ada Lovelace": 2}
        assert (gallery.delete(typed), gallery.people()) == ([], {})


def test_spellings_that_are_stored_apart_stay_apart(path):
    with enface.Gallery(path) as gallery:
        gallery.add([("Ada", np.ones(4)), ("x", np.ones(4))])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE sets SET name = 'ada' WHERE name = 'x'")
    assert "may mean 'Ada' or 'ada'" in command("forget ADA -g", path).stderr
    assert "'ada' is still in the gallery" in command("forget Ada -g", path).stderr
    assert command("people -g", path).stdout == "ada\t1\n"


def test_enrolling_a_folder_again_adds_nothing_and_passes_over_what_is_no_person(path, tmp_path):
    root = make_people(tmp_path / "people")
    shutil.copytree(root / "al", root / "@eaDir")
    shutil.copytree(root / "al", root / "a\x01")
    for _ in range(2):
        result = command("enroll --each", root, "-g", path)
        assert (result.exit_code, result.stderr.count("error")) == (1, 1)
        assert command("people -g", path).stdout == "al\t1\nbé\t1\n"


def test_the_thresholds_were_fitted_to_the_shipped_weights():
    assert json.loads(CALIBRATION.read_text())["files"] == shipped_digests(), "run scripts/ship.py"
