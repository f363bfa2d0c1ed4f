"""imgpipe.h, for ctypes."""

import ctypes
import math
import os
import struct
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from ._error import Error
from ._linker import load

# The bits of imgpipe_format.
CHANNELS, BGR, WIDE = 0x07, 0x08, 0x10
INT32 = 0x21

# imgpipe_view. Packing bytes is several times quicker than filling a ctypes structure.
VIEW = struct.Struct("NPniiii")

# imgpipe_batch: its size, count, inputs, outputs, allocate, user, seed, traces and stream.
BATCH = struct.Struct("NNPPPPQPP")


class Shape(ctypes.Structure):
    _fields_ = (("width", c_int32), ("height", c_int32), ("format", c_int))


Listener = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)

PATH = Path(__file__).with_name("libimgpipe.so.0")
try:
    library = load(PATH)  # its calls release the GIL
except OSError as error:
    raise ImportError(f"imgpipe can't load its library: {error}") from None

# Calls that only look something up keep the GIL, which could take milliseconds to get back.
lookups = ctypes.PyDLL(str(PATH))


def declare(where: ctypes.CDLL, name: str, result: type | None, *arguments: type) -> None:
    function = getattr(where, f"imgpipe_{name}")
    function.restype, function.argtypes = result, arguments


declare(library, "version", c_char_p)
declare(library, "context_new", c_int, POINTER(c_void_p))
declare(library, "context_free", None, c_void_p)
declare(library, "set", c_int, c_void_p, c_char_p, c_char_p)
declare(library, "listen", c_int, c_void_p, c_void_p, c_void_p)
declare(library, "parse", c_int, c_void_p, c_char_p, POINTER(c_void_p))
declare(library, "pipeline_free", None, c_void_p)
declare(library, "run_batch", c_int, c_void_p, c_void_p, c_char_p)
declare(library, "inspect", c_int, c_void_p, c_void_p, c_size_t, POINTER(Shape))
declare(
    library, "decode", c_int, c_void_p, c_void_p, c_void_p, c_char_p, c_size_t, c_void_p, c_void_p
)
declare(library, "encode", c_int, c_void_p, c_char_p, c_void_p, c_void_p, c_size_t, c_void_p)
declare(library, "image_new", c_int, Shape, POINTER(c_void_p))
declare(library, "image_free", None, c_void_p)
declare(library, "write", c_int, c_void_p, c_void_p, c_char_p)
declare(
    library, "components", c_int, c_void_p, c_char_p, c_int, c_char_p, c_void_p, c_void_p, c_void_p
)
declare(library, "process", c_int, c_void_p, c_void_p, c_char_p, c_char_p, Listener, c_void_p)
declare(library, "diff", c_int, c_void_p, c_char_p, c_char_p, Listener, c_void_p)
declare(library, "loader_new", c_int, c_void_p, c_char_p, POINTER(c_void_p))
declare(library, "loader_free", None, c_void_p)
declare(library, "loader_start", c_int, c_void_p, ctypes.c_uint64)
declare(library, "loader_queue", c_int, c_void_p, c_void_p, c_void_p, c_void_p)
declare(library, "loader_take", c_int, c_void_p, c_int, POINTER(c_void_p))
declare(library, "loader_stop", None, c_void_p)
declare(lookups, "loader_about", c_void_p, c_void_p)
declare(lookups, "free", None, c_void_p)
declare(lookups, "error", c_char_p)
declare(lookups, "image_view", c_void_p, c_void_p)
declare(lookups, "interrupt", None, c_void_p)
declare(lookups, "output_shape", c_int, c_void_p, Shape, POINTER(Shape))
declare(lookups, "event_text", c_char_p, c_void_p, c_char_p)
declare(lookups, "event_number", c_double, c_void_p, c_char_p)


def last_message() -> str:
    return str(lookups.imgpipe_error().decode(errors="backslashreplace"))


def check(status: int) -> None:
    if status:
        raise Error(last_message(), status)


def c_text(text: str | os.PathLike[str]) -> bytes:
    try:
        encoded = os.fsencode(text)
    except (TypeError, UnicodeError):
        raise Error(f"expected text or a path, not this {type(text).__name__}") from None
    if b"\0" in encoded:
        raise Error(f"{text!r} has a NUL in it")
    return encoded


def event_text(event: int, name: bytes) -> Any:
    text = lookups.imgpipe_event_text(event, name)
    return None if text is None else os.fsdecode(text)


def event_number(event: int, name: bytes) -> float | None:
    number = lookups.imgpipe_event_number(event, name)
    return None if math.isnan(number) else float(number)


def event_integer(event: int, name: bytes) -> int | None:
    number = event_number(event, name)
    return None if number is None else int(number)
