"""Batches for training. The library does the work, and this lends it the framework's memory."""

import operator
import os
import struct
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from ctypes import addressof, c_char_p, c_void_p, cast
from typing import Any, Literal, NamedTuple

import numpy as np

from ._allocator import Allocator
from ._batch import Batch, Samples, records_at, texts_at
from ._callback import call_with
from ._context import Context, Option, Settings, Strict, StrPath, fails_warnings, settings_of
from ._dlpack import bytes_at
from ._error import Error, Warning
from ._folders import call_interruptibly
from ._frameworks import framework_named
from ._library import c_text, check, event_text, library, lookups
from ._patterns import paths_of
from ._pipeline import Ops, checked_seed, state_of

FOR_LOADING = {"codec", "device", "draft", "fuse", "jobs", "max_memory", "max_pixels"}
FOR_LOADING |= {"orient", "plugin", "seed", "strict"}

DTYPES = ("float32", "float16", "bfloat16", "uint8")
SETTINGS = struct.Struct("NPNPPNNNIii3f3fq")  # imgpipe_loader_settings
INFO = struct.Struct("NNNNPii")  # imgpipe_loader_info
SHUFFLE, DROP_LAST, LEAVE_OUT, NHWC = 1, 2, 4, 8

# So many make over 100,000 JPEGs a second with a GPU, and the training needs cores too.
JOBS_FOR_GPU = 5

# A wait in the library is this long, since Python raises KeyboardInterrupt only between calls.
POLL_MILLISECONDS = 50


class Recipe(NamedTuple):
    """All that it takes to open an imgpipe_loader."""

    options: Settings
    sources: list[bytes]
    chain: bytes
    masks: bytes | None
    numbers: tuple[float, ...]  # the settings from batch_size on


class Lent(NamedTuple):
    images: Any
    masks: Any
    stream: int


def release(handle: c_void_p, process: int, lock: threading.Lock, lent: deque[Lent]) -> None:
    """It holds on to the tensors until the threads that fill them have ended."""
    if process == os.getpid():
        with lock:
            library.imgpipe_loader_free(handle)
            handle.value = None
    lent.clear()


class Reader:
    """An imgpipe_loader, which serves one loop at a time."""

    def __init__(self, recipe: Recipe) -> None:
        self.handle, self.process = c_void_p(), os.getpid()
        self.lock = threading.Lock()  # the interpreter may exit under a daemon thread's loop
        self.lent: deque[Lent] = deque()
        self.warnings: list[str] = []
        weakref.finalize(self, release, self.handle, self.process, self.lock, self.lent)

        sources = (c_char_p * len(recipe.sources))(*recipe.sources)
        texts = (
            cast(text, c_void_p).value or 0 for text in map(c_char_p, (recipe.chain, recipe.masks))
        )
        head = SETTINGS.size, addressof(sources), len(sources), *texts
        settings = SETTINGS.pack(*head, *recipe.numbers)
        error = call_interruptibly(Context(recipe.options), self.open, settings)
        if error:
            raise error
        info = INFO.unpack(bytes_at(lookups.imgpipe_loader_about(self.handle), INFO.size))
        self.samples, self.batches, self.ahead, classes, names, self.width, self.height = info
        self.classes = texts_at(records_at(names, classes, np.dtype("P")))

    def open(self, context: c_void_p, settings: bytes) -> int:
        def listen(event: int) -> None:
            texts = event_text(event, b"input"), event_text(event, b"text")
            self.warnings.append(": ".join(filter(None, texts)))

        return call_with(listen, library.imgpipe_loader_new, context, settings, self.handle)

    def call(self, function: Any, *arguments: object) -> None:
        if self.process != os.getpid():
            raise Error("a loop that began before a fork can't go on in the child; begin another")
        with self.lock:
            check(function(self.handle, *arguments))

    def take(self) -> Samples:
        samples = Samples()
        while not samples.handle:
            self.call(library.imgpipe_loader_take, POLL_MILLISECONDS, samples.handle)
        return samples

    def stop(self) -> None:
        if self.process == os.getpid():
            self.call(library.imgpipe_loader_stop)
            self.lent.clear()


def whole(name: str, number: int, least: int = 0) -> int:
    if not hasattr(number, "__index__") or not least <= operator.index(number) < 1 << 63:
        raise Error(f"{name} must be a whole number, not {number!r}")
    return operator.index(number)


def for_each_channel(name: str, numbers: float | Sequence[float]) -> list[float]:
    try:
        return [float(each) for each in np.broadcast_to(np.asarray(numbers, np.float32), 3)]
    except (TypeError, ValueError):
        raise Error(f"{name} is one number or three, not {numbers!r}") from None


