"""Sources that are written as for a shell: train-{000..127}.tar, shards/*.tar."""

import glob
import math
import os
import re
from collections.abc import Iterable, Sequence
from itertools import product

from ._context import StrPath
from ._error import Error, Status
from ._library import c_text

BRACES = re.compile(r"\{(\d{1,18}\.\.\d{1,18}|[^{},]*,[^{}]*)\}", re.ASCII)
MAX_NAMES = 1 << 20

# Brackets are common in names, and a listed file that is missing must not give way to another.
PATTERN, LISTED_PATTERN = re.compile(rb"[*?{[]"), re.compile(rb"[*?{]")


def choices(group: str) -> Sequence[object]:
    if "," in group:
        return group.split(",")
    first, last = map(int, group.split(".."))
    step = 1 if first <= last else -1
    return range(first, last + step, step)


def digits(group: str) -> int:
    """To how many a range's numbers are padded: as in bash, only if an end begins with 0."""
    ends = [] if "," in group else group.split("..")
    return max(map(len, ends)) if any(end[0] == "0" and end != "0" for end in ends) else 0


def expand_braces(pattern: str) -> list[str]:
    parts = BRACES.split(pattern)
    texts, groups = parts[::2], parts[1::2]
    if math.prod(len(choices(group)) for group in groups) > MAX_NAMES:
        raise Error(f"{pattern} stands for more than {MAX_NAMES:,} names", Status.LIMIT)
    columns = [texts[:1]]
    for group, text in zip(groups, texts[1:], strict=True):
        width = digits(group)
        columns.append([str(choice).zfill(width) + text for choice in choices(group)])
    return ["".join(row) for row in product(*columns)]


def expand(pattern: str) -> list[str]:
    """What exists means itself, also a leading folder. So does what matches nothing, to fail."""
    if os.path.lexists(pattern):
        return [pattern]
    folder = pattern
    while folder and not os.path.isdir(folder):  # noqa: PTH112 (Path would respell it)
        folder = folder[: folder.rfind("/", 0, -1) + 1]
    paths: list[str] = []
    for name in expand_braces(pattern[len(folder) :]):
        found = [] if os.path.lexists(folder + name) else matches(folder, name)
        paths += found or [folder + name]
    return paths


def matches(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(glob.escape(folder) + pattern, recursive=True))  # noqa: PTH207


def paths_of(source: StrPath | Iterable[StrPath]) -> list[bytes]:
    if isinstance(source, (str, bytes, os.PathLike)) or not isinstance(source, Iterable):
        given, pattern = [c_text(source)], PATTERN
    else:
        given, pattern = [c_text(path) for path in source], LISTED_PATTERN
    paths: list[bytes] = []
    for path in given:
        if pattern.search(path):
            paths += map(os.fsencode, expand(os.fsdecode(path)))
        else:
            paths.append(path)
    return paths
