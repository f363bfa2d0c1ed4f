"""The loader beside the rest of a process: its threads, memory, streams, forks and libraries."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import imgpipe
from imgpipe import Loader
from sets import AUGMENT, home_named, names_of, picture, put_classes, put_shards, save


def own(kind):
    return set(Path("/proc/self", kind).iterdir())


def count_of(kind):
    return len(own(kind))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_at_rest(threads):
    """Whether all threads but the given ones sleep."""
    states = [(each / "stat").read_text().rsplit(")")[-1] for each in own("task") - threads]
    return all(state.split()[0] == "S" for state in states)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_it_reads_ahead_of_a_slow_consumer_but_not_far():
    names = put_classes(60)
    threads = own("task")
    batches = iter(Loader("set", AUGMENT, 4, jobs=2, strict=False))
    next(batches)
    wait_for(lambda: all(is_at_rest(threads) for _ in range(20)))
    shutil.rmtree("set")
    with pytest.warns(imgpipe.Warning, match="No such file"):
        read = names_of(batches)
    assert read == names[4 : 4 + 4 * 4]


def test_a_kept_batch_is_never_overwritten(loading):
    put_classes(40)
    loader = loading.load("set", AUGMENT, 2, shuffle=True)
    kept, copies = [], []
    for epoch in range(2):
        loader.set_epoch(epoch)
        for batch in loader:
            kept.append(batch.images[1])  # a view is all that is left of it
            copies.append(loading.get(batch.images[1]).copy())
    del loader, batch
    gc.collect()
    assert_array_equal([loading.get(image) for image in kept], copies)


@pytest.mark.parametrize("shards", [False, True])
def test_leaving_early_leaks_nothing(loading, shards):
    put_classes(24)
    source = put_shards([24], "tar.gz") if shards else "set"
    loader = loading.load(source, AUGMENT, 2)
    expected = names_of(loader)
    before = count_of("task"), count_of("fd")
    for _ in range(2):
        for _ in loader:
            break
        with pytest.raises(ZeroDivisionError):
            [1 / 0 for _ in loader]
        next(iter(loading.load(source, AUGMENT, 2)))
    wait_for(lambda: count_of("task") <= before[0])  # a joined thread is listed a moment longer
    assert count_of("fd") <= before[1]
    assert names_of(loader) == expected


@pytest.mark.filterwarnings("ignore:this loop repeats")
def test_memory_stays_flat():
    save(picture(0, 8, 8), "dot.jpg")
    loader = Loader(["dot.jpg"] * 4000, "randcrop:32x32", 200, shuffle=True, jobs=2)

    def run_epochs(count):
        for _ in range(count):
            assert sum(len(batch.resolved) for batch in loader) == 4000
            for _ in range(5):
                next(iter(loader))
        return resident_megabytes()

    assert run_epochs(2) + 12 > run_epochs(6)  # a batch has 2.4 MB


def test_loops_may_nest():
    names = put_classes(6)
    loader = Loader("set", AUGMENT, 2)
    assert [names_of(loader) for _ in loader] == [names] * 3


def test_ctrl_c_ends_a_loop_and_its_threads():
    save(picture(0, 800, 800), "large.png")
    loader = Loader(["large.png"] * 10**5, "resize:4x4", 10**5, jobs=2)
    threads = count_of("task")
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            next(iter(loader))  # the batch would take many minutes
    finally:
        signal.signal(signal.SIGALRM, before)
    wait_for(lambda: count_of("task") <= threads)


def test_the_child_of_a_fork_begins_its_own_loop():
    names = put_classes(30)
    loader = Loader("set", AUGMENT, 2, jobs=2)
    batches = iter(loader)
    first = next(batches).names
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if not child:
        status = 1
        try:
            with pytest.raises(imgpipe.Error, match="fork"):
                next(batches)
            assert names_of(loader) == names
            del loader, batches
            gc.collect()
            status = 0
        finally:
            os._exit(status)
    assert first + names_of(batches) == names
    assert os.waitpid(child, 0)[1] == 0


def test_python_may_exit_in_the_middle_of_loops():
    put_classes(30)
    run_python(f"""
