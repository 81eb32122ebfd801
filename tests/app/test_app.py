"""The web page, on a server of the test's own."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import FRONT, SIDE, STRANGER, difference, make_video, put
from PIL import Image, ImageEnhance

pytest.importorskip("gradio", reason="needs the app extra")

import httpx

from enface.app.server import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The address of `enface app`, and the folder that holds its temporary one."""
    folder = tmp_path_factory.mktemp("app")
    line = [sys.executable, "-m", "enface", "app", "--max-upload", "1", "--size", "256"]
    environment = os.environ | {"TMPDIR": str(folder), "GRADIO_ALLOWED_PATHS": str(FRONT.parent)}
    with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found for x in process.stderr if (found := re.search(r"http\S+", x)))[0]
            assert [*folder.rglob("*.jpg")]
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, [*folder.glob("enface-*")]) == (0, [])


def portray(address, paths, person=1, background="plain", *style):
    """The calls of docs/app.md. Returns the last event's name and data."""
    route = "call/restyle" if style else "call/portray"
    with httpx.Client(base_url=f"{address}gradio_api/", timeout=60, trust_env=False) as client:
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        stored = client.post("upload", files=files).json()
        named = [{"path": path, "meta": {"_type": "gradio.FileData"}} for path in stored]
        call = client.post(route, json={"data": [named, person, background, *style]}).json()
        lines = client.get(f"{route}/{call['event_id']}").text.strip().splitlines()
    return lines[-2].removeprefix("event: "), json.loads(lines[-1].removeprefix("data: "))


def get(address, **options):
    return httpx.get(address, trust_env=False, **options)


def test_the_http_interface_gives_the_librarys_portrait(server, frontalizer):
    event, (portrait, record, *_) = portray(server, [SIDE, FRONT, STRANGER])
    content = get(portrait["url"]).content
    assert (event, record["faces"], len(record["views"])) == ("complete", 2, 2)
    assert difference(Image.open(io.BytesIO(content)), frontalizer.fuse([SIDE, FRONT]).image) == 0
    assert b"Synthesised" in content


def test_the_http_interface_takes_a_style(server, frontalizer):
    _, (portrait, *_) = portray(server, [SIDE], 1, "original", "face", "keep", True)
    expected = frontalizer.styled("face", "keep", True).fuse(SIDE).finished("original").image
    assert difference(Image.open(io.BytesIO(get(portrait["url"]).content)), expected) == 0


def test_a_bad_upload_is_an_error(server, tmp_path):
    (tmp_path / "a.jpg").write_text("not a photo")
    assert portray(server, [tmp_path / "a.jpg"])[0] == "error"
    files = {"files": ("big.jpg", bytes(1_100_000))}
    assert httpx.post(f"{server}gradio_api/upload", files=files, trust_env=False).status_code == 413


def test_it_serves_only_this_computer_and_its_own_files(server):
    assert server.startswith("http://127.0.0.1:")
    assert get(server, headers={"Host": "other.example"}).status_code == 400
    assert get(f"{server}gradio_api/file={FRONT}").status_code == 403
    assert get(f"{server}config").json()["analytics_enabled"] is False


