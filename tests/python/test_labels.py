"""--labels and --no-orient, with Pillow as the measure."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgpipe
from arrays import refuses
from imgpipe import Status

RANDOM = np.random.default_rng(0)
PALETTE = RANDOM.integers(0, 256, 3 * 256).tolist()


def ids_below(count, dtype=np.uint8):
    return RANDOM.integers(0, count, (23, 37)).astype(dtype)


def put_indexed(path, ids, colours, **options):
    image = Image.fromarray(ids)
    image.putpalette(PALETTE[: 3 * colours])
    image.save(path, optimize=False, **options)


def pixels_of(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize("to", ["png", "tif", "bmp"])
@pytest.mark.parametrize("source", ["png", "tif", "gif", "bmp"])
@pytest.mark.parametrize("colours", [2, 4, 16, 21, 256])
def test_a_palette_and_its_indices_are_kept(command, source, to, colours):
    ids = ids_below(colours)
    put_indexed(f"a.{source}", ids, colours)
    command(f"a.{source}", f"b.{to}", "--labels", "--ops", "flip:h", "--strict", "--verify")
    assert np.array_equal(pixels_of(f"b.{to}"), ids[:, ::-1])
    assert Image.open(f"b.{to}").getpalette()[: 3 * colours] == PALETTE[: 3 * colours]


@pytest.mark.parametrize("source", ["png", "gif"])
def test_a_transparent_id_is_an_id(command, source):
    ids = ids_below(5)
    put_indexed(f"a.{source}", ids, 5, transparency=3)
    command(f"a.{source}", "b.png", "--labels")
    assert np.array_equal(pixels_of("b.png"), ids)
    assert Image.open("b.png").info["transparency"] == 3
    assert "transparency" in command(f"a.{source}", "b.tif", "--labels").stderr
    assert "palette" in command(f"a.{source}", "b.pgm", "--labels").stderr


@pytest.mark.parametrize("to", ["png", "bmp"])
def test_the_palette_grows_to_the_padding(command, to):
    ids = ids_below(3)
    put_indexed("a.png", ids, 3)
    command("a.png", f"b.{to}", "--labels", "--ops", "pad:39x25:255")
    assert np.array_equal(pixels_of(f"b.{to}"), np.pad(ids, 1, constant_values=255))
    assert imgpipe.imread(f"b.{to}")[0, 0].tolist() == [0, 0, 0]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pbm", "a.bmp"])
def test_one_bit_is_0_or_1(name):
    ids = ids_below(2)
    Image.fromarray(ids.astype(bool)).save(name)
    assert np.array_equal(imgpipe.imread(name, labels=True), ids)


@pytest.mark.parametrize("highest", [3, 15, 20, 254, 1000, 65534])
def test_ids_are_not_stretched(highest):
    ids = ids_below(highest + 1, ">u2" if highest > 255 else np.uint8)
    file = b"P5 37 23 %d\n" % highest + ids.tobytes()
    assert np.array_equal(imgpipe.imread(file, labels=True), ids)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", np.uint16), ("a.tif", np.int32)])
def test_deep_ids_stay(command, name, dtype):
    ids = ids_below(40000, dtype)
    Image.fromarray(ids).save(name)
    command(name, "b.png", "--labels", "--strict", "--ops", "resize:200%")
    assert np.array_equal(pixels_of("b.png"), ids.repeat(2, 0).repeat(2, 1))
    assert "16-bit ids" in command(name, "b.bmp", "--labels", status=1).stderr


@pytest.mark.parametrize("ids", [np.int32([[1, 1 << 20]]), np.int32([[-1]]), np.float32([[1]])])
def test_ids_that_do_not_fit_are_refused(ids):
    Image.fromarray(ids).save("a.tif")
    refuses(Status.UNSUPPORTED, "whole numbers", imgpipe.imread, "a.tif", labels=True)


@pytest.mark.parametrize("flags", [["b.jpg"], ["b.webp"], ["out", "--format", "jpg"]])
def test_lossy_formats_are_refused(command, flags):
    put_indexed("a.png", ids_below(4), 4)
    assert "can't hold class ids" in command("a.png", *flags, "--labels", status=2).stderr
    assert not Path(flags[0]).exists()


def test_a_mask_follows_its_image():
    for folder in "images", "masks":
        Path(folder).mkdir()
    for index in range(12):
        ids = ids_below(9)
        Image.fromarray(ids).save(f"images/{index}.tif")
        put_indexed(f"masks/{index}.png", ids, 9)
    images = imgpipe.run("images", "x", "flip:h:p=0.5,invert,flip:v:p=0.5", seed=7)
    imgpipe.run("masks", "y", "flip:h:p=0.5,flip:v:p=0.5", seed=7, labels=True)
    assert len({file.resolved for file in images.files}) > 2
    for index in range(12):
        assert np.array_equal(255 - pixels_of(f"x/{index}.tif"), pixels_of(f"y/{index}.png"))


@pytest.mark.parametrize("option", [{"labels": True}, {"orient": False}])
def test_resume_knows_the_options(option):
    put_indexed("a.png", ids_below(4), 4)
    imgpipe.run("a.png", "out/")
    for status in "ok", "unchanged":
        assert imgpipe.run("a.png", "out/", resume=True, **option).files[0].status == status


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_no_orient_keeps_the_stored_pixels(command, name):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(ids_below(256)).save(name, exif=exif)
    assert imgpipe.imread(name).shape == (37, 23)
    command(name, "b.png", "--no-orient", "--keep-exif")
    assert np.array_equal(pixels_of("b.png"), pixels_of(name))
    assert Image.open("b.png").getexif()[0x112] == 6
