"""Data sets in their own layouts. The readers open no image, so the files are empty."""

import csv
import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enface.data.layouts import open_data
from enface.errors import DataError


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def items(spec, **options):
    return list(open_data(str(spec), **options).items())


def test_subfolders_and_videos_are_sets_of_their_own(tmp_path):
    touch(
        tmp_path,
        "al/1.jpg",
        "al/2.PNG",
        "al/trip/1.jpg",
        "al/clip.mp4",
        "al/._1.jpg",
        "al/a.txt",
        "bo/1.jpg",
    )
    sets = Counter((item.person, item.set) for item in items(tmp_path))
    assert sorted((person, count) for (person, _), count in sets.items()) == [
        ("al", 1), ("al", 1), ("al", 2), ("bo", 1)
    ]  # fmt: skip


def test_train_and_test_folders_are_not_people(tmp_path):
    touch(
        tmp_path, "training/al/a.avi", "training/bo/b.avi", "testing/al/c.avi", "testing/cy/d.avi"
    )
    assert [(item.person, item.trains, item.role) for item in items(tmp_path)] == [
        ("al", True, "gallery"), ("bo", True, "none"), ("al", False, "probe"), ("cy", False, "any")
    ]  # fmt: skip


def test_esogu(tmp_path):
    touch(
        tmp_path, *(f"esogu_faces/{p}/{v}/{f}.jpg" for p in (1, 2) for v in (1, 2) for f in (1, 2))
    )
    assert len({(item.person, item.set) for item in items(tmp_path)}) == 4


def test_loose_photos_are_refused(tmp_path):
    with pytest.raises(DataError, match="not loose photos"):
        items(touch(tmp_path, "1.jpg"))


@pytest.fixture
def multipie(tmp_path):
    for session, subject in ((1, "001"), (1, "151"), (2, "151"), (2, "201"), (3, "201")):
        for recording in ("01", "02"):
            for camera in ("05_1", "24_0", "08_0", "19_1"):
                for light in ("06", "07"):
                    name = f"{subject}_0{session}_{recording}_{camera.replace('_', '')}_{light}.png"
                    touch(
                        tmp_path / f"session0{session}/multiview/{subject}/{recording}/{camera}",
                        name,
                    )
    return tmp_path


@pytest.mark.parametrize(
    ("kind", "light", "trained", "gallery", "probes"),
    [
        ("multipie1:", 7, 6, ["151_01_01_051_07"], 5),
        ("multipie2:", 6, 18, ["201_02_01_051_06"], 11),
        ("", 7, 18, ["201_02_01_051_07"], 11),
        ("multipie:", 7, 60, [], 0),
    ],
)
def test_multipie(multipie, kind, light, trained, gallery, probes):
    found = items(f"{kind}{multipie}", normal_light=light)
    assert sum(item.trains for item in found) == trained
    assert [item.path.stem for item in found if item.role == "gallery"] == gallery
    assert sum(item.role == "probe" for item in found) == probes
    assert {item.yaw for item in found} == {0, 90, -45}
    assert set(Counter((item.person, item.set) for item in found if item.target).values()) == {1}


def test_lfw(tmp_path):
    (tmp_path / "pairs.txt").write_text("2\t1\nAl\t1\t12\nAl\t1\tBo\t2\nBo\t1\t2\nBo\t1\tAl\t3\n")
    pairs = open_data(str(touch(tmp_path, "lfw/Al/Al_0001.jpg"))).pairs["LFW"]
    assert [(b.path.relative_to(tmp_path).as_posix(), fold) for _, b, fold in pairs] == [
        ("lfw/Al/Al_0012.jpg", 0), ("lfw/Bo/Bo_0002.jpg", 0),
        ("lfw/Bo/Bo_0002.jpg", 1), ("lfw/Al/Al_0003.jpg", 1),
    ]  # fmt: skip
    (tmp_path / "pairs.txt").write_text("2\t1\nAl\tone\t2\n")
    with pytest.raises(DataError, match="line 2"):
        open_data(str(tmp_path))


@given(
    names=st.lists(
        st.text('aZé ,;"=1', min_size=1).filter(lambda n: n == " ".join(n.split()) != ""),
        min_size=1,
        max_size=4,
    ),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    title=st.sampled_from([[], [["My photos"], []], [["sep=;"]]]),
    yaw=st.sampled_from(["-22.5", "-22,5", " -22.50 "]),
)
def test_a_manifest_reads_the_same_however_it_is_saved(
    tmp_path_factory, names, delimiter, ending, encoding, title, yaw
):
    folder = touch(tmp_path_factory.mktemp("manifest"), "a b/é.jpg")
    rows = [["a b\\e\u0301.jpg", name, yaw, "Test", ""] for name in names]
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(
        [*title, ["Path ", "PERSON", "Yaw", "Split", ""], *rows, 5 * [""]]
    )
    (folder / "list.csv").write_bytes(text.getvalue().encode(encoding))
    assert [(i.path.is_file(), i.person, i.yaw, i.trains) for i in items(folder / "list.csv")] == [
        (True, name, -22.5, False) for name in names
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"path,who\n1.jpg,al", "columns path, person"),
        (b"path,person\n1.jpg,al\n2.jpg,al", "line 3: no file"),
        (b"path,person\n1.jpg,", "line 2: the person is empty"),
        (b"path,person\n1.jpg,Smith, Al", "more cells"),
        (b"path,person,yaw\n1.jpg,al,left", "not a number"),
        (b"path,person,role\n1.jpg,al,tset", "tset"),
        (b"path,person,set\n1.jpg,al,Test", "name that column"),
        (b"path,file,person\n1.jpg,1.jpg,al", "two columns"),
        (b"path,person\n1.jpg,Ren\xe9", "UTF-8"),
    ],
)
def test_a_faulty_manifest_is_refused_by_line(tmp_path, content, message):
    (touch(tmp_path, "1.jpg") / "list.csv").write_bytes(content)
    with pytest.raises(DataError, match=message):
        open_data(str(tmp_path / "list.csv"))
