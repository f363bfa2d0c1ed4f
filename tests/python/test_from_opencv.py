"""The manual's table from OpenCV's calls to chains, and its check, run as they are written."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imgpipe
from sets import picture

PAGE = (Path(__file__).parents[2] / "docs/from-opencv.md").read_text()
ROWS = re.findall(r"^\| `(.*?)` \| `(.*?)` \|", PAGE, re.MULTILINE)

cv2.ipp.setUseIPP(False)


def test_every_row_is_read():
    assert len(ROWS) == PAGE.count("\n| `") > 0


@pytest.mark.parametrize(("call", "chain"), ROWS)
def test_a_row_gives_the_pixels_of_its_call(call, chain):
    bgr = np.array(picture(0, 800, 600))
    bgr[::7, ::5] //= 2
    gray = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    expected = eval(call, {**vars(cv2), "np": np, "bgr": bgr, "gray": gray})
    assert expected.min() < expected.max()
    assert_array_equal(imgpipe.apply(chain, gray if "gray" in call else bgr), expected, strict=True)


def test_the_check_passes(capsys):
    picture(0, 160, 120).save("frame.jpg")
    [check] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(check, {})
    assert capsys.readouterr().out.count(" ms\n") == 2
