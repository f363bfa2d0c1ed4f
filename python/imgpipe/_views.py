"""From arrays to the library's views, and back."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from ._error import Error, Status
from ._frameworks import Framework, framework_of
from ._library import BGR, CHANNELS, VIEW, WIDE

Order = Literal["bgr", "rgb"]

# These are plain tuples since a call has only microseconds to spend.
Shape = tuple[int, int, int]  # width, height, format
View = tuple[int, int, Shape]  # address, stride, shape

# The library would wait for work on the NULL stream. By this other name, it only queues it there.
CUDA_STREAM_LEGACY = 1


def order_bit(order: Order) -> int:
    if order not in ("bgr", "rgb"):
        raise Error(f"order must be 'bgr' or 'rgb', not {order!r}")
    return BGR if order == "bgr" else 0


def format_of(channels: int, is_wide: bool, order: int) -> int:
    return channels | (WIDE if is_wide else 0) | (order if channels >= 3 else 0)


@lru_cache(maxsize=1024)
def read_layout(
    sides: tuple[int, ...], strides: tuple[int, ...], size: int, order: int
) -> tuple[Shape, int]:
    """The image's shape, and its stride, or 0 if no view can express the layout."""
    if len(sides) == 2:
        sides, strides = (*sides, 1), (*strides, size)
    if len(sides) != 3 or not 1 <= sides[2] <= 4:
        raise Error(f"an image is (height, width) or (height, width, 1 to 4), not {tuple(sides)}")
    (height, width, channels), (down, across, between) = sides, strides
    if not width or not height:
        raise Error(f"an image can't be {width}x{height}")
    if width * height >= 1 << 31:
        raise Error(f"{width}x{height} is too large: it has 2^31 pixels or more", Status.LIMIT)
    row = width * channels * size
    stride = down if height > 1 else row
    is_viewable = (
        (channels == 1 or between == size)
        and (width == 1 or across == channels * size)
        and abs(stride) >= row
        and stride % size == 0
    )
    return (width, height, format_of(channels, size == 2, order)), stride if is_viewable else 0


@lru_cache(maxsize=1024)
def packed_layout(shape: Shape) -> tuple[tuple[int, ...], int, int]:
    """An array's sides, the bytes in a sample, and the bytes in a row."""
    width, height, form = shape
    channels, size = form & CHANNELS, 2 if form & WIDE else 1
    sides = (height, width, channels) if channels > 1 else (height, width)
    return sides, size, width * channels * size


def is_batch(images: Any) -> bool:
    """A list of images, or a stack: (count, height, width, channels)."""
    return isinstance(images, (list, tuple)) or getattr(images, "ndim", 0) == 4


def describe(shape: Shape) -> str:
    sides, size, _ = packed_layout(shape)
    return f"{sides} uint{8 * size}"


def any_meet(starts: Any, lengths: Any) -> bool:
    """Whether two of these runs of bytes share one."""
    return bool((np.sort(starts, None)[1:] < np.sort(starts + lengths, None)[:-1]).any())


@lru_cache(maxsize=1024)
def overlaps_itself(sides: tuple[int, ...], strides: tuple[int, ...], size: int) -> bool:
    axes = sorted((abs(step), side) for step, side in zip(strides, sides, strict=True) if side > 1)
    span = size
    for step, side in axes:
        if step < span:  # the axes interleave, as they do in no slice of a packed array
            offsets = np.ix_(*(np.arange(side) * step for step, side in axes))
            return not step or any_meet(sum(offsets), size)
        span += step * (side - 1)
    return False


class Place:
    """Where all arrays of one call are: in one framework, and on one GPU or on the host."""

    __slots__ = ("framework", "gpu", "is_known", "order")

    def __init__(self, framework: Framework, order: int) -> None:
        self.framework, self.order = framework, order
        self.gpu: int | None = None
        self.is_known = False

    def view(self, array: Any) -> View:
        """Its stride is 0 if the array must be copied."""
        if framework_of(array.__class__) is not self.framework:
            raise Error("the arrays of one call must be all NumPy, all PyTorch or all CuPy")
        address, sides, strides, size, gpu = self.framework.layout(array)
        if size not in (1, 2):
            raise Error(f"an image is uint8 or uint16, not {array.dtype}")
        if self.is_known and gpu != self.gpu:
            raise Error("the arrays of one call must be on one device")
        self.gpu, self.is_known = gpu, True
        shape, stride = read_layout(sides, strides, size, self.order)
        return address, stride if address and not address % size else 0, shape

    def empty(self, shape: Shape, like: Any = None) -> tuple[Any, View]:
        """`like` decides whether one channel has an axis."""
        sides, size, row = packed_layout(shape)
        array, address = self.framework.empty(sides if like is None else like.shape, size, self.gpu)
        return array, (address, row, shape)

    def copy(self, array: Any, shape: Shape) -> tuple[Any, View]:
        copy, view = self.empty(shape, array)
        self.framework.assign(copy, array)
        return copy, view

    def view_or_copy(self, array: Any) -> tuple[Any, View]:
        view = self.view(array)
        return (array, view) if view[1] else self.copy(array, view[2])

    def stream(self) -> int | None:
        return None if self.gpu is None else self.framework.stream(self.gpu) or CUDA_STREAM_LEGACY

    def pack(self, view: View) -> bytes:
        address, stride, (width, height, form) = view
        return VIEW.pack(VIEW.size, address, stride, width, height, form, self.gpu is not None)
