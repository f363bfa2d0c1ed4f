"""--draft, with OpenCV's reduced reading as the measure."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

REDUCED = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


def put_jpeg(sampling=0x221111, progressive=0):
    Path("in").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (203, 331, 3), np.uint8)
    flags = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling, cv2.IMWRITE_JPEG_PROGRESSIVE, progressive]
    cv2.imwrite("in/a.jpg", noise, flags)


def expected(reduction, size):
    return cv2.resize(cv2.imread("in/a.jpg", REDUCED[reduction]), size, None, 0, 0, cv2.INTER_AREA)


@pytest.mark.parametrize("progressive", [0, 1])
@pytest.mark.parametrize("sampling", [0x111111, 0x211111, 0x121111, 0x221111, 0x411111])
def test_the_pixels_are_opencvs_at_twice_the_size_or_more(command, sampling, progressive):
    put_jpeg(sampling, progressive)
    for size, reduction in {
        (21, 13): 8,
        (22, 13): 4,
        (21, 26): 2,
        (83, 51): 2,
        (84, 51): 1,
    }.items():
        command("in/a.jpg", "a.png", "--draft", "--ops", "resize:{}x{}".format(*size), "--verify")
        assert np.array_equal(cv2.imread("a.png"), expected(reduction, size))


@pytest.mark.parametrize(
    "chain", ["resize:10%", "gray,gamma:2,fit:37x", "cover:20x20", "shorter:25", "letterbox:40x40"]
)
def test_the_report_is_that_of_the_whole_image(command, chain):
    put_jpeg()
    lines = []
    for out, flags in ("whole", []), ("draft", ["--draft"]):
        command("in", out, "--ops", chain, "--report", "report", "--verify", *flags)
        line = json.loads(Path("report").read_text().splitlines()[0])
        keys = "input_width", "input_height", "width", "height", "resolved", "transform"
        lines.append([line[key] for key in keys])
    assert lines[0] == lines[1]
    assert Path("whole/a.jpg").read_bytes() != Path("draft/a.jpg").read_bytes()


@pytest.mark.parametrize(
    "chain", ["invert", "blur:3,fit:20x", "thresh,fit:20x", "crop:200x200,fit:20x", "randcrop:9x9"]
)
def test_other_chains_get_the_whole_image(command, chain):
    put_jpeg()
    command("in/a.jpg", "whole.png", "--ops", chain)
    command("in/a.jpg", "draft.png", "--ops", chain, "--draft")
    assert Path("whole.png").read_bytes() == Path("draft.png").read_bytes()


@pytest.mark.parametrize(("large", "reduction"), [("resize:80x40", 2), ("", 1)])
def test_the_largest_variant_decides(command, large, reduction):
    put_jpeg()
    variants = "--variant", "s=resize:10x10", "--variant", f"l={large}"
    command("in", "out", "--draft", "--format", "png", *variants)
    assert np.array_equal(cv2.imread("out/s/a.png"), expected(reduction, (10, 10)))


def test_resume_knows_the_option(command):
    put_jpeg()
    for flags, reduction in ([], 1), (["--draft"], 8), ([], 1):
        command("in", "out", "--resume", "--format", "png", "--ops", "resize:10x10", *flags)
        assert np.array_equal(cv2.imread("out/a.png"), expected(reduction, (10, 10)))
