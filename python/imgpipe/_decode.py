"""From files to arrays."""

import os
import warnings
from collections.abc import Iterable
from ctypes import c_int, c_size_t, c_void_p
from mmap import mmap
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, overload

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._callback import call_with
from ._context import Context, Option, Strict, StrPath, context_for, fails_warnings, settings_of
from ._error import Error, Status, Warning
from ._frameworks import framework_named
from ._library import (
    CHANNELS,
    WIDE,
    c_text,
    check,
    event_integer,
    event_text,
    last_message,
    library,
)
from ._views import Order, Place, Shape, format_of, order_bit


class Readable(Protocol):
    def read(self) -> bytes: ...


Bytes = NDArray[np.uint8]
Source = StrPath | bytes | bytearray | memoryview | Bytes | Readable

FOR_DECODING = {"codec", "device", "jobs", "labels", "max_pixels", "orient", "strict"}
FOR_INSPECTING = {"labels", "max_pixels", "orient"}


class Header(NamedTuple):
    """What imread would make of a file."""

    width: int
    height: int
    channels: int
    bits: int

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, self.channels)[: 2 if self.channels == 1 else 3]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"uint{self.bits}")


Header.__module__ = "imgpipe"


def bytes_of(source: Any) -> Bytes:
    """A file object is read from where it stands. An mmap is not one, but its bytes."""
    try:
        if isinstance(source, (str, os.PathLike)):
            source = Path(os.fsdecode(c_text(source))).read_bytes()
        elif hasattr(source, "read") and not isinstance(source, mmap):
            source = source.read()
    except OSError as error:
        raise Error(str(error.strerror or f"can't {error}"), Status.IO) from error
    except ValueError as error:
        raise Error(f"the file must be open for reading bytes: {error}") from error
    try:
        return np.frombuffer(source, np.uint8)
    except (TypeError, ValueError, BufferError):
        raise Error(f"a file is a path or packed bytes, not this {type(source).__name__}") from None


def shape_of(context: Context, file: Bytes, order: int) -> Shape:
    shape = _library.Shape()
    check(library.imgpipe_inspect(context.handle, file.ctypes.data, file.size, shape))
    form = format_of(shape.format & CHANNELS, bool(shape.format & WIDE), order)
    return shape.width, shape.height, form


def name_of(sources: list[Source], index: int) -> str:
    source = sources[index]
    name = source if isinstance(source, (str, os.PathLike)) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, (str, os.PathLike)) else f"file {index}"


def blame(sources: list[Source], index: int, cause: str, status: int) -> Error:
    return Error(f"{name_of(sources, index)}: {cause}", status)


def decode_all(
    context: Context, place: Place, sources: list[Source], raises: bool
) -> tuple[list[Any], list[str]]:
    """The images, and the warnings."""
    images: list[Any] = [None] * len(sources)
    indices, files, views = [], [], []
    for index, source in enumerate(sources):
        try:
            file = bytes_of(source)
            shape = shape_of(context, file, place.order)
        except Error as error:
            if raises or error.status == Status.ARGUMENT:
                raise blame(sources, index, str(error), error.status) from error.__cause__
            continue
        images[index], view = place.empty(shape)
        indices.append(index)
        files.append(file)
        views.append(view)

    count = len(files)
    statuses = (c_int * count)()
    heard: list[tuple[int, str]] = []
    status = call_with(
        lambda event: heard.append(
            (event_integer(event, b"index") or 0, event_text(event, b"text"))
        ),
        library.imgpipe_decode,
        context.handle,
        (c_void_p * count)(*(file.ctypes.data for file in files)),
        (c_size_t * count)(*(file.size for file in files)),
        b"".join(map(place.pack, views)),
        count,
        statuses,
        place.stream(),
    )
    if status in (Status.ARGUMENT, Status.DEVICE, Status.MEMORY):  # no fault of a file
        check(status)
    for position, index in enumerate(indices):
        if statuses[position] and raises:
            raise blame(sources, index, last_message().removeprefix(f"file {position}: "), status)
        if statuses[position]:
            images[index] = None
    return images, [f"{name_of(sources, indices[at])}: {text}" for at, text in heard]


def read(
    sources: list[Source], to: str, order: Order, strict: Strict, options: dict[str, Option]
) -> list[Any]:
    """Warns at the line that called its caller."""
    settings = settings_of({**options, "strict": fails_warnings(strict)}, FOR_DECODING)
    context = context_for(settings)  # first, since the library checks the options
    place = Place(framework_named(to), order_bit(order))
    place.gpu = place.framework.gpu_for(dict(settings).get("device", "auto").lower())
    images, messages = decode_all(context, place, sources, bool(strict))
    for message in messages:
        warnings.warn(Warning(message), stacklevel=3)
    return images


def decode(
    files: Iterable[Source],
    *,
    to: Literal["numpy", "torch", "cupy"] = "numpy",
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> list[Any]:
    """Decodes a batch of files, each a path, its bytes or a file object, as imread does.

    With to="torch" and device="cuda", or with to="cupy", the pixels are made on the GPU and stay
    there. With strict=False, a file that can't be read gives None instead of an Error. With
    strict="all", a file that would give a Warning raises an Error too.
    """
    if isinstance(files, (str, os.PathLike, bytes, bytearray, memoryview)) or hasattr(
        files, "read"
    ):
        raise Error("decode takes a list of files")
    return read(list(files), to, order, strict, options)


@overload
def imread(
    file: Source,
    *,
    to: Literal["numpy"] = "numpy",
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> NDArray[np.uint8 | np.uint16]: ...
@overload
def imread(
    file: Source,
    *,
    to: Literal["torch", "cupy"],
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> Any: ...


def imread(
    file: Source,
    *,
    to: str = "numpy",
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> Any:
    """The first page of a file, upright, with its own channels and depth."""
    return read([file], to, order, strict, options)[0]


def header_of(context: Context, sources: list[Source], index: int) -> Header:
    file: Any = sources[index]
    start = file.tell() if not getattr(file, "closed", True) and is_seekable(file) else None
    try:
        width, height, form = shape_of(context, bytes_of(file), 0)
    except Error as error:
        raise blame(sources, index, str(error), error.status) from error.__cause__
    finally:
        if start is not None:
            file.seek(start)
    return Header(width, height, form & CHANNELS, 16 if form & WIDE else 8)


def is_seekable(file: Any) -> bool:
    return hasattr(file, "seekable") and bool(file.seekable())


@overload
def inspect(file: list[Source] | tuple[Source, ...], **options: Option) -> list[Header]: ...
@overload
def inspect(file: Source, **options: Option) -> Header: ...


def inspect(file: Any, **options: Option) -> Header | list[Header]:
    """The size of a file's first page, or of each in a list, without decoding it.

    A file object that can seek is left where it stood.
    """
    context = context_for(settings_of(options, FOR_INSPECTING))
    if not isinstance(file, (list, tuple)):
        return header_of(context, [file], 0)
    sources = list(file)
    return [header_of(context, sources, index) for index in range(len(sources))]
