"""The package's one exception."""

from enum import IntEnum

from ._report import File, Report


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
        super().__init__(message)
        self.status = Status(status)
        self.report = report