import imgpipe, itertools, threading
loader = imgpipe.Loader("set", "{AUGMENT}", 2)
next(unfinished := iter(loader))
def forever():
    try:
        [None for _ in itertools.count() for _ in loader]
    except imgpipe.Error:
        pass
threading.Thread(target=forever, daemon=True).start()
next(iter(loader))
""")


# ---- Streams ----


def streams_of(home):
    """A new stream's context, and a kernel that keeps the current stream busy for a while."""
    cuda = home.module.cuda
    if home.to == "torch":
        return lambda: cuda.stream(cuda.Stream()), lambda: cuda._sleep(20_000_000)
    code = """extern "C" __global__ void stall() {
        for (long long start = clock64(); clock64() - start < 20000000;);
    }"""
    stall = home.module.RawKernel(code, "stall")
    return lambda: cuda.Stream(non_blocking=True), lambda: stall((1,), (1,), ())


@pytest.mark.parametrize("name", ["torch cuda", "cupy cuda"])
@pytest.mark.parametrize("streams", ["default", "another", "changing"])
def test_freed_memory_is_not_filled_while_a_stream_still_reads_it(name, streams):
    home = home_named(name)
    new_stream, stall = streams_of(home)
    paths = [f"set/{name}" for name in put_classes(64)]
    paths = [paths[(i + i // 512) % 64] for i in range(512 * 8)]
    expected = [batch.images for batch in Loader(paths, AUGMENT, 512)]

    def step(batches):
        images = next(batches).images
        stall()
        return images * 1  # and the allocator has the batch back before that has run

    batches = iter(home.load(paths, AUGMENT, 512))
    if streams == "default":
        results = [step(batches) for _ in expected]
    else:
        contexts, results = [new_stream(), new_stream()], []
        for i in range(len(expected)):
            with contexts[i // 3 % 2 if streams == "changing" else 0]:
                results.append(step(batches))
    (home.module.cuda if home.to == "torch" else home.module.cuda.Device()).synchronize()
    assert_array_equal([home.get(result) for result in results], expected)


def test_the_default_stream_does_not_hold_up_batches_that_are_queued():
    home = home_named("torch cuda")
    torch = home.module
    put_classes(8)
    loader = home.load("set", AUGMENT, 2, jobs=1)
    assert len(list(loader)) == 4  # which allocates all that it needs
    batches = iter(loader)
    next(batches)
    torch.cuda._sleep(1_000_000_000)
    assert [len(next(batches)) for _ in range(3)] == [2, 2, 2]
    assert not torch.cuda.current_stream().query()


# ---- Libraries ----

LOAD = """
import imgpipe
assert len(next(iter(imgpipe.Loader("set")))) == 4
"""


def put_formats():
    for ending in "jpg", "png", "tif", "webp":
        save(picture(0), f"set/a.{ending}")


def test_a_renamed_copy_of_a_codec_is_not_taken_for_ours():
    put_formats()
    link = ["cc", "-shared", "-xc", os.devnull, "-o"]
    subprocess.run([*link, "libpng16.0123abcd.so.16", "-Wl,-soname,libpng16.so.16"], check=True)
    subprocess.run([*link, "libother.0123abcd.so.1", "-Wl,-soname,libother.so.1"], check=True)
    run_python(f"""
from ctypes import CDLL
CDLL("./libpng16.0123abcd.so.16"), CDLL("./libother.0123abcd.so.1")
{LOAD}
CDLL("libother.so.1")
""")


@pytest.mark.parametrize("first", ["torchvision", "imgpipe"])
def test_torchvision_may_be_imported_before_or_after(first):
    pytest.importorskip("torchvision")
    put_formats()
    run_python(f"""
import {first}, torchvision
{LOAD}
for image, ending in zip(next(iter(imgpipe.Loader("set", dtype="uint8"))).images, ["jpg", "png"]):
    assert (torchvision.io.decode_image("set/a." + ending).numpy() == image).all()
assert any("png16.so" in line for line in open("/proc/self/maps"))
""")
