"""Chains of image ops on an NVIDIA GPU or the CPU, with OpenCV's pixels on both.

    mask = imgpipe.apply("gray,thresh", imgpipe.imread("scan.jpg"))

Colour is BGR, as in cv2, unless order="rgb" is given. Keyword arguments that a function does not
name are the library's options, with _ for -: device="cuda", max_pixels="64M", fuse=False.
"""

from . import _library
from ._batch import Batch
from ._components import Components, components
from ._decode import Header, decode, imread, inspect
from ._encode import encode, imwrite
from ._error import Error, Status, Warning
from ._folders import diff, run
from ._loader import Loader
from ._pipeline import Pipeline, apply
from ._report import File, Note, Pair, Report

__version__: str = _library.library.imgpipe_version().decode()

__all__ = [
    "Batch",
    "Components",
    "Error",
    "File",
    "Header",
    "Loader",
    "Note",
    "Pair",
    "Pipeline",
    "Report",
    "Status",
    "Warning",
    "apply",
    "components",
    "decode",
    "diff",
    "encode",
    "imread",
    "imwrite",
    "inspect",
    "run",
]
