"""Running a chain on arrays."""

import operator
import warnings
from collections.abc import Sequence
from ctypes import addressof, c_char, c_void_p, memmove
from functools import lru_cache, partial
from itertools import count
from typing import Any, Protocol, TypeVar, overload

from . import _library
from ._callback import CALLBACK_ADDRESS, call_with
from ._context import Context, Option, Settings, context_for, settings_of
from ._dlpack import bytes_at
from ._error import Error, Warning
from ._frameworks import framework_of
from ._library import BATCH, VIEW, c_text, check, event_text, library, lookups
from ._views import (
    Order,
    Place,
    Shape,
    View,
    describe,
    is_batch,
    order_bit,
    overlaps_itself,
    packed_layout,
    read_layout,
)


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a CuPy array."""

    def __dlpack_device__(self) -> Any: ...


Image = TypeVar("Image", bound=Array)
Images = list[Image] | tuple[Image, ...]

# The chain, the order, the options and the seed. A pickle of release 0.1 lacks the last.
State = tuple[str, Order, Settings, int]

FOR_ARRAYS = {"device", "fuse", "jobs", "labels", "plugin"}

# From a call's seed to the next's. It is long, so that seeds 1 and 2 do not draw the same, one
# call apart. opencv.hpp takes the same steps.
SEED_STEP = 0x9E3779B97F4A7C15


def checked_seed(seed: int) -> int:
    if not hasattr(seed, "__index__") or not 0 <= operator.index(seed) < 1 << 64:
        raise Error(f"seed must be a whole number from 0 to 2^64 - 1, not {seed!r}")
    return operator.index(seed)


class Chain:
    """An imgpipe_pipeline."""

    def __init__(self, ops: str, context: Context) -> None:
        self.handle = c_void_p()
        heard: list[str] = []

        def listen(event: int) -> None:
            heard.append(f"{event_text(event, b'input')}: {event_text(event, b'text')}")

        check(call_with(listen, library.imgpipe_parse, context.handle, c_text(ops), self.handle))
        self.warnings = heard

    free = library.imgpipe_pipeline_free

    def __del__(self) -> None:
        self.free(self.handle)

    def warn(self, stacklevel: int) -> None:
        """Of what was lost in reading its operands' files."""
        while self.warnings:
            warnings.warn(Warning(self.warnings.pop(0)), stacklevel=stacklevel + 1)

    def output_shape(self, shape: Shape) -> Shape | None:
        """None if it takes a run to tell, or if the run will fail."""
        made = _library.Shape()
        if lookups.imgpipe_output_shape(self.handle, _library.Shape(*shape), made):
            return None
        return made.width, made.height, made.format


class Pipeline:
    """A chain such as "gray,thresh:100", parsed once. Threads may share it, and it pickles.

    Ops such as flip:h:p=0.5 draw anew in each call, in a sequence that `seed` decides.
    """

    __module__ = "imgpipe"

    def __init__(
        self, ops: "Ops", *, order: Order = "bgr", seed: int = 0, **options: Option
    ) -> None:
        self.__setstate__(
            state_of(ops, order, settings_of(options, FOR_ARRAYS), checked_seed(seed))
        )
        self._chain.warn(stacklevel=2)

    def __getstate__(self) -> State:
        return self._state

    def __setstate__(self, state: State | tuple[str, Order, Settings]) -> None:
        ops, order, settings, seed = self._state = state if len(state) == 4 else (*state, 0)
        self._order = order_bit(order)
        self._context = context_for((("order", order), *settings))
        self._chain = Chain(ops, self._context)
        self._output_shape = lru_cache(maxsize=256)(self._chain.output_shape)
        self._seeds = count(seed, SEED_STEP)

    def __repr__(self) -> str:
        ops, order, settings, seed = self._state
        options = "".join(f", {name.replace('-', '_')}={value!r}" for name, value in settings)
        return f"Pipeline({ops!r}, order={order!r}{f', seed={seed}' if seed else ''}{options})"

    @overload
    def __call__(
        self, image: Image, out: Image | None = None, *, seed: int | None = None
    ) -> Image: ...
    @overload
    def __call__(
        self, image: Images[Image], out: Images[Image] | None = None, *, seed: int | None = None
    ) -> list[Image]: ...

    def __call__(self, image: Any, out: Any = None, *, seed: int | None = None) -> Any:
        """Runs the chain on an image, or on a list or an NHWC stack of them as one batch.

        The result is the same kind of array on the same device, or `out`, which may be or overlap
        the input. On a GPU the work is queued on the current stream, and the call returns. With a
        `seed`, the draws depend only on that and on an image's place in the list.
        """
        seed = next(self._seeds) % (1 << 64) if seed is None else checked_seed(seed)
        if not is_batch(image):
            return self._run((image,), None if out is None else (out,), seed)[0]
        if out is None and not isinstance(image, (list, tuple)):
            out = self._stack_for(image)
        if out is not None and (not is_batch(out) or len(out) != len(image)):
            raise Error(f"out must be a list with an array for each of the {len(image)} images")
        results = self._run([*image], None if out is None else [*out], seed) if len(image) else []
        return results if out is None or isinstance(out, (list, tuple)) else out

    def _stack_for(self, stack: Any) -> Any:
        """None if each result has a size of its own, or if the run will fail."""
        framework = framework_of(stack.__class__)
        _, sides, strides, size, gpu = framework.layout(stack)
        shape = self._output_shape(read_layout(sides[1:], strides[1:], size or 1, self._order)[0])
        if shape is None:
            return None
        made, size, _ = packed_layout(shape)
        return framework.empty((len(stack), *made, 1)[:4], size, gpu)[0]

    def _run(self, images: Sequence[Any], outs: Sequence[Any] | None, seed: int) -> list[Any]:
        """A closure or a comprehension here would cost every call a microsecond."""
        place = Place(framework_of(images[0].__class__), self._order)
        sources, shapes, views = [], [], bytearray()  # the arrays keep their views alive
        for source in images:
            view = place.view(source)
            shapes.append(self._output_shape(view[2]))
            if not view[1]:
                source, view = place.copy(source, view[2])
            sources.append(source)
            views += place.pack(view)

        # Shapes that are known ahead spare the microseconds of a callback.
        results: list[Any] = []
        is_known = None not in shapes
        if is_known:
            for shape in shapes:
                views += add_result(place, outs, results, shape)
        inputs = addressof(c_char.from_buffer(views))
        outputs = inputs + len(images) * VIEW.size if is_known else 0
        stream = place.stream() or 0
        batch = BATCH.pack(
            BATCH.size, len(images), inputs, outputs, CALLBACK_ADDRESS, 0, seed, 0, stream
        )
        run, context, chain = library.imgpipe_run_batch, self._context.handle, self._chain.handle
        if is_known:
            check(run(context, chain, batch))
        else:
            check(call_with(partial(allocate, place, outs, results), run, context, chain, batch))

        if outs is None:
            return results
        for index, out in enumerate(outs):
            if out is not results[index]:
                place.framework.assign(out, results[index])
        return list(outs)


