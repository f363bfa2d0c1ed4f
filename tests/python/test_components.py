"""imgpipe.components against OpenCV."""

import cv2
import numpy as np
import pytest

import imgpipe


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("share", [0, 0.05, 0.4, 0.6, 0.95])
def test_they_are_opencvs(device: str, connectivity: int, share: float) -> None:
    random = np.random.default_rng(1)
    for shape in (1, 77), (77, 1), (31, 64), (530, 1001):
        mask = (random.random(shape) < share) * random.integers(1, 256, shape, np.uint8)
        mask[0, 0] = 0  # OpenCV has no box for an empty background
        expected = cv2.connectedComponentsWithStats(mask, connectivity=connectivity)
        found = imgpipe.components(mask, connectivity, device=device)
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_any_layout_is_taken() -> None:
    mask = (np.random.default_rng(2).random((40, 90)) < 0.4).astype(np.uint8)
    for view in mask.T, mask[::-1], mask[:, ::2]:
        expected = cv2.connectedComponents(np.ascontiguousarray(view))[1]
        np.testing.assert_array_equal(imgpipe.components(view).labels, expected)


def test_bad_arguments_are_refused() -> None:
    with pytest.raises(imgpipe.Error, match="8-bit gray"):
        imgpipe.components(np.zeros((4, 4, 3), np.uint8))
    with pytest.raises(imgpipe.Error, match="4 or 8"):
        imgpipe.components(np.zeros((4, 4), np.uint8), 6)
