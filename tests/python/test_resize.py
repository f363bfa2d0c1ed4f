"""The filters and the ops of data sets, beside Pillow, cv2 and torchvision."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import imgpipe
from arrays import noise

cv2.ipp.setUseIPP(False)

PILLOW = {
    "pil-nearest": Image.Resampling.NEAREST,
    "pil-bilinear": Image.Resampling.BILINEAR,
    "pil-bicubic": Image.Resampling.BICUBIC,
    "pil-lanczos": Image.Resampling.LANCZOS,
}
OPENCV = {
    "cubic": cv2.INTER_CUBIC,
    "lanczos4": cv2.INTER_LANCZOS4,
    "nearest-exact": cv2.INTER_NEAREST_EXACT,
}


def cases(channels, dtype):
    """Images, each with a size to take it to. None is so tall that Pillow goes down first."""
    rng = np.random.default_rng(channels)
    for seed in range(60):
        height, width, *size = map(int, rng.integers(1, 400 if seed % 10 == 0 else 70, 4))
        size[seed % 2] = (width, height)[seed % 2] if seed % 7 < 2 else size[seed % 2]
        image = noise(min(height, 100 * width), width, channels, dtype=dtype, seed=seed)
        yield image[..., 0] if channels == 1 else image, tuple(size)


@pytest.fixture(scope="module")
def transforms():
    return pytest.importorskip("torchvision.transforms")


@pytest.mark.parametrize(
    ("channels", "dtype"), [(1, "uint8"), (2, "uint8"), (3, "uint8"), (4, "uint8"), (1, "uint16")]
)
@pytest.mark.parametrize("name", PILLOW)
def test_gives_the_pixels_of_pillow(name, channels, dtype):
    for image, size in cases(channels, dtype):
        expected = np.asarray(Image.fromarray(image).resize(size, PILLOW[name]))
        assert_array_equal(imgpipe.apply(f"resize:{size[0]}x{size[1]}:{name}", image), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("name", OPENCV)
def test_gives_the_pixels_of_cv2(name, channels, dtype):
    if name == "nearest-exact" and cv2.getVersionMajor() < 5:
        pytest.skip("OpenCV 4 has another formula")
    for image, size in cases(channels, dtype):
        expected = cv2.resize(image, size, interpolation=OPENCV[name])
        assert_array_equal(imgpipe.apply(f"resize:{size[0]}x{size[1]}:{name}", image), expected)


def test_a_photograph_fits_as_in_pillow(shared):
    photo = Image.open(shared / "photos/coffee.png").convert("RGB")
    expected = photo.resize((150, 100), Image.Resampling.LANCZOS)
    assert_array_equal(imgpipe.apply("fit:150x150:pil-lanczos", np.asarray(photo)), expected)
    assert_array_equal(
        imgpipe.apply("cover:100x100", np.asarray(photo)), expected.crop((25, 0, 125, 100))
    )


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_shorter_and_centercrop_are_torchvisions(transforms, channels):
    for length, (image, (width, height)) in enumerate(cases(channels, "uint8"), 1):
        crop, picture = transforms.CenterCrop((height, width)), Image.fromarray(image)
        assert_array_equal(imgpipe.apply(f"centercrop:{width}x{height}", image), crop(picture))
        assert_array_equal(
            imgpipe.apply(f"shorter:{length},centercrop:{width}x{height}", image),
            crop(transforms.Resize(length)(picture)),
        )


@pytest.mark.parametrize(("width", "height"), [(100, 75), (40, 120), (250, 12)])
def test_randcrop_draws_as_torchvision_does(transforms, width, height):
    """Each pixel holds its place, and the result is large enough to show the box's corners."""
    pytest.importorskip("torch").manual_seed(0)
    places = np.dstack([*np.mgrid[:height, :width], np.zeros((height, width))]).astype("uint8")
    pipeline = imgpipe.Pipeline(f"randcrop:{width}x{height}:filter=pil-nearest")
    draws, picture = 3000, Image.fromarray(places)
    ours, theirs = [], []
    for seed in range(draws):
        result = pipeline(places, seed=seed)
        corner, last = result[0, 0, :2].astype(int), result[-1, -1, :2].astype(int)
        ours.append([*corner, *(last + 1 - corner)])
        theirs.append(transforms.RandomResizedCrop.get_params(picture, (0.08, 1), (3 / 4, 4 / 3)))
    levels = np.arange(256)[:, None, None]
    gaps = (np.array(ours) <= levels).mean(axis=1) - (np.array(theirs) <= levels).mean(axis=1)
    assert np.abs(gaps).max() < 1.95 * np.sqrt(2 / draws)  # Kolmogorov-Smirnov, at 0.1%
