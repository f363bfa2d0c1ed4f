"""The Python package on NumPy arrays, beside cv2."""

import ctypes
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imgpipe
from arrays import LAYOUTS, noise, refuses
from imgpipe import Pipeline, Status
from imgpipe._callback import CALLBACK, call_with

cv2.ipp.setUseIPP(False)


def gray(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


LIKE_CV2 = {
    "gray": gray,
    "blur:5": lambda image: cv2.GaussianBlur(image, (5, 5), 0),
    "median:3": lambda image: cv2.medianBlur(image, 3),
    "gray,erode:3": lambda image: cv2.erode(gray(image), None),
    "rotate:90": lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE),
    "resize:20x11": lambda image: cv2.resize(image, (20, 11), interpolation=cv2.INTER_AREA),
    "channel:b": lambda image: image[..., 0],
}


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("ops", LIKE_CV2)
def test_gives_the_pixels_of_cv2(ops, dtype):
    image = noise(37, 53, 3, dtype=dtype)
    assert_array_equal(imgpipe.apply(ops, image), LIKE_CV2[ops](image), strict=True)


def test_colour_is_bgr_unless_told():
    image = noise(9, 7, 3)
    mask = cv2.threshold(gray(image), 127, 255, cv2.THRESH_BINARY)[1]
    assert_array_equal(imgpipe.apply("gray,thresh", image), mask)
    assert_array_equal(imgpipe.apply("gray", image, order="rgb"), gray(image[..., ::-1]))
    assert_array_equal(imgpipe.apply("channel:r", image, order="rgb"), image[..., 0])


