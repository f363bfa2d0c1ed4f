"""Loads the library with the codecs that it was built for, whatever was imported before.

torchvision bundles libjpeg, libpng, libwebp and zlib under file names with a hash, but leaves them
their SONAMEs. The dynamic linker gives such a copy to whatever asks for that name later, and has no
way to refuse it: so libtiff would get a libjpeg that lacks its functions, or gives other pixels.
Their owner finds the copies by file name, so taking the SONAME from them does it no harm, and
leaves the process as if imgpipe had been imported first.

This serves a build that links the system's codecs. The manylinux wheel has its own, under names
that nothing else takes.
"""

import ctypes
import mmap
import os
import re
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from itertools import count, takewhile
from pathlib import Path
from typing import Any

RTLD_DI_LINKMAP = 2
DT_STRTAB, DT_SONAME = 5, 14
HASH = re.compile(rb"[.-][0-9a-f]{8}(?=\.so)")

process = ctypes.CDLL(None, use_errno=True)


class Dynamic(ctypes.Structure):
    _fields_ = (("tag", c_ssize_t), ("value", c_size_t))


class LinkMap(ctypes.Structure):
    _fields_ = (
        ("base", c_size_t),
        ("path", c_char_p),
        ("dynamic", POINTER(Dynamic)),
        ("next", c_void_p),
    )


def loaded_objects() -> Iterator[LinkMap]:
    first = c_void_p()
    process.dlinfo(c_void_p(process._handle), RTLD_DI_LINKMAP, ctypes.byref(first))
    address = first.value
    while address:
        yield (link := LinkMap.from_address(address))
        address = link.next


def file_name(link: LinkMap) -> bytes:
    return bytes(os.path.basename(link.path or b""))  # noqa: PTH119 (it is bytes)


def dynamic_entries(link: LinkMap) -> dict[int, Any]:
    entries = takewhile(lambda entry: entry.tag, (link.dynamic[i] for i in count()))
    return {entry.tag: entry for entry in entries}


def renamed_copies() -> Iterator[tuple[bytes, Dynamic]]:
    """The SONAMEs that lack their file's hash, with the entries that give them."""
    for link in loaded_objects():
        if HASH.search(file_name(link)) and DT_SONAME in (entries := dynamic_entries(link)):
            texts = entries[DT_STRTAB].value
            texts += link.base if texts < link.base else 0  # glibc has mostly added it
            soname = ctypes.string_at(texts + entries[DT_SONAME].value)
            if soname and not HASH.search(soname):
                yield soname, entries[DT_SONAME]


def protection_at(address: int) -> int:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, letters = line.split()[:2]
        start, end = (int(side, 16) for side in span.split(b"-"))
        if start <= address < end:
            flags = zip(letters[:3], (mmap.PROT_READ, mmap.PROT_WRITE, mmap.PROT_EXEC), strict=True)
            return sum(flag for letter, flag in flags if letter != ord("-"))
    raise OSError(f"nothing is mapped at {address:#x}")


def set_value(entry: Dynamic, value: int) -> None:
    address = ctypes.addressof(entry) + Dynamic.value.offset
    page = c_void_p(address - address % mmap.PAGESIZE), c_size_t(mmap.PAGESIZE)
    protection = protection_at(address)
    if process.mprotect(*page, c_int(protection | mmap.PROT_WRITE)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    entry.value = value
    process.mprotect(*page, c_int(protection))


def load(path: Path) -> ctypes.CDLL:
    if path.parent.with_name("imgpipe.libs").is_dir():
        return ctypes.CDLL(str(path))
    copies = [(soname, entry, entry.value) for soname, entry in renamed_copies()]
    try:
        for _, entry, _ in copies:
            set_value(entry, 0)  # the empty text
        return ctypes.CDLL(str(path))
    finally:
        # Where the library has brought the real one, its modules must find that too.
        real = set(map(file_name, loaded_objects()))
        for soname, entry, value in copies:
            if soname not in real:
                set_value(entry, value)
