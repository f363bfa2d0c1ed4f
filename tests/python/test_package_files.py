"""The Python package on files and folders, and as a wheel."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imgpipe
from arrays import noise, refuses
from imgpipe import Status


def put(name, pixels):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(cv2.imencode(Path(name).suffix, pixels)[1])
    return name


@pytest.mark.parametrize(
    ("name", "channels", "dtype"),
    [
        ("a.jpg", (3,), "uint8"),
        ("a.png", (), "uint8"),
        ("a.png", (4,), "uint16"),
        ("a.tif", (3,), "uint16"),
        ("a.webp", (3,), "uint8"),
        ("a.jp2", (3,), "uint8"),
    ],
)
def test_imread_is_that_of_cv2(name, channels, dtype):
    expected = cv2.imread(put(name, noise(64, 70, *channels, dtype=dtype)), cv2.IMREAD_UNCHANGED)
    assert_array_equal(imgpipe.imread(Path(name)), expected, strict=True)


def test_decode_takes_paths_and_bytes():
    data = Path(put("a.jpg", noise(20, 30, 3))).read_bytes()
    files = ["a.jpg", data, bytearray(data), memoryview(data), np.frombuffer(data, np.uint8)]
    assert_array_equal(imgpipe.decode(files, order="rgb"), [cv2.imread("a.jpg")[..., ::-1]] * 5)
    assert imgpipe.decode([]) == []


def test_a_bad_file_is_named_or_left_out():
    good = Path(put("good.png", noise(40, 40))).read_bytes()
    Path("cut.png").write_bytes(good[:-400])
    refuses(Status.IO, "^absent.png: No such file", imgpipe.imread, "absent.png")
    refuses(Status.DAMAGED, "^file 1: ", imgpipe.decode, [good, b""])
    refuses(Status.DAMAGED, "^cut.png: (?!file)", imgpipe.decode, [good, "cut.png"])
    refuses(Status.LIMIT, "good.png", imgpipe.imread, "good.png", max_pixels=100)
    refuses(Status.ARGUMENT, "a list", imgpipe.decode, "good.png")
    refuses(Status.ARGUMENT, "not this int", imgpipe.decode, [1], strict=False)
    refuses(Status.ARGUMENT, "to must be", imgpipe.decode, [good], to="jax")
    refuses(Status.DEVICE, "GPU", imgpipe.decode, [good], device="cuda:999", strict=False)
    *bad, image = imgpipe.decode([b"", "absent.png", "cut.png", good], strict=False)
    assert bad == [None] * 3
    assert_array_equal(image, noise(40, 40))


def test_run_converts_a_folder():
    odd_name = os.fsdecode(b"in/\xff.jpg")
    put(odd_name, noise(9, 9, 3))
    put("in/a.jpg", noise(20, 30, 3))
    options = {"ops": "gray", "format": "png", "resume": True}
    report = imgpipe.run("in", Path("out"), **options)
    assert report.passed
    assert [file.input for file in report.files] == ["in/a.jpg", odd_name]
    expected = cv2.cvtColor(cv2.imread("in/a.jpg"), cv2.COLOR_BGR2GRAY)
    assert_array_equal(cv2.imread(report.files[0].output, cv2.IMREAD_UNCHANGED), expected)
    assert {file.status for file in imgpipe.run("in", "out", **options).files} == {"unchanged"}
    assert ("plan", "in/a.jpg", "new/a.jpg") in imgpipe.run("in", "new", dry_run=True).notes


def test_run_writes_variants_and_tells_what_it_did():
    picture = noise(11, 20, 3) // 2
    put("in/a.png", np.pad(picture, ((2, 1), (5, 3), (0, 0)), constant_values=255))
    (file,) = imgpipe.run("in", "out", "trim", variants={"same": "", "dark": "invert"}).files
    same = imgpipe.imread("out/same/a.png")
    assert_array_equal(imgpipe.apply(file.resolved, imgpipe.imread("in/a.png")), same)
    assert_array_equal(imgpipe.imread("out/dark/a.png"), ~same)
    assert (file.input_width, file.input_height, file.width, file.height) == (28, 14, 20, 11)
    assert file.transform == (1, 0, -5, 0, 1, -2, 0, 0, 1)
    for wrong in ["a=gray"], {"a=b": "gray"}, {"a": None}:
        refuses(Status.ARGUMENT, "variants is a dict", imgpipe.run, "in", "out", variants=wrong)


def test_run_draws_by_its_seed():
    for number in range(24):
        put(f"in/{number}.png", noise(2, 2))
    first, again, other = (
        [file.transform for file in imgpipe.run("in", "out", "flip:h:p=0.5", seed=seed).files]
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_run_goes_on_after_a_bad_file_and_then_raises():
    put("in/b.png", noise(9, 9))
    Path("in/a.png").write_text("no picture")
    error = refuses(Status.FILES, "1 of 2 files failed, first in/a.png", imgpipe.run, "in", "out")
    assert Path("out/b.png").exists()
    assert pickle.loads(pickle.dumps(error)).report == imgpipe.run("in", "out", strict=False)
    assert [file.input for file in error.report.failures] == ["in/a.png"]
    refuses(Status.IO, "absent", imgpipe.run, "absent", "out", strict=False)


def test_diff_reports_what_the_command_does(command):
    pixels = noise(20, 30, 3) // 2
    for name in "e/same.png", "a/same.png", "e/spot.png", "e/missing.png":
        put(name, pixels)
    pixels[4:6, 7:10] += 3
    put("a/spot.png", pixels)
    report = imgpipe.diff("e", "a")
    assert not report.passed
    assert [pair.result for pair in report.files] == ["missing", "same", "different"]
    lines = command("diff", "e/spot.png", "a/spot.png", "--report", "-", status=1).stdout
    pair, line = asdict(report.files[2]), json.loads(lines.splitlines()[0])
    for name in "warnings", "ignore", "rules":
        assert pair.pop(name) == line.pop(name) == []
    assert pair == pytest.approx(line)

    spot = "e/spot.png", "a/spot.png"
    assert imgpipe.diff(*spot, tolerance=3).passed
    assert imgpipe.diff(*spot, ignore=["3x1:7:4", "3x1:7:5"]).passed
    assert not imgpipe.diff(*spot, tolerance=2.5).passed
    refuses(Status.IO, "absent", imgpipe.diff, "absent", "a")
    with pytest.raises(TypeError, match="passed"):
        bool(report)


def interrupt_at_the_first_output():
    while not any(Path("out").rglob("*.png")):
        time.sleep(0.001)
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("function", [imgpipe.run, imgpipe.diff])
def test_ctrl_c_stops_the_work(function):
    """Each of these files leaves one in `out`."""
    for folder, seed in ("e", 0), ("a", 1):
        put(f"{folder}/0.png", noise(500, 500, 3, seed=seed))
        for number in range(1, 400):
            os.link(f"{folder}/0.png", f"{folder}/{number}.png")
    threads = threading.active_count()
    paths, options = (("e", "out"), {}) if function is imgpipe.run else ("ea", {"out": "out"})
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    user = threading.Thread(target=interrupt_at_the_first_output, daemon=True)
    user.start()
    with pytest.raises(KeyboardInterrupt):
        function(*paths, jobs=1, **options)
    user.join()
    signal.signal(signal.SIGINT, handler)
    assert threading.active_count() == threads
    assert 0 < len(list(Path("out").rglob("*.png"))) < 400


@pytest.mark.checkout
def test_pip_builds_a_package_that_stands_alone(root, tmp_path):
    """make finds the library built already, as long as its variables are the same."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", root], check=True)
    (wheel,) = Path().glob(f"imgpipe-{imgpipe.__version__}-py3-none-linux_*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", "site", wheel], check=True)
    shutil.move("site", "moved")
    assert Path("moved/imgpipe/py.typed").exists()
    assert {path.name.split("-")[0] for path in Path("moved").iterdir()} == {"bin", "imgpipe"}

    put("a.jp2", noise(64, 64))
    script = "import imgpipe; imgpipe.imread('a.jp2'); print(open('/proc/self/maps').read())"
    environment = {**os.environ, "PYTHONPATH": "moved"}
    maps = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    loaded = {Path(line.split(None, 5)[5]) for line in maps.splitlines() if "libimgpipe" in line}
    package = tmp_path / "moved/imgpipe"
    assert loaded == {package / "libimgpipe.so.0", package / "libimgpipe-opencv.so"}
    assert all((package / f"libimgpipe-{name}.so").exists() for name in ("avif", "pdf", "tar"))
    for command in ["moved/bin/imgpipe"], [sys.executable, "-m", "imgpipe"]:
        subprocess.run([*command, "diff", "a.jp2", "a.jp2"], env=environment, check=True)


def test_a_pickled_entry_of_the_first_release_gets_the_new_fields():
    old = b"cimgpipe._report\nFile\n)\x81(Va.png\nVok\nVb.png\nNVcpu\nNNlb."
    assert pickle.loads(old) == imgpipe.File("a.png", "ok", "b.png", None, "cpu", None, None, [])
