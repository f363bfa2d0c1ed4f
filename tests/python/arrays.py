"""What the tests of the Python package share."""

import numpy as np
import pytest

import imgpipe

LAYOUTS = {
    "whole": lambda array: array,
    "region": lambda array: array[1:-2, 3:-1],
    "every other row": lambda array: array[::2],
    "every other column": lambda array: array[:, ::2],
    "one row": lambda array: array[3:4],
    "one column": lambda array: array[:, 3:4],
    "transposed": lambda array: array.swapaxes(0, 1),
    "bottom-up": lambda array: array[::-1],
    "last axis reversed": lambda array: array[..., ::-1],
}


def noise(*shape, dtype="uint8", seed=0):
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max + 1, shape).astype(dtype)


def refuses(status, words, function, *arguments, **options):
    with pytest.raises(imgpipe.Error, match=words) as caught:
        function(*arguments, **options)
    assert caught.value.status is status
    return caught.value
