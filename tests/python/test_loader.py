"""What the loader gives. Pillow's pixels are the measure."""

import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import imgpipe
from imgpipe import Loader
from sets import (
    AUGMENT,
    MEAN,
    RESIZE,
    STD,
    normalised,
    picture,
    put_classes,
    redrawn,
    resized,
    save,
)


def test_a_folder_gives_pillows_numbers_and_its_classes(loading):
    names = put_classes(23)
    Path("set/cat/notes.txt").write_text("no image")
    loader = loading.load("set/", AUGMENT, batch_size=5, shuffle=True, mean=MEAN, std=STD)
    assert (loader.classes, loader.sample_count, len(loader)) == (["cat", "dog", "eel"], 23, 5)
    batches = list(loader)
    assert [len(batch) for batch in batches] == [5, 5, 5, 5, 3]
    assert sorted(name for batch in batches for name in batch.names) == names
    for batch in batches:
        images, labels = loading.get(batch.images), loading.get(batch.labels)
        assert (images.dtype, labels.dtype, batch.masks) == (np.float32, np.int64, None)
        assert [loader.classes[label] for label in labels] == [name[:3] for name in batch.names]
        assert [names[index] for index in batch.indices] == batch.names
        for image, name, transform in zip(images, batch.names, batch.transforms, strict=True):
            assert_array_equal(image, normalised(redrawn(Image.open(f"set/{name}"), transform)))


def test_the_centre_crop_is_torchvisions(loading):
    transforms = pytest.importorskip("torchvision.transforms")
    steps = transforms.Resize(24), transforms.CenterCrop(21), transforms.ToTensor()
    expected = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    put_classes(12)
    [batch] = loading.load("set", "shorter:24,centercrop:21x21", mean=MEAN, std=STD)
    for image, name in zip(loading.get(batch.images), batch.names, strict=True):
        assert_array_equal(image, expected(Image.open(f"set/{name}")).numpy())


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_each_dtype_and_layout(loading, layout):
    expected = np.stack([normalised(resized(f"set/{name}")) for name in put_classes(3)])
    levels = np.stack([resized(path) for path in sorted(Path("set").glob("*/*"))])
    axes = (0, 1, 2, 3) if layout == "nchw" else (0, 3, 1, 2)

    def images(dtype, **options):
        [batch] = loading.load("set", RESIZE, dtype=dtype, layout=layout, **options)
        return batch.images

    assert_array_equal(loading.get(images("uint8")).transpose(axes), levels.transpose(0, 3, 1, 2))
    for dtype in "float32", "float16":
        actual = loading.get(images(dtype, mean=MEAN, std=STD))
        assert_array_equal(actual.transpose(axes), expected.astype(dtype), strict=True)
    if loading.to == "torch":
        actual = images("bfloat16", mean=MEAN, std=STD).permute(axes).cpu()
        assert actual.equal(loading.module.from_numpy(expected).bfloat16())


def test_every_format_becomes_rgb_as_in_pillow(loading):
    rgb = picture(0)
    rgba = Image.merge("RGBA", (*rgb.split(), picture(1).convert("L")))
    inks = Image.merge("CMYK", rgba.split())
    save(rgb.convert("L"), "set/gray.jpg")
    save(rgb, "set/progressive.jpg", progressive=True)
    save(inks, "set/cmyk.jpg")
    for mode in "1", "L", "LA", "P", "RGB", "RGBA":
        save((rgb if mode == "P" else rgba).convert(mode), f"set/{mode}.png")
    for ending in "bmp", "gif", "tif", "webp":
        save(rgb, f"set/rgb.{ending}")
    save(rgb, "set/png.jpg", format="PNG")
    wide = np.random.default_rng(0).integers(0, 1 << 16, (40, 48, 4), np.uint16)
    for channels in 1, 3, 4:
        cv2.imwrite(f"set/wide-{channels}.png", wide[..., :channels])

    [batch] = loading.load("set", RESIZE, mean=MEAN, std=STD)
    assert len(batch) == 17
    save(Image.fromarray((wide[..., 0] >> 8).astype(np.uint8)), "set/wide-1.png")  # Pillow clips
    for image, name in zip(loading.get(batch.images), batch.names, strict=True):
        assert_array_equal(image, normalised(resized(f"set/{name}")), name)


def test_a_chain_may_flatten_alpha_itself(loading):
    save(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "set/clear.png")
    [batch] = loading.load("set", "flatten:200", dtype="uint8")
    assert (loading.get(batch.images) == 200).all()


def test_a_resolved_chain_gives_the_same_pixels_and_is_the_commands():
    put_classes(6)
    [batch] = Loader("set", AUGMENT, seed=7, dtype="uint8", layout="nhwc")
    report = imgpipe.run("set", "out", AUGMENT, seed=7)
    assert batch.resolved == [file.resolved for file in report.files]
    for image, name, chain in zip(batch.images, batch.names, batch.resolved, strict=True):
        pixels = imgpipe.imread(f"set/{name}", order="rgb")
        assert_array_equal(image, imgpipe.apply(chain, pixels, order="rgb"))


def test_the_chain_may_be_a_list_or_a_pipeline():
    put_classes(4)
    [expected] = Loader("set", AUGMENT, seed=3)
    [listed] = Loader("set", AUGMENT.split(","), seed=3)
    [piped] = Loader("set", imgpipe.Pipeline(AUGMENT, seed=3))
    assert listed.resolved == piped.resolved == expected.resolved


def test_loaders_and_batches_pickle():
    put_classes(4)
    loader = Loader("set", AUGMENT, shuffle=True)
    loader.set_epoch(2)
    [batch], [other] = loader, pickle.loads(pickle.dumps(loader))
    copy = pickle.loads(pickle.dumps(batch))
    assert (len(copy), copy.names, copy.resolved) == (4, other.names, other.resolved)
    assert_array_equal(copy.images, other.images)


def test_a_batch_unpacks_as_a_dataloaders(loading):
    put_classes(4)
    [batch] = loading.load("set", AUGMENT)
    images, labels = batch
    assert images is batch.images
    assert loading.get(labels).tolist() == [0, 0, 1, 2]
