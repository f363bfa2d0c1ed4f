"""The Python package on PyTorch's and CuPy's arrays. NumPy's results are the measure."""

import contextlib
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imgpipe
from arrays import LAYOUTS, noise, refuses
from imgpipe import Pipeline, Status
from imgpipe._dlpack import layout_of, strides_of
from imgpipe._frameworks import NUMPY, CuPy

SIDE = 2048


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_capsule_gives_the_layout_of_its_array(layout, dtype):
    array = LAYOUTS[layout](noise(12, 10, 3, dtype=dtype))
    address, shape, strides, size, gpu = layout_of(array.__dlpack__(), array.shape)
    assert (address, shape, size, gpu) == (array.ctypes.data, array.shape, array.itemsize, None)
    for side, stride, expected in zip(shape, strides, NUMPY.layout(array)[2], strict=True):
        assert side == 1 or stride == expected


def test_a_negative_stride_survives_an_unsigned_division():
    assert strides_of(np.uint64([(2**64 - 300) // 2, 1]).tobytes(), 2) == (-300, 2)


def test_cupy_is_asked_for_the_gpu_and_not_its_capsule(monkeypatch):
    """With a stand-in, whose capsule names device 0 as that of CuPy's managed memory did."""
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace())
    pixels = noise(4, 5)
    array = SimpleNamespace(
        __dlpack__=lambda stream: pixels.__dlpack__(),
        shape=pixels.shape,
        data=SimpleNamespace(device_id=3),
    )
    assert CuPy().layout(array) == (pixels.ctypes.data, (4, 5), (5, 1), 1, 3)


def with_torch(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return SimpleNamespace(
        options={"to": "torch", "device": device},
        put=lambda pixels: torch.from_numpy(pixels.copy()).to(device),
        get=lambda tensor: tensor.cpu().numpy(),
        address=lambda tensor: tensor.data_ptr(),
        layouts=set(LAYOUTS) - {"bottom-up", "last axis reversed"},
        new_stream=torch.cuda.Stream,
        on=torch.cuda.stream,
        stall=lambda: torch.cuda._sleep(300_000_000),
        is_busy=lambda: not torch.cuda.current_stream().query(),
        finish=torch.cuda.synchronize,
    )


def with_cupy():
    cupy = pytest.importorskip("cupy")
    if not cupy.is_available():
        pytest.skip("CuPy has no GPU")
    spin = """extern "C" __global__ void spin() {
        for (long long start = clock64(); clock64() - start < 300000000;) {}
    }"""
    kernel = cupy.RawKernel(spin, "spin")
    return SimpleNamespace(
        options={"to": "cupy"},
        put=cupy.asarray,
        get=cupy.asnumpy,
        address=lambda array: array.data.ptr,
        layouts=set(LAYOUTS),
        new_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        on=lambda stream: stream,
        stall=lambda: kernel((1,), (1,), ()),
        is_busy=lambda: not cupy.cuda.get_current_stream().done,
        finish=cupy.cuda.runtime.deviceSynchronize,
    )


HOMES = {
    "torch-cpu": lambda: with_torch("cpu"),
    "torch-gpu": lambda: with_torch("cuda"),
    "cupy-gpu": with_cupy,
}


@pytest.fixture(params=HOMES)
def home(request):
    return HOMES[request.param]()


@pytest.fixture(params=["torch-gpu", "cupy-gpu"])
def gpu(request):
    return HOMES[request.param]()


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_any_layout_comes_back_as_the_same_kind(home, dtype):
    for cut in map(LAYOUTS.get, sorted(home.layouts)):
        pixels, canvas = noise(40, 50, 3, dtype=dtype), noise(40, 50, dtype=dtype)
        image, expected = cut(home.put(pixels)), imgpipe.apply("gray,blur:3", cut(pixels))
        result = imgpipe.apply("gray,blur:3", image)
        assert type(result) is type(image) and result.device == image.device
        assert_array_equal(home.get(result), expected, strict=True)

        whole = home.put(canvas)
        imgpipe.apply("gray,blur:3", [image], [cut(whole)])
        cut(canvas)[...] = expected
        assert_array_equal(home.get(whole), canvas)


def test_out_may_be_or_overlap_the_input(home):
    pixels = noise(300, 400)
    both = home.put(pixels)
    imgpipe.apply("flip:v", both, both)
    imgpipe.apply("flip:v", both[1:], both[:-1])
    assert_array_equal(home.get(both[:-1]), pixels[:-1])


def test_a_size_may_be_measured(home):
    pictures = [noise(30 + seed, 40, 3, seed=seed) // 2 for seed in range(3)]
    margins = (3, 5), (7, 2), (0, 0)
    pages = [home.put(np.pad(picture, margins, constant_values=255)) for picture in pictures]
    for result, picture in zip(imgpipe.apply("trim", pages), pictures, strict=True):
        assert type(result) is type(pages[0]) and result.device == pages[0].device
        assert_array_equal(home.get(result), picture, strict=True)
    assert_array_equal(home.get(imgpipe.apply("trim", pages[0], pages[0][:30, :40])), pictures[0])


def test_decodes_to_the_device(home, root):
    files = [root / "images/input" / name for name in ("landscape.jpg", "scans/cells16.png")]
    *images, bad = imgpipe.decode([*files, b"?"], strict=False, **home.options)
    assert bad is None
    for image, file in zip(images, files, strict=True):
        assert image.device == home.put(noise(1)).device
        assert_array_equal(home.get(image), imgpipe.imread(file), strict=True)


def test_refuses_what_does_not_go_together(home):
    image = home.put(noise(4, 4))
    refuses(Status.ARGUMENT, "all NumPy", imgpipe.apply, "", image, noise(4, 4))
    refuses(Status.ARGUMENT, "float32", imgpipe.apply, "", home.put(np.float32([[1]])))


def test_torch_refuses_two_devices():
    image = with_torch("cuda").put(noise(4, 4))
    refuses(Status.ARGUMENT, "one device", imgpipe.apply, "", [image, image.cpu()])


def late_work(gpu, invert, image, stall):
    """The input is only right after the stall, and is dropped and reused before the stall ends."""
    stall()
    results = []
    for cut in LAYOUTS["whole"], LAYOUTS["transposed"]:
        results.append(invert(cut(image ^ 1)) ^ 2)
        _ = [image * 0 for _ in range(3)]
    return results


@pytest.mark.parametrize("is_default", [True, False])
def test_work_is_queued_in_order_on_the_current_stream(gpu, is_default):
    pixels, invert = noise(SIDE, SIDE), Pipeline("invert")
    image = gpu.put(pixels)
    gpu.finish()
    with contextlib.nullcontext() if is_default else gpu.on(gpu.new_stream()):
        for _ in range(4):  # a first allocation, or a kernel's first launch, may wait for the GPU
            late_work(gpu, invert, image, gpu.finish)
        plain, transposed = late_work(gpu, invert, image, gpu.stall)
        assert gpu.is_busy()
        assert_array_equal(gpu.get(plain), ~pixels ^ 3)
        assert_array_equal(gpu.get(transposed), ~pixels.T ^ 3)


def test_decoding_follows_the_current_stream(gpu, root):
    """The allocator hands out memory at once that work in the queue has yet to write to."""
    files = [root / "images/input" / name for name in ("landscape.jpg", "chart.png")]
    with gpu.on(gpu.new_stream()):
        for stall in gpu.finish, gpu.stall:
            earlier = imgpipe.decode(files, **gpu.options)
            addresses = set(map(gpu.address, earlier))
            stall()
            while earlier:
                earlier.pop()[...] = 7
            images = imgpipe.decode(files, **gpu.options)
            assert addresses & set(map(gpu.address, images))
            gpu.finish()
            for index, file in enumerate(files):
                assert_array_equal(gpu.get(images[index]), imgpipe.imread(file))


class Inverted:
    def __init__(self):
        self.invert = Pipeline("invert", jobs=2)

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.invert(noise(600, 600, seed=index))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_works_in_the_workers_of_a_data_loader():
    data = Inverted()
    expected = [data[index] for index in range(len(data))]
    loader = pytest.importorskip("torch").utils.data.DataLoader(data, num_workers=2, timeout=60)
    assert_array_equal([batch[0].numpy() for batch in loader], expected)
