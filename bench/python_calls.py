"""What a call costs in Python over the same call in C: python_calls.py CALL_LOOP.so"""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from report import Target, print_row, print_targets

import imgpipe
from imgpipe._context import Context
from imgpipe._frameworks import framework_of
from imgpipe._library import BGR, check, library
from imgpipe._pipeline import Chain
from imgpipe._views import Place

CHAIN = "gray,thresh"
SIDE = 64  # so small that the work hides none of the cost
CALLS, ROUNDS = 100, 200
MOST_MICROSECONDS = 20


def homes(pixels: Any) -> Iterator[tuple[str, Any]]:
    yield "NumPy", pixels
    if find_spec("torch"):
        torch = import_module("torch")
        yield "PyTorch, CPU", torch.from_numpy(pixels)
        if torch.cuda.is_available():
            yield "PyTorch, GPU", torch.from_numpy(pixels).cuda()
    if find_spec("cupy") and import_module("cupy").is_available():
        yield "CuPy", import_module("cupy").asarray(pixels)


def in_c(call_loop: Any, image: Any, out: Any) -> Callable[[], Any]:
    context = Context(())
    chain = Chain(CHAIN, context)
    place = Place(framework_of(image.__class__), BGR)
    views = place.pack(place.view(image)) + place.pack(place.view(out))
    stream = ctypes.c_void_p(place.stream())

    def loop() -> Any:
        check(call_loop(library.imgpipe_run, context.handle, chain.handle, views, stream, CALLS))
        return out

    return loop


def in_python(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    def loop() -> Any:
        for _ in range(CALLS):
            result = function(*arguments)
        return result

    return loop


def microseconds(call_loop: Any, image: Any, expected: list[Any]) -> dict[str, float]:
    """The best round of each. They take turns, so that a noisy moment hits them alike."""
    pipeline, blank = imgpipe.Pipeline(CHAIN), imgpipe.Pipeline("gray,bc:0:1")
    loops = {
        "C": in_c(call_loop, image, blank(image)),
        "pipeline(image)": in_python(pipeline, image),
        "pipeline(image, out)": in_python(pipeline, image, blank(image)),
        "apply(ops, image)": in_python(imgpipe.apply, CHAIN, image),
    }
    best = dict.fromkeys(loops, float("inf"))
    for _ in range(ROUNDS):
        for name, loop in loops.items():
            start = time.perf_counter()
            result = loop()
            best[name] = min(best[name], (time.perf_counter() - start) / CALLS * 1e6)
            if result.tolist() != expected:
                sys.exit(f"{name} gave the wrong pixels")
    return best


def main(loop_library: str) -> None:
    call_loop = ctypes.CDLL(loop_library).call_loop
    pixels = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    expected = imgpipe.apply(CHAIN, pixels, device="reference").tolist()
    print(f"\nMicroseconds for a call of {CHAIN} on {SIDE}x{SIDE} BGR\n")
    print("| arrays | call | C | Python |\n|---|---|--:|--:|")
    targets = []
    for home, image in homes(pixels):
        times = microseconds(call_loop, image, expected)
        c = times.pop("C")
        for call, python in times.items():
            print_row(f"{home:12}", f"{call:20}", f"{c:5.1f}", f"{python:5.1f}")
            name = f"{home}, {call}: microseconds more than in C"
            targets.append(Target(name, python - c, most=MOST_MICROSECONDS))
    print_targets(targets)


if __name__ == "__main__":
    main(*sys.argv[1:])
