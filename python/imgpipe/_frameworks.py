"""What differs between NumPy, PyTorch and CuPy. Only NumPy is imported unasked.

Work is queued on the framework's current stream, like its own kernels. So it follows what made the
inputs and precedes what reads the outputs with no wait, and the framework's allocator, which reuses
memory in that stream's order, may have back a temporary array at once.
"""

import sys
from abc import ABC, abstractmethod
from ctypes import addressof, c_char
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ._dlpack import Layout, layout_of
from ._error import Error, Status

SAMPLE_TYPES = {1: "uint8", 2: "uint16"}


class Framework(ABC):
    @abstractmethod
    def layout(self, array: Any) -> Layout: ...

    @abstractmethod
    def new(self, shape: tuple[int, ...], dtype: str, gpu: int | None) -> tuple[Any, int]:
        """A packed array that is not yet set, and its address."""

    def empty(self, shape: tuple[int, ...], size: int, gpu: int | None) -> tuple[Any, int]:
        """The same for an image whose samples have `size` bytes."""
        return self.new(shape, SAMPLE_TYPES[size], gpu)

    def from_numpy(self, array: Any, gpu: int | None) -> Any:
        """On the host it shares the memory. A small array goes to a GPU without a wait."""
        return array

    def to_numpy(self, array: Any) -> Any:
        return array

    def for_current_stream(self, array: Any) -> Any:
        """Keeps the stream on which a complete array was allocated from reusing it too soon."""
        raise NotImplementedError

    def assign(self, to: Any, array: Any) -> None:
        to[...] = array

    def is_writable(self, array: Any) -> bool:
        return True

    def gpu_for(self, device: str) -> int | None:
        """Where arrays go that are decoded with this value of the option `device`."""
        return None

    def stream(self, gpu: int) -> int:
        """The current cudaStream_t."""
        raise NotImplementedError


def address_of(array: Any) -> int:
    """A buffer tells it in a third of the time, but only a packed and writable one with bytes."""
    if array.flags.carray and array.size:
        return addressof(c_char.from_buffer(array))
    return int(array.ctypes.data)


class NumPy(Framework):
    def layout(self, array: Any) -> Layout:
        dtype = array.dtype
        size = dtype.itemsize if dtype.kind == "u" else 0
        address = address_of(array) if size and dtype.isnative else 0
        return address, array.shape, array.strides, size, None

    def new(self, shape: tuple[int, ...], dtype: str, gpu: int | None) -> tuple[Any, int]:
        array = np.empty(shape, dtype)
        return array, address_of(array)

    def is_writable(self, array: Any) -> bool:
        return bool(array.flags.writeable)


class Torch(Framework):
    def __init__(self) -> None:
        self.torch = import_module("torch")
        self.to_dlpack = import_module("torch.utils.dlpack").to_dlpack

    def layout(self, array: Any) -> Layout:
        try:
            return layout_of(self.to_dlpack(array), array.shape)
        except (BufferError, RuntimeError) as error:
            raise Error(f"the tensor has no pixels to share: {error}") from None

    def new(self, shape: tuple[int, ...], dtype: str, gpu: int | None) -> tuple[Any, int]:
        kind = getattr(self.torch, dtype)
        tensor = self.torch.empty(size=shape, dtype=kind, device=self.device(gpu))  # named: quicker
        return tensor, tensor.data_ptr()

    def from_numpy(self, array: Any, gpu: int | None) -> Any:
        return self.torch.from_numpy(array).to(self.device(gpu), non_blocking=True)

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def for_current_stream(self, array: Any) -> Any:
        array.record_stream(self.torch.cuda.current_stream(array.device))
        return array

    @cache  # noqa: B019 (the one instance lives for ever)
    def device(self, gpu: int | None) -> Any:
        return self.torch.device("cpu" if gpu is None else f"cuda:{gpu}")

    def gpu_for(self, device: str) -> int | None:
        kind, _, index = device.partition(":")
        if kind != "cuda":
            return None
        if int(index or 0) >= self.torch.cuda.device_count():
            raise Error(f"no usable GPU: PyTorch has no {device}", Status.DEVICE)
        return int(index or self.torch.cuda.current_device())

    def stream(self, gpu: int) -> int:
        """As Triton and compiled models get it. current_stream spends microseconds on an object."""
        return int(self.torch._C._cuda_getCurrentRawStream(gpu))


class CuPy(Framework):
    def __init__(self) -> None:
        self.cupy = import_module("cupy")

    def layout(self, array: Any) -> Layout:
        """In older versions, the capsule of managed memory names GPU 0 whichever it is on."""
        capsule = array.__dlpack__(stream=-1)  # -1: there is no need to wait
        address, sides, strides, size, _ = layout_of(capsule, array.shape)
        return address, sides, strides, size, array.data.device_id

    def new(self, shape: tuple[int, ...], dtype: str, gpu: int | None) -> tuple[Any, int]:
        with self.cupy.cuda.Device(gpu):
            array = self.cupy.ndarray(shape, dtype)
        return array, array.data.ptr

    def from_numpy(self, array: Any, gpu: int | None) -> Any:
        with self.cupy.cuda.Device(gpu):
            return self.cupy.asarray(array)

    def to_numpy(self, array: Any) -> Any:
        with array.device:
            return array.get()

    def for_current_stream(self, array: Any) -> Any:
        with array.device:
            copy = array.copy()
            self.cupy.cuda.get_current_stream().synchronize()
        return copy

    def assign(self, to: Any, array: Any) -> None:
        with to.device:
            to[...] = array

    def gpu_for(self, device: str) -> int | None:
        return int(device.partition(":")[2] or self.cupy.cuda.Device().id)

    def stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)


NUMPY = NumPy()


@cache
def framework_named(name: str) -> Framework:
    if name not in ("numpy", "torch", "cupy"):
        raise Error(f"to must be 'numpy', 'torch' or 'cupy', not {name!r}")
    return NUMPY if name == "numpy" else Torch() if name == "torch" else CuPy()


@cache
def framework_of(array_type: type) -> Framework:
    for name, base in ("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray"):
        if issubclass(array_type, getattr(sys.modules.get(name), base, ())):
            return framework_named(name)
    raise Error(f"an image is an array of NumPy, PyTorch or CuPy, not a {array_type.__name__}")
