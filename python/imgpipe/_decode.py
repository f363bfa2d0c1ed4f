"""From files to arrays."""

import os
import warnings
from collections.abc import Iterable
from ctypes import c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Literal, overload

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

Bytes = NDArray[np.uint8]
Source = StrPath | bytes | bytearray | memoryview | Bytes

FOR_DECODING = {"codec", "device", "jobs", "labels", "max_pixels", "orient", "strict"}


def bytes_of(source: Source) -> Bytes:
    if isinstance(source, (str, os.PathLike)):
        try:
            source = Path(os.fsdecode(c_text(source))).read_bytes()
        except OSError as error:
            raise Error(str(error.strerror), Status.IO) from error
    try:
        return np.frombuffer(source, np.uint8)
    except (TypeError, ValueError, BufferError):
        raise Error(f"a file is a path or packed bytes, not this {type(source).__name__}") from None


def inspect(context: Context, file: Bytes, order: int) -> Shape:
    shape = _library.Shape()
    check(library.imgpipe_inspect(context.handle, file.ctypes.data, file.size, shape))
    form = format_of(shape.format & CHANNELS, bool(shape.format & WIDE), order)
    return shape.width, shape.height, form


def name_of(sources: list[Source], index: int) -> str:
    source = sources[index]
    return os.fspath(source) if isinstance(source, (str, os.PathLike)) else f"file {index}"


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
            shape = inspect(context, file, place.order)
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
        place.pack(views),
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
    """Decodes a batch of files, each a path or its bytes, as imread does.

    With to="torch" and device="cuda", or with to="cupy", the pixels are made on the GPU and stay
    there. With strict=False, a file that can't be read gives None instead of an Error. With
    strict="all", a file that would give a Warning raises an Error too.
    """
    if isinstance(files, (str, os.PathLike, bytes, bytearray, memoryview)):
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
