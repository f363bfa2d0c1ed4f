"""adjust, jitter and overlay, beside Pillow and torchvision."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageEnhance

import imgpipe
from arrays import noise

NAMES = {"b": "brightness", "c": "contrast", "s": "saturation", "h": "hue"}


def run(ops, picture):
    return imgpipe.apply(ops, np.asarray(picture), order="rgb")


def by_pillow(picture, step, amount):
    if step != "h":
        enhancers = {"b": ImageEnhance.Brightness, "c": ImageEnhance.Contrast}
        return enhancers.get(step, ImageEnhance.Color)(picture).enhance(amount)
    if picture.mode == "L":
        return picture
    h, s, v = picture.convert("HSV").split()
    h = h.point(lambda level: (level + int(amount * 255)) % 256)
    return Image.merge("HSV", (h, s, v)).convert("RGB")


def by_torchvision(picture, step, amount):
    functional = pytest.importorskip("torchvision.transforms.functional")
    return getattr(functional, f"adjust_{NAMES[step]}")(picture, amount)


def jittered(command, ops, pictures, folder):
    """Gives each picture's result, and the arguments that it has resolved to."""
    (folder / "in").mkdir()
    for i, picture in enumerate(pictures):
        picture.save(folder / f"in/{i}.png")
    report = command("in", "out", "--ops", ops, "--report", "-").stdout
    for line in map(json.loads, report.splitlines()[:-1]):
        name, *words = line["resolved"].split(":")
        assert name == "adjust"
        yield Image.open(line["input"]), Image.open(line["output"]), words


@pytest.mark.parametrize("judge", [by_pillow, by_torchvision])
def test_jitter_gives_the_pixels_of_what_it_drew(command, tmp_path, judge):
    pictures = [Image.fromarray(noise(19 + i, 70, 3) // (1 + i % 3)) for i in range(24)]
    pictures += [picture.convert("L") for picture in pictures[:4]]
    results = list(jittered(command, "jitter:0.5:0.9:1.2:0.5", pictures, tmp_path))
    assert len(results) == len(pictures)
    for picture, result, (*amounts, order) in results:
        for step in order:
            picture = judge(picture, step, float(amounts["bcsh".index(step)]))
        assert_array_equal(result, picture)


def test_jitter_draws_as_torchvision_does(command, tmp_path):
    pictures = [Image.new("RGB", (1, 1))] * 400
    drawn = [words for *_, words in jittered(command, "jitter:0.4:2:0:0.1", pictures, tmp_path)]
    assert {words[3] for words in drawn} == set(map("".join, itertools.permutations("bcsh")))
    columns = np.array([[float(word.removeprefix("hue=")) for word in w[:3]] for w in drawn]).T
    for column, (low, high) in zip(columns, [(0.6, 1.4), (0, 3), (-0.1, 0.1)], strict=True):
        assert low <= column.min() and column.max() <= high
        shares = (np.sort(column) - low) / (high - low)
        assert np.abs(shares - np.linspace(0, 1, len(shares))).max() < 0.1
    assert np.abs(np.corrcoef(columns) - np.eye(3)).max() < 0.2


@pytest.mark.parametrize("hue", [0, 0.1, -0.5])
def test_hue_on_every_ratio_of_channels(hue):
    """The hue depends only on how far the two lower channels are below the highest."""
    low, middle = (levels.ravel() for levels in np.mgrid[:256, :256].astype("uint8"))
    orders = itertools.permutations([low, middle, np.full_like(low, 255)])
    picture = Image.fromarray(np.stack([np.stack(order, 1) for order in orders]))
    assert_array_equal(run(f"adjust:hue={hue}", picture), by_pillow(picture, "h", hue))


@pytest.mark.parametrize("lower", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("upper", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize(
    ("size", "how", "corner"),
    [
        ((90, 50), "", (10, 10)),
        ((33, 21), ":n:0.6:4", (33, 4)),
        ((130, 20), ":sw:margin=3", (3, 37)),
        ((120, 80), ":center", (-10, -10)),
        ((9, 9), ":margin=200", (-109, -149)),
    ],
)
def test_overlay_is_alpha_composite(lower, upper, size, how, corner):
    image = Image.fromarray(noise(60, 100, 4)).convert(lower)
    logo = Image.fromarray(~noise(size[1], size[0], 4)).convert(upper)
    logo.save("logo.png")
    logo = logo.convert("RGBA")
    if "0.6" in how:
        logo.putalpha(logo.getchannel("A").point(lambda alpha: round(alpha * 0.6)))
    layer = Image.new("RGBA", image.size)
    layer.paste(logo, corner)
    mode = ("RGB" if "RGB" in lower + upper else "L") + "A" * lower.endswith("A")
    expected = Image.alpha_composite(image.convert("RGBA"), layer).convert(mode)
    assert_array_equal(run(f"overlay:@logo.png{how}", image), expected)