Ops = str | Pipeline | Sequence[str | Pipeline]


def state_of(ops: Ops, order: Order = "bgr", settings: Settings = (), seed: int = 0) -> State:
    """A Pipeline among the ops brings its options, order and seed, but for those that are given."""
    if isinstance(ops, str):
        return ops, order, settings, seed
    parts = ops if isinstance(ops, (list, tuple)) else [ops]
    texts, brought = [], list[tuple[str, str]]()
    for part in parts:
        if isinstance(part, Pipeline):
            text, own_order, own_settings, own_seed = part._state
            order, seed = own_order if order == "bgr" else order, seed or own_seed
            brought += [each for each in own_settings if each not in (*brought, *settings)]
            texts.append(text)
        elif isinstance(part, str):
            texts.append(part)
        else:
            kind = type(part).__name__
            raise Error(f"the chain comes first, as text, a list or a Pipeline, not as a {kind}")
    return ",".join(filter(str.strip, texts)), order, (*brought, *settings), seed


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


def add_result(place: Place, outs: Sequence[Any] | None, results: list[Any], shape: Any) -> bytes:
    """Appends the next image's output, and gives its imgpipe_view."""
    result, view = place.empty(shape) if outs is None else take(place, outs[len(results)], shape)
    results.append(result)
    return place.pack(view)


def allocate(place: Place, outs: Sequence[Any] | None, results: list[Any], output: int) -> None:
    shape = VIEW.unpack(bytes_at(output, VIEW.size))[3:6]
    memmove(output, add_result(place, outs, results, shape), VIEW.size)


def pipeline_of(state: State) -> Pipeline:
    pipeline = Pipeline.__new__(Pipeline)
    pipeline.__setstate__(state)
    return pipeline


recent_pipeline = lru_cache(maxsize=64)(pipeline_of)


@lru_cache(maxsize=64)
def recent_seeds(state: State) -> "count[int]":
    return count(state[3], SEED_STEP)


@overload
def apply(
    ops: Ops,
    image: Image,
    out: Image | None = None,
    *,
    order: Order = "bgr",
    seed: int | None = None,
    **options: Option,
) -> Image: ...
@overload
def apply(
    ops: Ops,
    image: Images[Image],
    out: Images[Image] | None = None,
    *,
    order: Order = "bgr",
    seed: int | None = None,
    **options: Option,
) -> list[Image]: ...


def apply(
    ops: Ops,
    image: Any,
    out: Any = None,
    *,
    order: Order = "bgr",
    seed: int | None = None,
    **options: Option,
) -> Any:
    """Calls Pipeline(ops, order=order, **options), with recent chains kept parsed."""
    state = state_of(ops, order, settings_of(options, FOR_ARRAYS) if options else ())
    if isinstance(ops, Pipeline) and state == ops._state:
        return ops(image, out, seed=seed)
    if "@" not in state[0]:
        return recent_pipeline(state)(image, out, seed=seed)
    pipeline = pipeline_of(state)  # an operand's file may have changed since the last call
    pipeline._seeds = recent_seeds(state)
    pipeline._chain.warn(stacklevel=2)
    return pipeline(image, out, seed=seed)
