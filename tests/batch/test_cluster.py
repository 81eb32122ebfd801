"""The Ray recipe, on a cluster of the test's own that listens on loopback."""

import os
import shutil
import signal

import pytest
from conftest import FRONT, PROFILE, SIDE, command, records

os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0", RAY_worker_niceness="0"
)
ray = pytest.importorskip("ray", reason="needs the ray extra")

import psutil

from enface.batch import cluster
from enface.batch.order import Order


def test_ray_makes_the_commands_files_past_a_killed_worker(tmp_path, monkeypatch):
    # Without this file, Ray asks the clouds' metadata addresses where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "in" / "sub").mkdir(parents=True)
    for number in range(48):
        shutil.copyfile((FRONT, SIDE, PROFILE)[number % 3], folder / f"{number}.jpg")
    (folder / "bad.jpg").write_text("not a photo")
    ray.init(num_cpus=2, include_dashboard=False, object_store_memory=2**27)
    try:
        assert ray.nodes()[0]["NodeManagerAddress"] == "127.0.0.1"
        results = cluster.run(folder.parent, tmp_path / "ray", Order(background="red"), size=96)
        done = [next(results)]
        children = psutil.Process().children(recursive=True)
        workers = [child for child in children if "MapWorker" in " ".join(child.cmdline())]
        servers = [x for child in children for x in child.net_connections() if x.status == "LISTEN"]
        assert {x.laddr.ip.removeprefix("::ffff:") for x in servers} == {"127.0.0.1"}
        os.kill(workers[0].pid, signal.SIGKILL)
        assert len([*tmp_path.glob("ray/sub/*.png")]) < 48
        done += results
    finally:
        ray.shutdown()
    assert sorted(row["input"] for row in done) == sorted(map(str, folder.iterdir()))
    assert [row["input"] for row in done if row["status"] == "failed"] == [str(folder / "bad.jpg")]
    own = command("run", folder.parent, "-o", tmp_path / "own", "--background red --size 96 --json")
    assert len(records(own)) == 49
    for path in (tmp_path / "own" / "sub").iterdir():
        assert path.read_bytes() == (tmp_path / "ray" / "sub" / path.name).read_bytes()
