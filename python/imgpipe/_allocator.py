"""The tensors that a loop lends to the library."""

import math
import sys
import weakref
from collections import deque
from ctypes import addressof, c_char
from typing import Any

import numpy as np

from ._frameworks import Framework


class Allocator:
    """Makes arrays of one shape. On the host it reuses memory, as the frameworks do on a GPU.

    Fresh pages would cost nearly as much as decoding. A block comes back only when the last array
    or view of it is gone.
    """

    def __init__(self, framework: Framework, shape: tuple[int, ...], dtype: str, gpu: int | None):
        self.framework, self.shape, self.dtype, self.gpu = framework, shape, dtype, gpu
        self.blocks: deque[Any] = deque(maxlen=2)

    def new(self) -> tuple[Any, int]:
        if self.gpu is not None:
            return self.framework.new(self.shape, self.dtype, self.gpu)
        stored = np.dtype(self.dtype.removeprefix("b"))
        size = math.prod(self.shape) * stored.itemsize
        block: Any = self.blocks.pop() if self.blocks else np.empty(size, np.uint8)
        owner: Any = (c_char * size).from_buffer(block)
        weakref.finalize(owner, give_back, weakref.ref(self), block).atexit = False
        array = self.framework.from_numpy(np.frombuffer(owner, stored).reshape(self.shape), None)
        if self.dtype == "bfloat16":
            array = array.view(sys.modules["torch"].bfloat16)
        return array, addressof(owner)


def give_back(allocator: "weakref.ref[Allocator]", block: Any) -> None:
    if alive := allocator():
        alive.blocks.append(block)
