"""Running a chain on arrays."""

from collections.abc import Sequence
from ctypes import c_void_p
from functools import lru_cache
from typing import Any, Protocol, TypeVar, overload

from . import _library
from ._context import Context, Option, Settings, contexts_for, settings_of
from ._error import Error
from ._frameworks import framework_of
from ._library import c_text, check, library, lookups
from ._views import (
    Order,
    Place,
    Shape,
    View,
    describe,
    order_bit,
    overlap_each_other,
    overlaps_itself,
    overwritten,
)


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a CuPy array."""

    def __dlpack_device__(self) -> Any: ...


Image = TypeVar("Image", bound=Array)
Images = list[Image] | tuple[Image, ...]

FOR_ARRAYS = {"device", "fuse", "jobs", "plugin"}


class Chain:
    """An imgpipe_pipeline."""

    def __init__(self, ops: str, context: Context) -> None:
        self.handle = c_void_p()
        check(library.imgpipe_parse(context.handle, c_text(ops), self.handle))

    free = library.imgpipe_pipeline_free

    def __del__(self) -> None:
        self.free(self.handle)

    def output_shape(self, shape: Shape) -> Shape:
        made = _library.Shape()
        check(lookups.imgpipe_output_shape(self.handle, _library.Shape(*shape), made))
        return made.width, made.height, made.format


class Pipeline:
    """A chain such as "gray,thresh:100", parsed once. Threads may share it, and it pickles."""

    __module__ = "imgpipe"

    def __init__(self, ops: str, *, order: Order = "bgr", **options: Option) -> None:
        self.__setstate__((ops, order, settings_of(options, FOR_ARRAYS)))

    def __getstate__(self) -> tuple[str, Order, Settings]:
        return self._state

    def __setstate__(self, state: tuple[str, Order, Settings]) -> None:
        ops, order, settings = self._state = state
        self._order = order_bit(order)
        self._contexts = contexts_for((("order", order), *settings))
        context = self._contexts.borrow(None)
        try:
            self._chain = Chain(ops, context)
        finally:
            self._contexts.give_back(None, context)
        self._output_shape = lru_cache(maxsize=256)(self._chain.output_shape)

    def __repr__(self) -> str:
        ops, order, settings = self._state
        options = "".join(f", {name.replace('-', '_')}={value!r}" for name, value in settings)
        return f"Pipeline({ops!r}, order={order!r}{options})"

    @overload
    def __call__(self, image: Image, out: Image | None = None) -> Image: ...
    @overload
    def __call__(self, image: Images[Image], out: Images[Image] | None = None) -> list[Image]: ...

    def __call__(self, image: Any, out: Any = None) -> Any:
        """Runs the chain on an image, or on a list of them as one batch.

        The result is the same kind of array on the same device, or `out`, which may be or overlap
        the input. On a GPU the work is queued on the current stream, and the call returns.
        """
        if not isinstance(image, (list, tuple)):
            return self._run((image,), None if out is None else (out,))[0]
        if out is not None and (not isinstance(out, (list, tuple)) or len(out) != len(image)):
            raise Error(f"out must be a list with an array for each of the {len(image)} images")
        return self._run(image, out) if image else []

    def _run(self, images: Sequence[Any], outs: Sequence[Any] | None) -> list[Any]:
        place = Place(framework_of(images[0].__class__), self._order)
        sources, inputs, results, outputs = [], [], [], []  # the arrays keep their views alive
        for index, source in enumerate(images):
            view = place.view(source)
            shape = self._output_shape(view[2])
            if not view[1]:
                source, view = place.copy(source, view[2])
            result, output = place.empty(shape) if outs is None else take(place, outs[index], shape)
            sources.append(source)
            inputs.append(view)
            results.append(result)
            outputs.append(output)
        if outs is not None:
            if len(outputs) > 1 and overlap_each_other(outputs):
                raise Error("two arrays of out overlap")
            for index in overwritten(inputs, outputs):
                sources[index], inputs[index] = place.copy(sources[index], inputs[index][2])

        context = self._contexts.borrow(place.gpu)
        status = library.imgpipe_run(
            context.handle,
            self._chain.handle,
            place.pack(inputs),
            place.pack(outputs),
            len(inputs),
            place.stream(),
        )
        self._contexts.give_back(place.gpu, context)
        check(status)

        if outs is None:
            return results
        for index, out in enumerate(outs):
            if out is not results[index]:
                place.framework.assign(out, results[index])
        return list(outs)


def take(place: Place, out: Any, shape: Shape) -> tuple[Any, View]:
    """The caller's output, or a stand-in for one that no view can express."""
    view = place.view(out)
    if view[2] != shape:
        raise Error(f"out is {describe(view[2])}, but the chain makes {describe(shape)}")
    if not place.framework.is_writable(out):
        raise Error("out is read-only")
    if view[1]:
        return out, view
    if overlaps_itself(*place.framework.layout(out)[1:4]):
        raise Error("out's rows or pixels overlap each other")
    return place.empty(shape, out)


@lru_cache(maxsize=64)
def recent_pipeline(ops: str, order: Order, settings: Settings) -> Pipeline:
    pipeline = Pipeline.__new__(Pipeline)
    pipeline.__setstate__((ops, order, settings))
    return pipeline


@overload
def apply(
    ops: str, image: Image, out: Image | None = None, *, order: Order = "bgr", **options: Option
) -> Image: ...
@overload
def apply(
    ops: str,
    image: Images[Image],
    out: Images[Image] | None = None,
    *,
    order: Order = "bgr",
    **options: Option,
) -> list[Image]: ...


def apply(ops: str, image: Any, out: Any = None, *, order: Order = "bgr", **options: Option) -> Any:
    """Pipeline(ops, order=order, **options)(image, out), with recent chains kept parsed."""
    if not isinstance(ops, str):
        raise Error(f"the chain comes first, as text, not as a {type(ops).__name__}")
    return recent_pipeline(ops, order, settings_of(options, FOR_ARRAYS))(image, out)
