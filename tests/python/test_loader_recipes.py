"""The loader's page of the manual, and its sample."""

import re
import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from imgpipe import Loader
from sets import (
    picture,
    save,
)


@pytest.mark.parametrize("ops", ["flip:h:p=0.5,letterbox:64x64", "randcrop:64x64,flip:v:p=0.5"])
def test_the_recipe_moves_a_box_with_its_pixels(root, ops):
    blocks = (root / "docs/loader.md").read_text().split("```python\n")
    [recipe] = [block.split("```")[0] for block in blocks if block.startswith("def move_boxes")]
    exec(recipe, names := {"np": np})
    box = 30, 20, 70, 50
    image = Image.new("RGB", (160, 100))
    image.paste("white", box)
    for i in range(12):
        save(image, f"set/{i}.png")
    [batch] = Loader("set", ops, dtype="uint8")
    for pixels, transform in zip(batch.images, batch.transforms, strict=True):
        [moved], [is_kept] = names["move_boxes"](np.array([box]), transform, 64, 64)
        found = Image.fromarray(pixels[0] > 127).getbbox()
        if found:
            assert is_kept
            assert np.abs(moved - found).max() < 1
        else:
            assert min(moved[2:] - moved[:2]) < 1


def test_the_sample_trains_a_classifier(root, shared, capsys, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("sys.argv", ["train.py", str(shared / "photos"), "--epochs", "8"])
    # As text: it becomes __file__, which PyTorch's imports look into.
    runpy.run_path(str(root / "samples/train.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1].rstrip("%")) > 50


def test_the_recipe_for_randomcrop_only_shifts(root):
    page = (root / "docs/loader.md").read_text()
    [ops] = re.findall(r"`RandomCrop\(32, padding=4\)`.*\| `(.*)` \|", page)
    for i in range(40):
        save(picture(0, 32, 32), f"set/{i}.png")
    padded = np.pad(picture(0, 32, 32), [(4, 4), (4, 4), (0, 0)])
    [batch] = Loader("set", ops, 40, dtype="uint8", layout="nhwc")
    corners = (4 - batch.transforms[:, :2, 2]).astype(int)
    assert set(corners.flat) == set(range(9))
    for image, (x, y) in zip(batch.images, corners, strict=True):
        assert_array_equal(image, padded[y : y + 32, x : x + 32])
