"""The loader's masks of class ids."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import imgpipe
from imgpipe import Loader
from sets import (
    AUGMENT,
    picture,
    put_classes,
    redrawn,
    save,
)


def test_masks_keep_their_ids_and_follow_their_images(loading):
    ids = {}
    for i, name in enumerate(put_classes(9)):
        size = Image.open(f"set/{name}").size
        ids[name] = np.random.default_rng(i).integers(0, 1000 if i % 3 == 2 else 21, size[::-1])
        mask = Image.fromarray(ids[name].astype(np.uint16 if i % 3 == 2 else np.uint8))
        if i % 3 == 1:
            mask.putpalette(range(255, 0, -1))
        save(mask, Path("masks", name).with_suffix(".png"))
    seen = []
    for batch in loading.load("set", f"invert,{AUGMENT},blur:3", 4, masks="masks", shuffle=True):
        masks = loading.get(batch.masks)
        assert masks.dtype == np.int64
        for mask, name, transform in zip(masks, batch.names, batch.transforms, strict=True):
            whole = Image.fromarray(ids[name].astype(np.int32))
            assert_array_equal(mask, redrawn(whole, transform, Image.NEAREST))
        seen += batch.names
    assert sorted(seen) == sorted(ids)


@pytest.mark.parametrize("folders", [["a/x"], ["a/x", "a/y"], ["a/x", "b/x"]])
def test_any_part_of_a_set_finds_its_masks_as_a_list(folders):
    ids = {"a/x": 1, "a/y": 2, "b/x": 3}
    for folder, id_ in ids.items():
        save(picture(0), f"set/{folder}/1.jpg")
        save(Image.new("L", (48, 40), id_), f"masks/{folder}/1.png")
    [batch] = Loader([Path("set", each, "1.jpg").absolute() for each in folders], masks="masks")
    assert batch.masks[:, 0, 0].tolist() == [ids[each] for each in folders]


def test_a_bad_mask_fails_its_sample(loading):
    for i, name in enumerate(["colours", "missing", "small", "sound"]):
        save(picture(i), f"set/{name}.jpg")
    save(picture(0), "masks/colours.png")
    save(Image.new("L", (4, 4)), "masks/small.png")
    save(Image.new("RGB", (48, 40), (7, 7, 7)), "masks/sound.bmp")
    with pytest.warns(imgpipe.Warning):
        [batch] = loading.load("set", AUGMENT, masks="masks", strict=False)
    assert_array_equal(loading.get(batch.masks), np.full((1, 12, 16), 7))
    assert "masks/colours.png: it holds colours" in batch.errors["colours.jpg"]
    assert "no mask in masks" in batch.errors["missing.jpg"]
    assert "it is 4x4, but the image is 48x40" in batch.errors["small.jpg"]


@pytest.mark.parametrize(
    "ops",
    [
        "letterbox:64x64",
        "pad:64x64:white",
        "centercrop:60x20",
        "rotate:30:white,randcrop:32x32:scale=0.9/1,flip:h:p=0.5",
        "affine:1/0.3/5/0/1/7",
        "perspective:1/0.2/0/0/1.2/0/0/0.02/1",
    ],
)
@pytest.mark.parametrize("fill", [255, -100])
def test_only_the_padding_gets_the_fill(loading, ops, fill):
    ids = np.random.default_rng(0).integers(0, 3, (40, 48))
    for name, dtype in ("narrow", np.uint8), ("wide", np.uint16):
        save(picture(0), f"set/{name}.jpg")
        save(Image.fromarray(ids.astype(dtype)), f"masks/{name}.png")
        save(Image.fromarray(ids.astype(dtype) + 1), f"raised/{name}.png")
    [(_, masks)] = loading.load("set", ops, masks="masks", mask_fill=fill)
    [(_, raised)] = Loader("set", ops, masks="raised")  # in which only the padding is 0
    assert [set(np.unique(mask)) for mask in raised] == [{0, 1, 2, 3}] * 2
    assert_array_equal(loading.get(masks), np.where(raised, raised - 1, fill))
