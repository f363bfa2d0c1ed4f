"""Pictures for the pytest suites, written without imgpipe."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np

# Each with what a person must be shown in its place.
HOSTILE_NAMES = {
    "<img src=x onerror=alert(1)>.png": None,
    "</script><script>alert(2)</script>.png": None,
    "<!--<script> ]]> &amp; `${alert(3)}`.png": None,
    "quote\"'back\\slash.png": None,
    "50%41 #top?x=1.png": None,
    "-é 日本 🙂.png": None,
    "n" * 251 + ".png": None,
    "line\nbreak\x1b[31m\x01.png": r"line\x0abreak\x1b[31m\x01.png",
    os.fsdecode(b"latin\xe9\xff\xed\xa0\x80.png"): r"latin\xe9\xff\xed\xa0\x80.png",
    "not\uffff.png": r"not\xef\xbf\xbf.png",
}
HOSTILE_NAMES = {name: shown or name for name, shown in HOSTILE_NAMES.items()}


def noise(height=20, width=30, channels=3, dtype=np.uint8, seed=0):
    shape = (height, width, channels)
    return np.random.default_rng(seed).integers(1, np.iinfo(dtype).max, shape, dtype)


def changed(pixels, x=4, y=3, by=1):
    result = pixels.copy()
    result[y, x, 0] ^= by
    return result


def put(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data)


def png_chunk(name_and_data):
    size, crc = len(name_and_data) - 4, zlib.crc32(name_and_data)
    return struct.pack(">I", size) + name_and_data + struct.pack(">I", crc)


def png(pixels, level=1):
    """Pillow can't write 16 bits of colour."""
    height, width, channels = pixels.shape
    kind = (0, 4, 2, 6)[channels - 1]
    rows = pixels.astype(pixels.dtype.newbyteorder(">"))
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows), level),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(png_chunk, chunks))


def put_pair(name, expected, actual):
    """Into the folders e and a. Either may be None."""
    for folder, pixels in ("e", expected), ("a", actual):
        if pixels is not None:
            put(f"{folder}/{name}", png(pixels))


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
