"""Callbacks on the caller's thread that lose no exception.

ctypes prints and drops what a callback raises. No `try` in a function can prevent that, since a
Ctrl-C that came while the library worked is raised on entry, ahead of the first statement. So the
callback runs no Python of its own: it resumes a generator that is already inside its `try`.
"""

import ctypes
import threading
from collections.abc import Callable, Generator
from operator import attrgetter
from typing import Any

from ._error import Status

Handler = Callable[[int], None]


class Current(threading.local):
    """Calling it calls this thread's `send`, by way of built-in functions alone."""

    send: Callable[[int], int] = bool
    __call__: Any = property(attrgetter("send"))


CURRENT = Current()

# As a listener or an allocator. It takes the first of their arguments, and leaves the others.
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(CURRENT)
CALLBACK_ADDRESS = ctypes.cast(CALLBACK, ctypes.c_void_p).value


def serve(handler: Handler, raised: list[BaseException]) -> Generator[int, int, None]:
    try:
        while True:
            handler((yield 0))
    except GeneratorExit:
        return
    except BaseException as exception:
        raised.append(exception)
    while True:
        yield Status.INTERRUPTED


def call_with(handler: Handler, function: Callable[..., int], *arguments: object) -> int:
    """Calls the library with `handler` behind CALLBACK, and raises what that raised."""
    raised: list[BaseException] = []
    server, outer = serve(handler, raised), CURRENT.send
    next(server)
    try:
        CURRENT.send = server.send
        status = function(*arguments)
    finally:
        CURRENT.send = outer
    if raised:
        raise raised.pop()
    return status
