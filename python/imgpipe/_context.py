"""Options, and the contexts that hold them."""

import os
from collections.abc import Mapping, Sequence
from ctypes import c_void_p
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ._callback import CALLBACK_ADDRESS
from ._error import Error
from ._library import c_text, check, library

Strict = bool | Literal["all"]
StrPath = str | os.PathLike[str]
Option = StrPath | int | float | Sequence[StrPath] | None

# The arguments of calls to imgpipe_set.
Settings = tuple[tuple[str, str], ...]


def settings_of(options: Mapping[str, Option], known: set[str]) -> Settings:
    """The library would pass over an option that a call does not use, such as verify."""
    settings = []
    for name, given in options.items():
        if name not in known:
            raise Error(f"this call has no option {name!r}, only {', '.join(sorted(known))}")
        values = given if isinstance(given, (list, tuple)) else (given,)
        if values is given and name not in ("copy", "ignore", "keep", "plugin"):
            raise Error(f"{name} takes one value, as on the command line, and not a list")
        for value in values:
            if value is None:
                continue
            if isinstance(value, bool):
                value = "yes" if value else "no"
            if isinstance(value, float):
                value = f"{value:f}".rstrip("0").rstrip(".")
            text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            if name == "plugin":  # later contexts load it too, perhaps from another folder
                text = str(Path(text).absolute())
            settings.append((name.replace("_", "-"), text))
    return tuple(settings)


def fails_warnings(strict: Strict) -> bool:
    if isinstance(strict, str) and strict != "all":
        raise Error(f"strict must be True, False or 'all', not {strict!r}")
    return strict == "all"


class Context:
    """Threads may share it to parse, run and decode, and so may the child of a fork."""

    def __init__(self, settings: Settings) -> None:
        self.handle = c_void_p()
        check(library.imgpipe_context_new(self.handle))
        for name, value in settings:
            check(library.imgpipe_set(self.handle, c_text(name), c_text(value)))
        check(library.imgpipe_listen(self.handle, CALLBACK_ADDRESS, None))

    free = library.imgpipe_context_free  # as an attribute, it outlasts the module's globals

    def __del__(self) -> None:
        self.free(self.handle)


# Calls with the same options share threads and GPU memory, whatever their chains.
context_for = lru_cache(maxsize=8)(Context)
