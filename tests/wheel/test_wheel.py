"""The manylinux wheel, which `make test-wheel` has installed."""

import importlib.metadata
import itertools
import os
import re
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import imgpipe

SITE = Path(imgpipe.__file__).parent.parent
PICTURE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
SYSTEMS_OWN = r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so\.\d+|linux-vdso\.so\.1"


def binaries():
    files = [*SITE.glob("imgpipe/*.so*"), *SITE.glob("imgpipe.libs/*"), SITE / "imgpipe/imgpipe"]
    assert len(files) > 20
    return files


def test_it_is_small_and_asks_only_for_numpy(root):
    (wheel,) = (root / os.environ.get("DIST", "dist")).glob(f"imgpipe-{imgpipe.__version__}-*.whl")
    assert "-py3-none-manylinux_" in wheel.name
    assert wheel.stat().st_size <= 40e6
    assert importlib.metadata.requires("imgpipe") == ["numpy>=1.22"]


def test_it_takes_only_the_runtimes_from_the_system():
    for path in binaries():
        if path.name != "libimgpipe-opencv.so":
            for line in subprocess.check_output(["ldd", path], text=True).splitlines():
                assert str(SITE) in line or re.fullmatch(SYSTEMS_OWN, Path(line.split()[0]).name)


def test_it_holds_no_path_of_the_build(root):
    assert [path for path in binaries() if bytes(root) + b"/" in path.read_bytes()] == []


def test_each_library_has_its_licence():
    (folder,) = SITE.glob("imgpipe-*.dist-info/licenses")
    notice = (folder / "NOTICE").read_text()
    listed = dict(re.findall(r"^(\S+) \d\S*: (.*)$", notice, re.MULTILINE))
    assert {"libjpeg-turbo", "libtiff", "libarchive", "qpdf", "aom", "openssl"} <= set(listed)
    assert all(any((folder / name).iterdir()) for name in listed)
    assert "GPL" not in notice


def test_the_command_has_its_signals_and_exit_status(build, command):
    command("absent", "out", status=2)
    reader, writer = os.pipe()
    os.close(reader)
    native = subprocess.run([SITE / "imgpipe/imgpipe", "ops"], stdout=writer).returncode
    assert native in (1, -signal.SIGPIPE)
    assert subprocess.run([build / "imgpipe", "ops"], stdout=writer).returncode == native
    os.close(writer)


@pytest.mark.parametrize("ending", ["tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.lz4"])
def test_tar_files(command, ending):
    imgpipe.imwrite("a.png", PICTURE)
    with tarfile.open("in.tar", "w") as shard:
        shard.add("a.png")
    no_programs = {**os.environ, "PATH": ""}  # libarchive would call gzip and the like
    command("in.tar", f"mid.{ending}", "--ops", "invert", env=no_programs)
    command(f"mid.{ending}", "out.tar", "--ops", "invert", env=no_programs)
    with tarfile.open("out.tar") as shard:
        assert (imgpipe.decode([shard.extractfile("a.png").read()])[0] == PICTURE).all()


@pytest.mark.parametrize("cipher", ["40", "128 --use-aes=n", "128 --use-aes=y", "256"])
def test_encrypted_pdfs(command, cipher):
    imgpipe.imwrite("a.png", PICTURE)
    command("a.png", "plain.pdf")
    encrypt = ["qpdf", "--allow-weak-crypto", "--encrypt", "", "owner", *cipher.split(), "--"]
    subprocess.run([*encrypt, "plain.pdf", "locked.pdf"], check=True)
    command("locked.pdf", "b.png")
    assert (imgpipe.imread("b.png") == PICTURE).all()


OTHERS = {
    "PIL.Image": "np.asarray(PIL.Image.open(name).convert('RGB'))",
    "cv2": "cv2.imread(name)[..., ::-1]",
    "torchvision": "torchvision.io.decode_image(name).permute(1, 2, 0).numpy()",
}
ORDERS = [
    *itertools.permutations(["imgpipe", "PIL.Image", "cv2"]),
    *itertools.permutations(["imgpipe", "torchvision"]),
    ("torchvision", "cv2", "PIL.Image", "imgpipe"),
]


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("order", ORDERS, ids=",".join)
def test_it_gets_on_with_other_codecs(order, scope):
    if "torchvision" in order and not importlib.util.find_spec("torchvision"):
        pytest.skip("no torchvision")
    # The others' own symbols would clash if they were all global, so only the first one's are.
    script = f"""
import os, sys, numpy as np
sys.setdlopenflags(os.RTLD_NOW | os.{scope})
import {order[0]}
sys.setdlopenflags(os.RTLD_NOW)
import {", ".join(order[1:])}
picture = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
for name in "a.jpg", "a.png", "a.webp":
    imgpipe.imwrite(name, picture)
    for theirs in [{", ".join(OTHERS[name] for name in order if name in OTHERS)}]:
        assert (imgpipe.imread(name, order="rgb") == theirs).all(), name
for name in "a.tif", "a.avif":
    imgpipe.imwrite(name, picture)
    assert imgpipe.imread(name).shape == picture.shape
"""
    trace = {**os.environ, "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": "trace"}
    subprocess.run([sys.executable, "-c", script], env=trace, check=True)

    ours = re.compile(r"libimgpipe[_.-]")
    codec = re.compile(r"/lib(jpeg|png|tiff|webp|sharpyuv|avif|aom|lcms|z\b|zstd|lzma|crypto)")
    bindings = {
        pair
        for log in Path().glob("trace.*")
        for pair in re.findall(r"binding file (\S+) \[\d+\] to (\S+)", log.read_text())
    }
    assert any("libimgpipe_tiff" in source for source, _ in bindings)
    assert [(a, b) for a, b in bindings if ours.search(a) and codec.search(b)] == []
    assert [(a, b) for a, b in bindings if "libimgpipe_" in b and not ours.search(a)] == []