def test_uploads_and_results_are_deleted_in_time(frontalizer, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with serving(frontalizer, None, 1, kept_seconds=4) as address:
        assert portray(address, [SIDE, STRANGER])[0] == "complete"
        folder, deadline = Path(os.environ["GRADIO_TEMP_DIR"]), time.monotonic() + 30
        assert [*folder.rglob("*.*")]
        while [*folder.rglob("*.*")] and time.monotonic() < deadline:
            time.sleep(0.5)
        assert [*folder.rglob("*.*")] == []


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs the test extra")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"performance": "ALL"})
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    flags = "headless disable-gpu disable-quic disable-component-update disable-sync"
    flags += " disable-background-networking use-fake-ui-for-media-stream"
    flags += " use-fake-device-for-media-stream"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in flags.split() + ["no-sandbox"] * is_root:
        options.add_argument(f"--{flag}")
    # Chromium's stand-in for a camera shows this JPEG.
    shutil.copyfile(SIDE, tmp_path / "camera.mjpeg")
    options.add_argument(f"--use-file-for-fake-video-capture={tmp_path / 'camera.mjpeg'}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.implicitly_wait(30)
        yield driver


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def note(browser):
    return browser.find_element("css selector", "#note textarea").get_attribute("value")


def drop(browser, zone, *paths):
    field = browser.find_element("css selector", f"#{zone} input[type=file]")
    field.send_keys("\n".join(map(str, paths)))


def listed(browser):
    return browser.find_element("id", "files").text.split()


def can_download(browser):
    link = browser.find_element("id", "download")
    return "disabled" not in link.get_attribute("class") and link.is_enabled()


@pytest.mark.parametrize("width", [1280, 390])
def test_in_a_browser(server, browser, tmp_path, width):
    screen = {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(server)
    drop(browser, "new", SIDE, FRONT, STRANGER)
    wait_for(lambda: "Person 1 of 2" in note(browser))
    wait_for(lambda: "front.jpg" in browser.find_element("id", "weights").text)
    browser.find_elements("css selector", "#people button.thumbnail-item")[1].click()
    wait_for(lambda: "Person 2 of 2" in note(browser))
    browser.find_element("id", "download").click()
    wait_for((tmp_path / "portrait.png").exists)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width

    events = [json.loads(row["message"])["message"] for row in browser.get_log("performance")]
    asked = [x["params"]["request"]["url"] for x in events if x["method"].endswith("WillBeSent")]
    hosts = {httpx.URL(url).host for url in asked if url.startswith("http")}
    assert hosts == {"127.0.0.1"}


def test_the_webcam(server, browser):
    browser.get(server)
    browser.find_element("xpath", "//button[contains(., 'from the webcam')]").click()
    browser.find_element("xpath", "//button[contains(., 'Access Webcam')]").click()
    wait_for(lambda: browser.execute_script("return document.querySelector('video').videoWidth"))
    browser.find_element("css selector", "button[aria-label='capture photo']").click()
    wait_for(lambda: "Confidence" in note(browser))


def test_views_are_added_and_removed_and_the_picked_person_stays(server, browser, tmp_path):
    browser.get(server)
    drop(browser, "new", SIDE, FRONT, STRANGER)
    wait_for(lambda: "Person 1 of 2" in note(browser))
    wait_for(lambda: "left out: another person" in browser.find_element("id", "weights").text)
    browser.find_elements("css selector", "#people button.thumbnail-item")[1].click()
    wait_for(lambda: "Person 2 of 2" in note(browser))
    drop(browser, "more", put(SIDE, tmp_path / "mirrored.jpg", mirrored=True))
    wait_for(lambda: "Person 2 of 2. 3 left out" in note(browser))
    browser.find_element("xpath", "//*[@id='files']//label[contains(., 'stranger')]").click()
    wait_for(lambda: "Confidence" in note(browser) and "Person" not in note(browser))
    drop(browser, "new", STRANGER)
    wait_for(lambda: "side.jpg" not in listed(browser) and "Confidence" in note(browser))
    assert "Person" not in note(browser)


def test_the_last_action_wins(server, browser, tmp_path):
    images = [Image.open(STRANGER).reduce(2)] * 200
    video = make_video(tmp_path / "long.mp4", images, times=range(0, 10**6, 300))
    browser.get(server)
    drop(browser, "new", video)
    wait_for(lambda: "Working" in note(browser))
    assert not can_download(browser)
    browser.find_element("id", "clear").click()
    drop(browser, "new", SIDE)
    browser.find_element("xpath", "//label[contains(., 'transparent')]").click()
    assert portray(server, [video])[0] == "complete"  # By now, the page's own run is over too.
    wait_for(lambda: can_download(browser))
    assert "side.jpg" in browser.find_element("id", "weights").text
    browser.find_element("id", "download").click()
    wait_for((tmp_path / "portrait.png").exists)
    assert Image.open(tmp_path / "portrait.png").mode == "RGBA"


def test_a_refused_face_hides_no_other_and_an_error_stays(server, browser, tmp_path):
    ImageEnhance.Brightness(Image.open(STRANGER)).enhance(0.1).save(dark := tmp_path / "dark.jpg")
    both = Image.new("RGB", (900, 512))
    both.paste(Image.open(dark))
    both.paste(Image.open(FRONT).resize((320, 320)), (560, 100))
    both.save(tmp_path / "both.jpg")
    browser.get(server)
    drop(browser, "new", tmp_path / "both.jpg")
    wait_for(lambda: "Person 2 of 2" in note(browser) and can_download(browser))
    assert "too dark" in note(browser)
    drop(browser, "new", dark)
    wait_for(lambda: note(browser).startswith("No portrait"))
    assert not can_download(browser)


def test_the_colour_picker(server, browser, tmp_path):
    browser.get(server)
    drop(browser, "new", FRONT)
    wait_for(lambda: can_download(browser))
    browser.find_element("css selector", "#colour button").click()
    browser.find_element("css selector", "#colour .color-gradient").click()
    wait_for(browser.find_element("css selector", "input[value=colour]").is_selected)
    wait_for(lambda: can_download(browser))
    browser.execute_script("document.getElementById('download').click()")
    wait_for((tmp_path / "portrait.png").exists)
    red, green, blue = Image.open(tmp_path / "portrait.png").getpixel((0, 0))
    assert red > green + 30 < blue + 40  # The middle of the picker's red square.


def test_the_page_says_when_its_files_are_deleted(frontalizer, browser, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with serving(frontalizer, None, 1, kept_seconds=12) as address:
        browser.get(address)
        drop(browser, "new", FRONT)
        wait_for(lambda: "deleted" in note(browser))
        assert not can_download(browser)
