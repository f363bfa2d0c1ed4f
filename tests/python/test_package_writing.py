"""imwrite, encode and inspect, and the other forms that arguments may take."""

import io
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import imgpipe
from arrays import LAYOUTS, noise, refuses
from imgpipe import Pipeline, Status

IMAGE = noise(20, 30, 3)
STACK = noise(4, 20, 30, 3)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_what_is_written_is_read_back(name, dtype, channels):
    image = noise(20, 30, *channels, dtype=dtype)
    imgpipe.imwrite(name, image)
    assert np.array_equal(imgpipe.imread(name), image)
    assert imgpipe.encode(image, Path(name).suffix) == Path(name).read_bytes()
    header = imgpipe.inspect(name)
    assert (header.width, header.height, header.shape) == (30, 20, image.shape)
    assert header.dtype == image.dtype


@pytest.mark.parametrize("layout", LAYOUTS)
def test_colour_is_bgr_unless_told(layout):
    image = LAYOUTS[layout](IMAGE)
    imgpipe.imwrite("bgr.png", image)
    assert np.array_equal(cv2.imread("bgr.png"), image)
    file = imgpipe.encode(image, "webp", order="rgb")
    assert np.array_equal(Image.open(io.BytesIO(file)), image)


def test_file_objects():
    file = io.BytesIO()
    imgpipe.imwrite(file, IMAGE, format="png")
    file.seek(0)
    assert imgpipe.inspect(file).shape == IMAGE.shape
    assert np.array_equal(imgpipe.imread(file), IMAGE)
    with Path("a.jpg").open("wb") as opened:
        imgpipe.imwrite(opened, IMAGE, quality=50)
        refuses(Status.IO, "^a.jpg: ", imgpipe.imread, opened)
    assert Path("a.jpg").read_bytes() == imgpipe.encode(IMAGE, "jpg", quality=50)
    assert Path("a.jpg").read_bytes() != imgpipe.encode(IMAGE, "jpg")
    refuses(Status.ARGUMENT, "needs a format", imgpipe.imwrite, io.BytesIO(), IMAGE)
    refuses(Status.ARGUMENT, "writing bytes", imgpipe.imwrite, io.StringIO(), IMAGE, format="png")
    refuses(Status.ARGUMENT, "list of files", imgpipe.decode, file)


def test_lists_and_stacks_of_files():
    names = [f"{index}.png" for index in range(len(STACK))]
    imgpipe.imwrite(names, STACK)
    assert np.array_equal(imgpipe.decode(names), STACK)
    assert imgpipe.encode(STACK) == [Path(name).read_bytes() for name in names]
    assert [header.width for header in imgpipe.inspect(names)] == [30] * 4
    assert imgpipe.encode([]) == []
    refuses(Status.ARGUMENT, "as many paths", imgpipe.imwrite, "a.png", STACK)


def test_failures_leave_no_file():
    refuses(Status.ARGUMENT, "extension", imgpipe.imwrite, "a.txt", IMAGE)
    refuses(Status.ARGUMENT, "path or a file object first", imgpipe.imwrite, IMAGE, "a.png")
    refuses(Status.ARGUMENT, "not float32", imgpipe.imwrite, "a.png", IMAGE.astype("float32"))
    refuses(Status.IO, "no/a.png", imgpipe.imwrite, "no/a.png", IMAGE)
    refuses(Status.UNSUPPORTED, "class ids", imgpipe.imwrite, "a.jpg", IMAGE, labels=True)
    refuses(Status.DAMAGED, "^file 0: ", imgpipe.inspect, b"no image")
    assert not list(Path().iterdir())


def test_losses_warn_at_the_callers_line():
    image = noise(20, 30, 4)
    with pytest.warns(imgpipe.Warning, match="flattened") as caught:
        line = imgpipe.imwrite("a.jpg", image), imgpipe.encode(image, "jpg"), sys._getframe()
    assert [each.filename for each in caught] == [line[2].f_code.co_filename] * 2
    refuses(Status.UNSUPPORTED, "flattened", imgpipe.imwrite, "b.jpg", image, strict="all")


@pytest.mark.parametrize("chain", ["flip:h:p=0.5", "gray,resize:7x5", "randcrop:8x8,depth:16"])
def test_a_stack_gives_a_stack(chain):
    expected = np.stack([np.atleast_3d(each) for each in imgpipe.apply(chain, [*STACK], seed=1)])
    assert np.array_equal(imgpipe.apply(chain, STACK, seed=1), expected)
    out = np.zeros_like(expected)
    assert imgpipe.apply(chain, STACK, out, seed=1) is out
    assert np.array_equal(out, expected)
    assert imgpipe.apply(chain, STACK[:0]).shape == (0, *expected.shape[1:])


def test_a_stack_whose_sizes_vary_gives_a_list():
    stack = np.zeros((2, 9, 9, 1), np.uint8)
    stack[0, 2:5, 3:7] = 255
    assert [each.shape for each in imgpipe.apply("trim", stack)] == [(3, 4), (9, 9)]
    refuses(Status.ARGUMENT, "height, width", imgpipe.apply, "gray", STACK.transpose(0, 3, 1, 2))


def test_a_chain_may_be_a_pipeline_or_a_list():
    gray = Pipeline("gray", order="rgb")
    assert np.array_equal(imgpipe.apply(gray, IMAGE), gray(IMAGE))
    for ops in ["gray", "invert"], (Pipeline(["gray"]), "", "invert"):
        assert np.array_equal(imgpipe.apply(ops, IMAGE), imgpipe.apply("gray,invert", IMAGE))
    assert np.array_equal(Pipeline([gray, "invert"])(IMAGE), 255 - gray(IMAGE))

    Path("in").mkdir()
    imgpipe.imwrite(["in/a.png", "in/b.png"], STACK[:2])
    nearest = Pipeline("resize:60x40", labels=True)
    report = imgpipe.run("in", "out", nearest, variants={"v": ["flip:v"]}, files_from=["b.png"])
    assert len(report.files) == 1
    assert np.array_equal(imgpipe.imread("out/v/b.png"), STACK[1, ::-1].repeat(2, 0).repeat(2, 1))