@pytest.mark.parametrize("dtype", ["uint8", "uint16", ">u2"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_any_layout_in_and_out(dtype, channels):
    flip = Pipeline("flip:h")
    for cut in LAYOUTS.values():
        image = cut(noise(12, 10, *channels, dtype=dtype))
        assert_array_equal(flip(image).reshape(image.shape), image[:, ::-1])
        canvas = noise(12, 10, *channels, dtype=dtype, seed=1)
        expected, out = canvas.copy(), cut(canvas)
        cut(expected)[...] = image[:, ::-1]
        assert flip(image, out) is out
        assert_array_equal(canvas, expected)


def test_layouts_that_only_numpy_has():
    odd = noise(25)[1:].view(np.uint16).reshape(3, 4)
    odd_rows = np.ndarray((3, 4), np.uint16, noise(27), strides=(9, 2))
    repeated = np.broadcast_to(noise(5, 3), (4, 5, 3))
    windows = np.lib.stride_tricks.sliding_window_view(noise(9), 5)
    for image in odd, odd_rows, repeated, windows, np.asfortranarray(noise(4, 5, 3)):
        assert_array_equal(imgpipe.apply("invert", image), ~image, strict=True)


@pytest.mark.parametrize("layout", ["whole", "region", "bottom-up", "every other row"])
def test_makes_no_copy(layout):
    image, out = (LAYOUTS[layout](noise(600, 600, 3, seed=seed)) for seed in (0, 1))
    invert = Pipeline("invert")
    tracemalloc.start()
    invert(image, out)
    invert(out, out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 10
    assert_array_equal(out, image)


def test_out_may_overlap_any_input():
    rng = np.random.default_rng(1)
    for seed in range(200):
        canvas = noise(24, 12, seed=seed)
        starts = rng.integers(0, 17, 3)
        images = [canvas[y : y + 8, 1:9][:: rng.choice([1, -1])] for y in starts]
        outs = [canvas[y : y + 8, rng.integers(2) :][:, :8] for y in rng.permutation([0, 8, 16])]
        expected = [cv2.blur(image.copy(), (3, 3)) for image in images]
        assert_array_equal(imgpipe.apply("box:3", images, outs), expected)


def test_out_is_refused_exactly_if_it_overlaps_itself():
    rng, refused = np.random.default_rng(2), 0
    for _ in range(400):
        image = noise(*rng.integers(1, 4, 2), 3, dtype=rng.choice(["uint8", "uint16"]))
        memory, strides = np.zeros(400, np.uint8), rng.integers(-20, 21, 3)
        out = np.ndarray(image.shape, image.dtype, memory, 200, strides)
        starts = [np.dot(index, strides) for index in np.ndindex(image.shape)]
        if len({at + byte for at in starts for byte in range(image.itemsize)}) == image.nbytes:
            assert_array_equal(imgpipe.apply("invert", image, out), ~image)
        else:
            refuses(Status.ARGUMENT, "overlap", imgpipe.apply, "invert", image, out)
            assert not memory.any()
            refused += 1
    assert 50 < refused < 350


def test_outs_may_be_tiles_but_not_overlap():
    images, canvas = [noise(4, 6, seed=seed) for seed in (0, 1)], noise(4, 12)
    for outs in [canvas[:, :6]] * 2, [canvas[:, :6], canvas[::-1, 5:11]]:
        refuses(Status.ARGUMENT, "overlap", imgpipe.apply, "", images, outs)
    imgpipe.apply("", images, [canvas[:, :6], canvas[:, 6:]])
    assert_array_equal(canvas, np.hstack(images))


def framed(seed, margin):
    picture = noise(9 + seed, 7, 3, seed=seed) // 2
    return picture, np.pad(picture, ((margin, 1), (2, margin), (0, 0)), constant_values=255)


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_a_size_may_be_measured(device):
    trim = Pipeline("trim", device=device)
    pictures, pages = zip(*(framed(seed, seed + 1) for seed in range(3)), strict=True)
    for result, picture in zip(trim(pages), pictures, strict=True):
        assert_array_equal(result, picture, strict=True)
    refuses(Status.ARGUMENT, r"makes \(9, 7, 3\)", trim, pages[0], pages[0])
    refuses(Status.CHAIN, "crop", imgpipe.apply, "trim,crop:8x8", pages[0], device=device)

    outs = [pages[1][:9, :7], pages[0][::-1][:10, :7]]  # each lies on the other's input
    trim(pages[:2], outs)
    for out, picture in zip(outs, pictures, strict=False):
        assert_array_equal(out, picture)


PAIR = np.uint8([[0, 1]])


def flips(call):
    return [int(call()[0, 0]) for _ in range(64)]


def test_each_call_draws_anew_unless_it_has_a_seed():
    chain = "flip:h:p=0.5"
    first, again, other = (Pipeline(chain, seed=seed) for seed in (1, 1, 2))
    drawn = flips(lambda: first(PAIR))
    assert 16 < sum(drawn) < 48
    assert flips(lambda: again(PAIR)) == drawn != flips(lambda: other(PAIR))
    assert 16 < sum(flips(lambda: imgpipe.apply(chain, PAIR))) < 48
    assert flips(lambda: other(PAIR, seed=1)) == [drawn[0]] * 64

    batch = np.array(imgpipe.apply(chain, [PAIR] * 64, seed=7))
    assert 16 < batch[:, 0, 0].sum() < 48
    assert_array_equal(imgpipe.apply(chain, [PAIR] * 9, seed=7, device="reference"), batch[:9])
    for seed in -1, 1 << 64, 0.5:
        refuses(Status.ARGUMENT, "seed must be", first, PAIR, seed=seed)


def test_an_operand_is_the_file_as_it_is_now():
    image = noise(9, 7, 3)
    for seed in 1, 2:
        cv2.imwrite("other.png", other := noise(9, 7, 3, seed=seed))
        assert_array_equal(imgpipe.apply("absdiff:@other.png", image), cv2.absdiff(image, other))
    refuses(Status.IO, "absent.png", imgpipe.apply, "absdiff:@absent.png", image)


def test_a_pickle_of_the_first_release_opens():
    old = Pipeline.__new__(Pipeline)
    old.__setstate__(("invert", "bgr", ()))
    assert_array_equal(old(PAIR), ~PAIR)


def test_ctrl_c_survives_a_callback():
    """No Python runs between the signal and the callback, as when both come within the library."""
    libc, calls = ctypes.CDLL(None), []
    signal_then_call = map(CALLBACK, map(libc["raise"], [signal.SIGINT]))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call_with(calls.append, list, signal_then_call)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_list_is_a_batch_of_any_shapes():
    images = [noise(9, 7, 3), noise(3, 20, 3, dtype="uint16"), noise(8, 8, 3)[:, ::2]]
    results = imgpipe.apply("gray", tuple(images))
    for result, image in zip(results, images, strict=True):
        assert_array_equal(result, gray(image), strict=True)
    assert imgpipe.apply("gray", []) == []


def test_refuses_with_a_status():
    image, invert = noise(4, 5, 3), Pipeline("invert")
    refuses(Status.CHAIN, "gray", Pipeline, "grau")
    refuses(Status.CHAIN, "crop", imgpipe.apply, "crop:9x9", image)
    refuses(Status.DEVICE, "GPU", imgpipe.apply, "gray", image, device="cuda:999")
    refuses(Status.LIMIT, "too large", invert, np.broadcast_to(np.uint8(0), (1, 2**32 + 1)))
    for words, function, *arguments in [
        ("NUL", Pipeline, "gray\0,invert"),
        ("chain comes first", imgpipe.apply, image, "gray"),
        ("not float32", invert, image.astype("float32")),
        ("not int16", invert, image.astype("int16")),
        ("not uint32", invert, image.astype("uint32")),
        ("not a NoneType", invert, None),
        ("not a list", invert, [[1, 2]]),
        (r"not \(3, 4, 5\)", invert, image.transpose(2, 0, 1)),
        (r"not \(3,\)", invert, image[0, 0]),
        ("can't be 5x0", invert, image[:0]),
        (r"makes \(4, 5, 3\) uint8", invert, image, image[..., 0]),
        ("read-only", invert, image, np.broadcast_to(image, image.shape)),
        ("each of the 2", invert, [image, image], [image]),
    ]:
        refuses(Status.ARGUMENT, words, function, *arguments)
    refuses(Status.ARGUMENT, "no option 'job'", Pipeline, "", job=2)
    refuses(Status.ARGUMENT, "no option 'verify'", Pipeline, "", verify=True)
    refuses(Status.ARGUMENT, "not a list", imgpipe.run, "in", "out", shard=[0, 2])
    assert "jobs='2'" in repr(Pipeline("", jobs=2.0))
    refuses(Status.ARGUMENT, "jobs must be", Pipeline, "", jobs=0)
    refuses(Status.ARGUMENT, "order must be", Pipeline, "", order="gbr")


@pytest.mark.checkout
def test_errors_and_pipelines_pickle(build, root):
    error = pickle.loads(pickle.dumps(refuses(Status.CHAIN, "grau", Pipeline, "grau")))
    assert error.status is Status.CHAIN and "grau" in str(error)

    plugin = os.path.relpath(build / "samples/plugins/posterize.so")
    pickled = pickle.dumps(Pipeline("channel:r,posterize:2", order="rgb", plugin=[plugin]))
    os.chdir(root / "tests")
    assert pickle.loads(pickled)(np.uint8([[[200, 0, 9]]])).tolist() == [[255]]
    refuses(Status.CHAIN, "posterize", Pipeline, "posterize:2")


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize(("order", "red"), [("bgr", [0, 0, 255]), ("rgb", [255, 0, 0])])
def test_colour_made_of_gray_has_the_order(order, red, device):
    out = np.empty((3, 3, 3), np.uint8)
    imgpipe.apply("rgb,pad:3x3:255/0/0", np.uint8([[7]]), out, order=order, device=device)
    assert (out[0, 0].tolist(), out[1, 1].tolist()) == (red, [7, 7, 7])


def test_threads_share_a_pipeline():
    blur = Pipeline("blur:5", jobs=2)
    images = [noise(200 + seed, 300, 3, seed=seed) for seed in range(64)]
    with ThreadPoolExecutor(8) as pool:
        for result, image in zip(pool.map(blur, images), images, strict=True):
            assert np.array_equal(result, LIKE_CV2["blur:5"](image))


def test_releases_the_gil():
    """With no forced switches, this thread can only go on if the other lets go."""
    image, invert, calls, seen = noise(300, 300), Pipeline("invert"), [], []

    def work():
        while not seen and len(calls) < 20_000:
            calls.append(invert(image, image))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        seen.append(len(calls))
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen[0] < 20_000


def use_and_drop(pipelines, images, results):
    results.put(pipelines.pop()(images))
    imgpipe._context.context_for.cache_clear()
    gc.collect()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_works_in_a_child_process(method):
    images = [noise(400, 400, seed=seed) for seed in range(4)]
    pipelines = [Pipeline("invert", jobs=3)]
    pipelines[0](images)  # starts threads, which a forked child lacks
    processes = multiprocessing.get_context(method)
    results = processes.Queue()
    child = processes.Process(target=use_and_drop, args=(pipelines, images, results), daemon=True)
    child.start()
    assert_array_equal(results.get(timeout=60), ~np.array(images))
    child.join(60)
    assert child.exitcode == 0
    assert_array_equal(pipelines[0](images), ~np.array(images))
