"""What a Loader gives for each step."""

import ctypes
import os
from collections.abc import Iterator
from ctypes import c_void_p, string_at
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frameworks import Framework
from ._library import lookups

# imgpipe_samples, imgpipe_sample and imgpipe_member.
SAMPLES = np.dtype([("count", "P"), ("left_out", "P"), ("samples", "P")])
SAMPLE = np.dtype(
    [(name, "P") for name in ("name", "resolved", "message", "members", "member_count", "index")]
    + [("label", "i8"), ("transform", "f8", 9)]
)
MEMBER = np.dtype([("extension", "P"), ("bytes", "P"), ("size", "P")])


def records_at(address: int, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    memory: Any = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
    return np.frombuffer(memory, dtype)


def texts_at(addresses: NDArray[Any]) -> list[str]:
    return [os.fsdecode(string_at(address)) for address in addresses.tolist()]


class Samples:
    """Owns an imgpipe_samples, once the library has set the handle."""

    def __init__(self) -> None:
        self.handle = c_void_p()

    def records(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Of those that are in the batch, and of those that were left out."""
        count, left_out, address = records_at(self.handle.value or 0, 1, SAMPLES).item()
        records = records_at(address, count + left_out, SAMPLE)
        return records[:count], records[count:]

    free = lookups.imgpipe_free

    def __del__(self) -> None:
        self.free(self.handle)


class Batch:
    """Images, and what is known of each. All but `images` and `masks` is made on first use.

    `images` is (N, 3, H, W) or (N, H, W, 3), and `masks` is (N, H, W) of int64, or None.
    It unpacks as a DataLoader's batch does, to `images, labels`, or with masks to `images, masks`.
    """

    __module__ = "imgpipe"

    def __init__(
        self, images: Any, masks: Any, samples: Samples, framework: Framework, gpu: int | None
    ) -> None:
        self._samples, self._framework, self._gpu = samples, framework, gpu
        self._kept, self._left_out = samples.records()
        count = len(self._kept)
        self.images = images if len(images) == count else images[:count]
        self.masks = masks if masks is None or len(masks) == count else masks[:count]

    def __len__(self) -> int:
        return len(self._kept)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.images, self.labels if self.masks is None else self.masks))

    def __getstate__(self) -> dict[str, Any]:
        """The library's memory can't go along, so all that is made of it does."""
        lazy = [name for name, kind in vars(Batch).items() if isinstance(kind, cached_property)]
        state = {name: getattr(self, name) for name in ("images", "masks", *lazy)}
        return {**state, "_kept": range(len(self))}

    @cached_property
    def labels(self) -> Any:
        """The classes as int64, beside the images: a subfolder's number, a .cls, or else -1."""
        return self._framework.from_numpy(self._kept["label"].copy(), self._gpu)

    @cached_property
    def indices(self) -> NDArray[np.int64]:
        """Each image's place in the set before shuffling, such as in a list of paths."""
        return self._kept["index"].astype(np.int64)

    @cached_property
    def names(self) -> list[str]:
        """Each image's path under the folder, in the list, or in its shard."""
        return texts_at(self._kept["name"])

    @cached_property
    def resolved(self) -> list[str]:
        """For each image, a chain that gives the same pixels and draws nothing."""
        return texts_at(self._kept["resolved"])

    @cached_property
    def transforms(self) -> NDArray[np.float64]:
        """(N, 3, 3): the matrices that take a point (x, y, 1) of a file to the batch's image."""
        return self._kept["transform"].reshape(-1, 3, 3).copy()

    @cached_property
    def members(self) -> list[dict[str, bytes]]:
        """Each sample's other files in its shard, by their extensions: {"txt": b"a cat"}."""
        return [
            {
                os.fsdecode(string_at(extension)): string_at(start, size)
                for extension, start, size in records_at(address, count, MEMBER).tolist()
            }
            for address, count in self._kept[["members", "member_count"]].tolist()
        ]

    @cached_property
    def errors(self) -> dict[str, str]:
        """With strict=False, the names of the files that were left out, and why."""
        names, messages = texts_at(self._left_out["name"]), texts_at(self._left_out["message"])
        return dict(zip(names, messages, strict=True))

    def _warnings(self) -> list[str]:
        addresses = self._kept["message"]
        texts = texts_at(addresses[addresses != 0])
        texts += [f"left out {message}" for message in texts_at(self._left_out["message"])]
        return [line for text in texts for line in text.split("\n")]
