"""Reads a DLPack capsule without consuming it, so that it still frees itself."""

import ctypes
import math
import struct
from functools import lru_cache

from ._error import Error

# The first sample's address, or 0 if its bytes are swapped; the shape; the strides in bytes; the
# bytes in a sample, or 0 if it is no unsigned integer; and the GPU's number, or None on the host.
Layout = tuple[int, tuple[int, ...], tuple[int, ...], int, int | None]

TENSOR = struct.Struct("PiiiBBHPPQ")  # DLTensor
UNSIGNED = 1
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@lru_cache(maxsize=1024)
def strides_of(steps: bytes, size: int) -> tuple[int, ...]:
    """The product wraps, since CuPy may divide a negative stride by the size as if unsigned."""
    return tuple(ctypes.c_int64(step * size).value for step in memoryview(steps).cast("q"))


def layout_of(capsule: object, shape: tuple[int, ...]) -> Layout:
    tensor = TENSOR.unpack(bytes_at(capsule_pointer(capsule, b"dltensor"), TENSOR.size))
    data, device, index, dims, code, bits, lanes, _, steps, offset = tensor
    if device not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise Error("the tensor is neither in host memory nor on an NVIDIA GPU")
    size = bits // 8 if code == UNSIGNED and lanes == 1 else 0
    if steps:
        strides = strides_of(bytes_at(steps, 8 * dims), size)
    else:
        strides = tuple(size * math.prod(shape[dim + 1 :]) for dim in range(dims))
    return data + offset, shape, strides, size, index if device in (CUDA, CUDA_MANAGED) else None


def bytes_at(address: int, count: int) -> bytes:
    """Quicker than ctypes.string_at."""
    return (ctypes.c_char * count).from_address(address).raw
