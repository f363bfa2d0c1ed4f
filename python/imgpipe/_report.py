"""What run and diff return. The fields are those of the command's --report."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, NoReturn, TypeVar

# Nine numbers, row by row, that take a point of the input to the output.
Transform = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class File:
    """What became of one input of a run."""

    input: str
    status: str  # ok, failed, skipped or unchanged
    output: str | None
    error: str | None
    device: str | None
    decoder: str | None
    encoder: str | None
    warnings: list[str] = field(default_factory=list, hash=False)
    input_width: int | None = None
    input_height: int | None = None
    width: int | None = None
    height: int | None = None
    resolved: str | None = None
    transform: Transform | None = None


@dataclass(frozen=True, slots=True)
class Pair:
    """How two files of one name compare. A figure that does not apply is None."""

    name: str
    status: str  # ok, failed, skipped or updated
    expected: str | None
    actual: str | None
    result: str | None
    error: str | None
    picture: str | None
    page: int | None
    width: int | None
    height: int | None
    differing_pixels: int | None
    box_x: int | None
    box_y: int | None
    box_width: int | None
    box_height: int | None
    max_error: float | None
    psnr: float | None
    ssim: float | None
    warnings: list[str] = field(default_factory=list, hash=False)
    tolerance: float | None = None
    allow: str | None = None
    ignore: list[str] = field(default_factory=list, hash=False)
    rules: list[int] = field(default_factory=list, hash=False)  # the numbers of their lines


# A pickle of an earlier release has fewer fields, and the rest get their defaults. This is set from
# outside, since before Python 3.11.4 `dataclass` would replace a method.
for kind in File, Pair:
    kind.__setstate__ = lambda self, state: self.__init__(*state)  # type: ignore[union-attr]


class Note(NamedTuple):
    kind: str  # warning; plan, with dry_run=True; or explain, with explain=True
    input: str
    text: str


Entry = TypeVar("Entry", File, Pair)


@dataclass(repr=False)
class Report(Generic[Entry]):
    files: list[Entry] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def failures(self) -> list[Entry]:
        return [file for file in self.files if file.status == "failed"]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> NoReturn:
        """`assert diff(a, b)` and `if diff(a, b)` would want opposite answers."""
        raise TypeError("a report is neither true nor false: use its attribute `passed`")

    def __repr__(self) -> str:
        failures = self.failures
        first = f", first {failures[0]}" if failures else ""
        return f"<Report: {len(failures)} of {len(self.files)} files failed{first}>"
