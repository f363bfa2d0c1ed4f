"""Connected components."""

from ctypes import byref, c_char, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._context import Option, context_for, settings_of
from ._error import Error
from ._frameworks import framework_of
from ._library import INT32, check, library, lookups
from ._pipeline import Array
from ._views import Place

# imgpipe_component
COMPONENT = np.dtype([("box", np.int32, 4), ("area", np.int64), ("centroid", np.float64, 2)])


class Components(NamedTuple):
    """What cv2.connectedComponentsWithStats returns. Label 0 is the background."""

    label_count: int
    labels: Any  # int32, of the mask's kind and on its device
    stats: NDArray[np.int32]  # left, top, width, height and area, for each label
    centroids: NDArray[np.float64]  # x and y


def components(mask: Array, connectivity: int = 8, **options: Option) -> Components:
    """Labels the groups of pixels that are not 0 in an array of uint8, in OpenCV's order."""
    if connectivity not in (4, 8):
        raise Error(f"connectivity must be 4 or 8, not {connectivity!r}")
    context = context_for(settings_of(options, {"device", "jobs"}))
    place = Place(framework_of(mask.__class__), 0)
    view = place.view(mask)
    if not view[1]:
        mask, view = place.copy(mask, view[2])
    width, height, _ = view[2]
    labels, address = place.framework.new((height, width), "int32", place.gpu)
    found, count = c_void_p(), c_size_t()
    check(
        library.imgpipe_components(
            context.handle,
            place.pack(view),
            int(connectivity),
            place.pack((address, 4 * width, (width, height, INT32))),
            byref(found),
            byref(count),
            place.stream(),
        )
    )
    try:
        memory = (c_char * (count.value * COMPONENT.itemsize)).from_address(found.value or 0)
        records = np.frombuffer(memoryview(memory), COMPONENT).copy()
    finally:
        lookups.imgpipe_free(found)
    stats = np.column_stack([records["box"], records["area"].astype(np.int32)])
    return Components(count.value, labels, stats, records["centroid"].copy())
