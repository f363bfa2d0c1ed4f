"""The figures of imgpipe diff, held to scikit-image."""

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from pictures import changed, noise, put_pair

BOX = ("box_x", "box_y", "box_width", "box_height")


def assert_figures(line, expected, actual):
    top = np.iinfo(expected.dtype).max
    errors = abs(expected.astype(int) - actual).max(axis=2)
    ys, xs = errors.nonzero()
    assert line["differing_pixels"] == len(xs)
    assert [line[key] for key in BOX] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
    assert line["max_error"] == pytest.approx(errors.max() * 255 / top)
    assert line["psnr"] == pytest.approx(peak_signal_noise_ratio(expected, actual), abs=1e-8)
    # What is missing from 1, so that a single pixel's share must be right too.
    loss = 1 - structural_similarity(expected, actual, channel_axis=2, data_range=top)
    assert 1 - line["ssim"] == pytest.approx(loss, rel=1e-4, abs=2e-12)


def spoilt(pixels):
    top = np.iinfo(pixels.dtype).max
    height, width, _ = pixels.shape
    grain = np.random.default_rng(1).normal(0, top / 30, pixels.shape)
    yield np.clip(pixels + grain, 1, top).astype(pixels.dtype)
    yield np.roll(pixels, 1, axis=1)
    yield pixels // 2 + 1
    yield top - pixels
    for x, y in (0, 0), (width - 1, height - 1), (width // 2, height // 2):
        yield changed(pixels, x, y, by=64)


def check_all(diff, pixels):
    actuals = list(spoilt(pixels))
    for i, actual in enumerate(actuals):
        put_pair(f"{i}.png", pixels, actual)
    lines = diff(status=1)
    for i, actual in enumerate(actuals):
        assert_figures(lines[f"{i}.png"], pixels, actual)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("size", [(7, 7), (19, 257), (12, 507)])
def test_noise(diff, size, channels, dtype):
    check_all(diff, noise(*size, channels, dtype))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_flat_and_bright_where_floats_cancel_most(diff, dtype):
    check_all(diff, np.iinfo(dtype).max - 1 - noise(30, 40, 1, dtype) % 3)


def test_a_photograph(diff, shared):
    photo = Image.open(min((shared / "photos").glob("*.jpg"))).convert("RGB")
    check_all(diff, np.asarray(photo.resize((320, 180))))


def test_the_layout_changes_no_figure(diff):
    gray = noise(channels=1)
    other = np.roll(gray, 1, axis=0)
    opaque = np.full_like(gray, 255)
    put_pair("rgb.png", gray, other.repeat(3, axis=2))
    put_pair("opaque.png", np.dstack([gray, opaque]), np.dstack([other, other, other, opaque]))
    put_pair("wide.png", gray * np.uint16(257), other)
    lines = diff(status=1)
    assert len(lines) == 3
    for line in lines.values():
        assert_figures(line, gray, other)


def test_hidden_and_ignored_pixels_count_as_equal(diff):
    expected, actual = noise(channels=4), noise(channels=4, seed=1)
    expected[:5, :, 3] = actual[:5, :, 3] = 0
    put_pair("x.png", expected, actual)
    line = diff("--ignore", "10x99:20:0", "--ignore=5x2:0:18", status=1)["x.png"]
    expected[:5] = actual[:5] = 0
    actual[:, 20:] = expected[:, 20:]
    actual[18:, :5] = expected[18:, :5]
    assert_figures(line, expected, actual)


def test_a_tolerance_changes_only_the_count_and_the_box(diff):
    pixels = noise()
    actual = changed(changed(pixels, 2, 2, by=1), 9, 7, by=8)
    put_pair("x.png", pixels, actual)
    exact, lenient = diff(status=1)["x.png"], diff("--tolerance", "1", status=1)["x.png"]
    assert [lenient[key] for key in ("differing_pixels", *BOX)] == [1, 9, 7, 1, 1]
    assert all(lenient[key] == exact[key] for key in ("max_error", "psnr", "ssim"))


def test_a_low_byte_counts_and_its_error_serves_as_a_tolerance(diff):
    pixels = noise(dtype=np.uint16)
    put_pair("x.png", pixels, changed(pixels))
    error = diff("--tolerance", "0.003", status=1)["x.png"]["max_error"]
    assert error == pytest.approx(1 / 257)
    assert diff("--tolerance", str(error), status=0)["x.png"]["result"] == "tolerated"


def test_a_picture_smaller_than_the_window_has_no_ssim(diff):
    put_pair("x.png", noise(6, 9), changed(noise(6, 9)))
    line = diff(status=1)["x.png"]
    assert line["ssim"] is None and line["psnr"] > 0
