"""From arrays to files."""

import os
import warnings
from collections.abc import Sequence
from ctypes import c_size_t, c_void_p, memmove, string_at
from pathlib import Path
from typing import Any, Protocol

from . import _library
from ._callback import call_with
from ._context import Context, Option, Strict, StrPath, context_for, fails_warnings, settings_of
from ._dlpack import bytes_at
from ._error import Error, Status, Warning
from ._frameworks import NUMPY, framework_of
from ._library import VIEW, c_text, check, event_integer, event_text, library, lookups
from ._views import Order, Place, is_batch, order_bit, packed_layout


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Destination = StrPath | Writable

FOR_ENCODING = {"codec", "device", "jobs", "labels", "strict"}.union(
    {"chroma", "dpi", "progressive", "quality"}
)
FOR_WRITING = FOR_ENCODING | {"format", "sync"}


def context_with(strict: Strict, options: dict[str, Option], format: Option) -> Context:
    """The format may have a dot, as cv2 writes it."""
    if isinstance(format, str):
        format = format.removeprefix(".")
    all_options = {**options, "format": format, "strict": fails_warnings(strict)}
    return context_for(settings_of(all_options, FOR_WRITING))


def encode_all(
    context: Context, images: Sequence[Any], order: Order, heard: list[str]
) -> list[bytes]:
    count = len(images)
    if not count:
        return []
    place = Place(framework_of(images[0].__class__), order_bit(order))
    arrays, views = zip(*map(place.view_or_copy, images), strict=True)
    files, sizes = (c_void_p * count)(), (c_size_t * count)()

    def listen(event: int) -> None:
        heard.append(f"image {event_integer(event, b'index')}: {event_text(event, b'text')}")

    try:
        packed = b"".join(map(place.pack, views))
        arguments = context.handle, packed, files, sizes, count, place.stream()
        check(call_with(listen, library.imgpipe_encode, *arguments))
        return list(map(string_at, files, sizes))
    finally:
        del arrays  # they had to outlive their views
        for file in files:
            lookups.imgpipe_free(file)


def write_path(context: Context, path: StrPath, image: Any, order: Order, heard: list[str]) -> None:
    framework = framework_of(image.__class__)
    shape = Place(framework, order_bit(order)).view(image)[2]
    pixels, (address, _, _) = Place(NUMPY, order_bit(order)).empty(shape, image)
    pixels[...] = framework.to_numpy(image)

    def listen(event: int) -> None:
        heard.append(f"{event_text(event, b'input')}: {event_text(event, b'text')}")

    handle = c_void_p()
    try:
        check(library.imgpipe_image_new(_library.Shape(*shape), handle))
        start = VIEW.unpack(bytes_at(lookups.imgpipe_image_view(handle), VIEW.size))[1]
        memmove(start, address, packed_layout(shape)[2] * shape[1])
        check(call_with(listen, library.imgpipe_write, context.handle, handle, c_text(path)))
    finally:
        library.imgpipe_image_free(handle)


def write_object(file: Writable, data: bytes) -> None:
    """An unbuffered file may take only a part."""
    try:
        while data:
            count = file.write(data)
            data = data[count:] if isinstance(count, int) and count else b""
    except OSError as error:
        raise Error(f"can't write to {file!r}: {error}", Status.IO) from error
    except (TypeError, ValueError) as error:
        raise Error(f"the file must be open for writing bytes: {error}") from error


def extension_of(file: Writable) -> str:
    name = getattr(file, "name", None)
    if not isinstance(name, str) or not Path(name).suffix:
        raise Error("a file object that has no extension needs a format, as in format='png'")
    return Path(name).suffix


def warn_of(messages: list[str]) -> None:
    """At the line that called its caller."""
    for message in messages:
        warnings.warn(Warning(message), stacklevel=3)


def encode(
    image: Any,
    format: str = "png",
    *,
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> Any:
    """A file's bytes, or a list of them for a list or a stack of images.

    A GPU's arrays are encoded there. With strict="all", what would give a Warning is an Error.
    """
    settings_of(options, FOR_ENCODING)
    heard: list[str] = []
    images = list(image) if is_batch(image) else [image]
    files = encode_all(context_with(strict, options, format), images, order, heard)
    warn_of(heard)
    return files if is_batch(image) else files[0]


def imwrite(
    path: Destination | Sequence[Destination],
    image: Any,
    *,
    order: Order = "bgr",
    strict: Strict = True,
    **options: Option,
) -> None:
    """Writes to a path, whole or not at all, or to a file object. The extension gives the format.

    A list or a stack of images takes as many paths.
    """
    files: list[Any] = list(path) if isinstance(path, (list, tuple)) else [path]
    if not all(isinstance(each, (str, os.PathLike)) or hasattr(each, "write") for each in files):
        raise Error("imwrite takes a path or a file object first, and then the image")
    images = list(image) if is_batch(image) else [image]
    if len(files) != len(images):
        raise Error(f"{len(images)} images need as many paths, not {len(files)}")
    format, heard = options.get("format"), list[str]()
    for file, each in zip(files, images, strict=True):
        if isinstance(file, (str, os.PathLike)):
            write_path(context_with(strict, options, format), file, each, order, heard)
        else:
            context = context_with(strict, options, format or extension_of(file))
            write_object(file, encode_all(context, [each], order, heard)[0])
    warn_of(heard)
