"""imgpipe info, with cv2 as the measure."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from arrays import noise
from sets import jpeg, put_shard


@pytest.fixture
def info(command):
    """The lines by input, and the summary."""

    def run(*words, status=0):
        *lines, last = map(json.loads, command("info", *words, status=status).stdout.splitlines())
        return {line["input"]: line for line in lines}, last["summary"]

    return run


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_the_figures_are_opencvs(info, channels, dtype):
    sizes = [(1, 1), (1, 9), (9, 1), (2, 2), (37, 53), (13, 4200)]
    images = [noise(*size, channels, dtype=dtype) for size in sizes]
    top = np.iinfo(dtype).max
    images.append(np.full_like(images[-1], top))  # these two fill the narrow sums
    images.append(images[-1] * (np.indices(sizes[-1]).sum(0) % 2).astype(dtype)[..., None])
    for index, image in enumerate(images):
        cv2.imwrite(f"{index}.png", image)
    lines, _ = info(".")
    for index, image in enumerate(images):
        line = lines[f"./{index}.png"]
        gray = image if channels == 1 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        levels = (image if channels == 1 else image[..., [2, 1, 0, 3][:channels]]) / top
        assert (line["height"], line["width"], line["channels"]) == image.shape
        assert (line["format"], line["bits"], line["pages"]) == ("png", 8 * image.itemsize, 1)
        assert line["mean"] == pytest.approx(levels.mean((0, 1)), abs=1e-9)
        assert line["std"] == pytest.approx(levels.std((0, 1)), abs=1e-9)
        assert line["sharpness"] == pytest.approx(cv2.Laplacian(gray * (255 / top), -1).var())


def test_the_summary_weighs_each_pixel_alike(info):
    gray, colour = noise(10, 20, 1), noise(30, 7, 4, dtype="uint16")
    cv2.imwrite("a.png", gray)
    cv2.imwrite("b.png", colour)
    Path("c.png").write_bytes(Path("b.png").read_bytes()[:-40])
    Path("d.txt").write_text("no image")
    lines, summary = info(".", status=1)
    pixels = np.r_[gray.repeat(3).reshape(-1, 3) / 255, colour[..., 2::-1].reshape(-1, 3) / 65535]
    assert summary["mean"] == pytest.approx(pixels.mean(0))
    assert summary["std"] == pytest.approx(pixels.std(0))
    assert [summary[name] for name in ("total", "ok", "failed", "skipped")] == [4, 2, 1, 1]
    assert "cut short" in lines["./c.png"]["error"]
    assert lines["./c.png"]["pixel_hash"] is lines["./d.txt"]["mean"] is None


def test_the_hash_is_of_the_pixels_alone(info):
    Path("same").mkdir()
    gray = noise(20, 30)
    image = Image.fromarray(gray)
    for extension in "png", "tif", "bmp", "pgm", "gif", "webp":
        image.save(f"same/a.{extension}", lossless=True)
    for mode in "LA", "RGB", "RGBA", "P":
        image.convert(mode).save(f"same/{mode}.png")
    cv2.imwrite("same/deep.png", gray * np.uint16(257))
    lines = info("same")[0].values()
    assert len({(line["pixel_hash"], round(line["sharpness"], 3)) for line in lines}) == 1

    Path("other").mkdir()
    tinted, faint = np.dstack([gray] * 3), np.dstack([gray, np.full_like(gray, 255)])
    tinted[-1, -1, 2] ^= 1
    faint[-1, -1, 1] = 254
    others = [gray, gray.reshape(30, 20), gray.reshape(20, 10, 3), gray[::-1], tinted, faint]
    for index, other in enumerate(others):
        Image.fromarray(other).save(f"other/{index}.png")
    image.save("other/pages.tif", save_all=True, append_images=[Image.fromarray(tinted)])
    lines = info("other")[0]
    assert len({line["pixel_hash"] for line in lines.values()}) == len(others) + 1
    assert lines["other/pages.tif"]["pages"] == 2
    assert lines["other/pages.tif"]["mean"] == lines["other/0.png"]["mean"]


def test_version_1_is_kept(info, root):
    """The hashes in it are also those of the xxHash library, by the documented steps."""
    ramp = np.arange(5 * 47 * 4).reshape(5, 47, 4) * 67
    Path("in").mkdir()
    cv2.imwrite("in/gray.png", ramp[..., 0].astype(np.uint8))
    cv2.imwrite("in/narrow.bmp", ramp[:, :5, :3].astype(np.uint8))
    cv2.imwrite("in/deep.png", ramp.astype(np.uint16))
    Path("in/empty.jpg").touch()
    lines, summary = info("in", status=1)
    *kept, last = map(json.loads, (root / "tests/data/info-v1.jsonl").read_text().splitlines())
    pairs = [(old, lines[old["input"]]) for old in kept] + [(last["summary"], summary)]
    assert len(kept) == len(lines)
    for old, new in pairs:
        for name in old.keys() - {"seconds", "error"}:
            assert new[name] == pytest.approx(old[name]), name


@pytest.mark.skipif(not shutil.which("jq"), reason="no jq")
def test_the_manuals_lines_find_the_files(root, build):
    Path("train").mkdir()
    sharp = noise(80, 80, 3)
    cv2.imwrite("train/a.png", sharp)
    cv2.imwrite("train/twin.tif", sharp)
    cv2.imwrite("train/blurry.png", cv2.blur(sharp, (9, 9)))
    cv2.imwrite("train/tiny.png", sharp[:9])
    Path("train/broken.jpg").touch()
    lines = re.findall(r"^(?:imgpipe info|jq) .*", (root / "docs/datasets.md").read_text(), re.M)
    _, broken, twins, tiny, blurry, moments = (
        subprocess.run(
            line.replace("imgpipe", f"'{build}/imgpipe'"),
            shell=True,
            capture_output=True,
            text=True,
        ).stdout
        for line in lines[:6]
    )
    assert broken == "train/broken.jpg: the file is empty\n"
    assert sorted(json.loads(twins)) == ["train/a.png", "train/twin.tif"]
    assert tiny == "train/tiny.png\n"
    assert blurry.split()[1] == "train/blurry.png"
    assert json.loads(moments)["mean"] == pytest.approx([0.5] * 3, abs=0.02)


@pytest.mark.parametrize("shard", ["a.tar", "a.tar.gz"])
def test_a_shards_members_have_the_figures_of_files(info, shard):
    members = [
        ("1.jpg", jpeg(1)),
        ("1.txt", b"a cat"),
        ("2.jpg", jpeg(2)[:700]),
        ("3.jpg", jpeg(3)),
    ]
    put_shard(shard, members)
    Path("set").mkdir()
    for name, data in members:
        Path("set", name).write_bytes(data)
    (packed, summary), (loose, expected) = info(shard, status=1), info("set", status=1)
    for name, _ in members:
        assert {**packed[f"{shard}/{name}"], "input": f"set/{name}"} == loose[f"set/{name}"]
    assert [summary[each] for each in ("total", "ok", "failed", "skipped")] == [4, 2, 1, 1]
    assert summary["mean"] == pytest.approx(expected["mean"])
