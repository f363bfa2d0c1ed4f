"""Checks that src/ and kernels/ include only lower layers, and give no two types one name.

check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Folders that share a place may not include each other.
LAYERS = (
    "base < kernels < plan < ops codec < cpu cuda < numbers compare < engine"
    " < diff info bench loader < api"
)
RANKS = {name: rank for rank, place in enumerate(LAYERS.split("<")) for name in place.split()}
SOURCES = {".c", ".h", ".cpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'^\s*#\s*include ["<]((?:src/|kernels/|\.\./)[^">]*)', re.MULTILINE)
TYPE = re.compile(
    r"^(?:typedef )?(?:struct|union|enum|class) ([A-Z]\w*)(?: : [\w ]+)? \{"
    r"|^typedef (?!struct )[\w *]*?[ *(]([A-Z]\w*)(?:;|\)?\((?!\*)|\[| __attribute__)"
    r"|^using ([A-Z]\w*) =",
    re.MULTILINE,
)


def folder_of(path: str) -> str:
    first, second = path.split("/")[:2]
    return second if first == "src" else first


def may_include(folder: str, other: str) -> bool:
    """The command has no rank: it sees only itself and the public API."""
    return folder == other or RANKS.get(other, len(RANKS)) < RANKS.get(folder, 0)


def faults(root: Path) -> Iterator[str]:
    homes: dict[str, str] = {}
    for file in sorted([*root.glob("kernels/**/*"), *root.glob("src/**/*")]):
        if file.suffix not in SOURCES:
            continue
        path, text = file.relative_to(root).as_posix(), file.read_text(encoding="utf-8")
        for header in INCLUDE.findall(text):
            if not may_include(folder_of(path), folder_of(header)):
                yield f"{path}: includes {header}, which is not in a lower layer"
        # Each architecture gives the vector types its own meaning.
        for name in [] if "/simd" in path else map("".join, TYPE.findall(text)):
            if homes.setdefault(name, path) != path:
                yield f"{path}: the type {name} is also in {homes[name]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
