"""The package's one exception, and its one warning."""

import re
from enum import IntEnum

from ._report import File, Report

# Control characters, and those that change the direction of text.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def printable(message: str) -> str:
    """Messages hold the names of files, and end up on terminals."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], message)


class Status(IntEnum):
    """The failures of imgpipe_status."""

    ARGUMENT = 1
    CHAIN = 2
    MEMORY = 3
    IO = 4
    DAMAGED = 5
    UNSUPPORTED = 6
    LIMIT = 7
    DEVICE = 8
    MISMATCH = 9
    FILES = 10
    INTERRUPTED = 11


class Error(Exception):
    """Any failure. If it is that files of a run failed, `report` tells which."""

    __module__ = "imgpipe"

    # With the default, pickle and PyTorch's DataLoader can make one again from its message alone.
    def __init__(
        self, message: str, status: int = Status.ARGUMENT, report: Report[File] | None = None
    ) -> None:
        super().__init__(printable(message))
        self.status = Status(status)
        self.report = report


class Warning(UserWarning):
    """Something was lost or is in doubt, though the file did not fail."""

    __module__ = "imgpipe"

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))