class Loader:
    """Iterates over a data set in batches, which its own threads make ahead of the loop.

    The source is a folder whose subfolders are the classes, a list of paths, tar shards, or a
    pattern such as "train-{000..127}.tar". Images are RGB, and a float is (x / 255 - mean) / std.
    The order and the draws depend only on `seed` and on the epoch, so call set_epoch before each.
    With strict=False a bad file makes its batch shorter and gives a Warning, and with strict="all"
    a file's warning is an Error too. Where the chain pads, a mask gets the id `mask_fill`.
    """

    __module__ = "imgpipe"

    def __init__(
        self,
        source: StrPath | Iterable[StrPath],
        ops: Ops = "",
        batch_size: int = 32,
        *,
        shuffle: bool = False,
        seed: int = 0,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        to: Literal["numpy", "torch", "cupy"] = "numpy",
        dtype: Literal["float32", "float16", "bfloat16", "uint8"] = "float32",
        layout: Literal["nchw", "nhwc"] = "nchw",
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
        strict: Strict = True,
        masks: StrPath | None = None,
        mask_fill: int = 0,
        **options: Option,
    ) -> None:
        self._dtype = str(dtype).removeprefix("torch.")
        if self._dtype not in DTYPES or layout not in ("nchw", "nhwc"):
            raise Error(f"dtype is one of {', '.join(DTYPES)}, and layout is nchw or nhwc")
        if self._dtype == "bfloat16" and to != "torch":
            raise Error(f"{to} has no bfloat16; it needs to='torch'")
        settings = settings_of({**options, "strict": fails_warnings(strict)}, FOR_LOADING)
        chain, _, settings, seed = state_of(ops, settings=settings, seed=checked_seed(seed))
        settings = (("seed", str(seed)), *settings)
        Context(settings)  # first, since the library checks the options
        self._gpu = framework_named(to).gpu_for(dict(settings).get("device", "auto").lower())
        if self._gpu is not None:
            jobs = min(JOBS_FOR_GPU, len(os.sched_getaffinity(0)))
            settings = (("jobs", str(jobs)), ("device", f"cuda:{self._gpu}"), *settings)

        flags = SHUFFLE * bool(shuffle) | DROP_LAST * bool(drop_last)
        flags |= LEAVE_OUT * (not strict) | NHWC * (layout == "nhwc")
        numbers = (
            whole("batch_size", batch_size),
            whole("rank", rank),
            whole("world_size", world_size),
            flags,
            self._gpu is not None,
            DTYPES.index(self._dtype),
            *for_each_channel("mean", 0 if mean is None else mean),
            *for_each_channel("std", 1 if std is None else std),
            whole("mask_fill", mask_fill, least=-(1 << 63)),
        )
        self._recipe = Recipe(
            settings,
            paths_of(source),
            c_text(chain),
            None if masks is None else c_text(masks),
            numbers,
        )
        self._to, self._layout, self._is_alone = to, layout, world_size == 1
        self.batch_size, self.epoch = int(batch_size), 0
        self._may_lack_set_epoch, self._has_looped = bool(shuffle), False

        reader = Reader(self._recipe)
        self._idle = [reader]
        self._batches: int = reader.batches
        self.sample_count: int = reader.samples
        self.classes = reader.classes
        for message in reader.warnings:
            warnings.warn(Warning(message), stacklevel=2)

    def set_epoch(self, epoch: int) -> None:
        """Decides the order and the draws of the loops that begin from now on."""
        self.epoch = whole("epoch", epoch)
        self._may_lack_set_epoch = False

    def __len__(self) -> int:
        """The batches in an epoch, which are as many for every rank."""
        return self._batches

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle": []}

    def __iter__(self) -> Iterator[Batch]:
        if self._may_lack_set_epoch and self._has_looped and not self.epoch:
            self._may_lack_set_epoch = False
            message = "this loop repeats the last one's order and draws; call set_epoch before each"
            warnings.warn(Warning(message), stacklevel=2)
        return self._loop(self.epoch)

    def _borrow_reader(self) -> Reader:
        """A loop inside another, or after a fork, lists the set again."""
        try:
            while (reader := self._idle.pop()).process != os.getpid():
                pass
        except IndexError:
            return Reader(self._recipe)
        return reader

    def _allocators(self, reader: Reader) -> list[Allocator]:
        """For the images, and for the masks if there are any."""
        framework, count, sides = (
            framework_named(self._to),
            self.batch_size,
            (reader.height, reader.width),
        )
        shape = (count, *sides, 3) if self._layout == "nhwc" else (count, 3, *sides)
        kinds = [(shape, self._dtype)] + [((count, *sides), "int64")] * bool(self._recipe.masks)
        return [Allocator(framework, each, dtype, self._gpu) for each, dtype in kinds]

    def _lend(self, reader: Reader, allocators: list[Allocator]) -> None:
        framework, gpu = framework_named(self._to), self._gpu
        images, images_address = allocators[0].new()
        masks, masks_address = allocators[1].new() if allocators[1:] else (None, None)
        stream = 0 if gpu is None else framework.stream(gpu)
        reader.lent.append(Lent(images, masks, stream))
        reader.call(library.imgpipe_loader_queue, images_address, masks_address, stream)

    def _take(self, reader: Reader) -> Batch:
        framework, gpu = framework_named(self._to), self._gpu
        samples = reader.take()
        images, masks, stream = reader.lent.popleft()
        if gpu is not None and framework.stream(gpu) != stream:
            images = framework.for_current_stream(images)
            masks = None if masks is None else framework.for_current_stream(masks)
        batch = Batch(images, masks, samples, framework, gpu)
        for message in batch._warnings():
            warnings.warn(Warning(message), stacklevel=3)
        return batch

    def _loop(self, epoch: int) -> Iterator[Batch]:
        reader = self._borrow_reader()
        allocators = self._allocators(reader)
        try:
            reader.call(library.imgpipe_loader_start, epoch)
            for _ in range(min(reader.ahead, reader.batches)):
                self._lend(reader, allocators)
            for number in range(reader.batches):
                batch = self._take(reader)
                if number + reader.ahead < reader.batches:
                    self._lend(reader, allocators)
                if len(batch) or not self._is_alone:  # ranks must keep in step
                    yield batch
            self._has_looped = True
        finally:
            reader.stop()
            self._idle.append(reader)
