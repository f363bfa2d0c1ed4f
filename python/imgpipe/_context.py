"""Options, and the contexts that hold them."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from ctypes import c_void_p
from functools import lru_cache
from pathlib import Path
from weakref import WeakSet

from ._error import Error
from ._library import Listener, c_text, check, event_integer, event_text, library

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
        if values is given and name not in ("ignore", "plugin"):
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


class Context:
    def __init__(self, settings: Settings) -> None:
        self.process = os.getpid()
        self.handle = c_void_p()
        check(library.imgpipe_context_new(self.handle))
        for name, value in settings:
            check(library.imgpipe_set(self.handle, c_text(name), c_text(value)))

        # Kept for the caller, since a warning that a filter turns into an error can't cross C.
        heard: list[tuple[int, str]] = []

        def listen(event: int, user: None) -> None:
            heard.append((event_integer(event, b"index") or 0, event_text(event, b"text")))

        self.warnings, self.listener = heard, Listener(listen)
        check(library.imgpipe_listen(self.handle, self.listener, None))

    # As attributes, these outlast the module's globals when the interpreter exits.
    free, getpid = library.imgpipe_context_free, staticmethod(os.getpid)

    def __del__(self) -> None:
        # The child of a fork would wait for ever for threads that it does not have.
        if self.process == self.getpid():
            self.free(self.handle)


class Contexts:
    """A context serves one thread at a time, so each call borrows one and gives it back.

    They are kept apart by where the pixels are, since one that changes its device drops its threads
    and its memory. No lock is needed, as a list's pop and append are atomic.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.idle: defaultdict[int | None, list[Context]] = defaultdict(list)
        ALL_CONTEXTS.add(self)

    def borrow(self, gpu: int | None) -> Context:
        try:
            return self.idle[gpu].pop()
        except IndexError:
            pass
        return Context(self.settings)

    def give_back(self, gpu: int | None, context: Context) -> None:
        self.idle[gpu].append(context)


# Calls with the same options share threads and GPU memory, whatever their chains.
contexts_for = lru_cache(maxsize=8)(Contexts)

ALL_CONTEXTS: WeakSet[Contexts] = WeakSet()


def forget_inherited_contexts() -> None:
    for contexts in ALL_CONTEXTS:
        contexts.idle.clear()


os.register_at_fork(after_in_child=forget_inherited_contexts)
