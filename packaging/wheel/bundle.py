"""Adds the codecs and their licences to an unpacked wheel.

    bundle.py WHEEL_FOLDER CONDA_PREFIX [PACKAGE...]

Each PACKAGE is linked statically, and gives only its licence.

auditwheel would copy the libraries too, but it leaves out zlib and keeps the symbols' names. Here
both the SONAMEs and the symbols get a prefix. So they never meet another copy of a codec, even one
that is global: Pillow's, cv2's, torchvision's, or the one that the system's OpenCV brings.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PREFIX = "imgpipe_"
FOLDER = "imgpipe.libs"
# Every manylinux system has its own, and a process must have only one of each.
RUNTIMES = {"libgcc_s.so.1", "libstdc++.so.6"}
# It uses the system's OpenCV, and through that the system's codecs.
LEFT_ALONE = "libimgpipe-opencv.so"

NOTICE = """\
Besides imgpipe, this wheel holds the following. The folders here have their licences.

{table}

This software is based in part on the work of the Independent JPEG Group.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    licence_folder: Path
    files: frozenset[str]


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed_packages(prefix: Path) -> list[Package]:
    records = (json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json")))
    return [
        Package(
            record["name"],
            record["version"],
            record["license"],
            Path(record["link"]["source"], "info/licenses"),
            frozenset(record["files"]),
        )
        for record in records
    ]


def needed_from(folder: Path, binaries: list[Path]) -> set[str]:
    """The SONAMEs in `folder` that the binaries need, directly or through each other."""
    found: set[str] = set()
    queue = list(binaries)
    while queue:
        for name in set(run("patchelf", "--print-needed", queue.pop()).split()) - RUNTIMES - found:
            if (folder / name).exists():
                found.add(name)
                queue.append(folder / name)
    return found


def own_symbols(library: Path) -> set[str]:
    """Its strong C symbols. C++'s have namespaces, or are the standard library's to merge."""
    listing = run("nm", "-D", "--defined-only", "--without-symbol-versions", "-P", library)
    return set(re.findall(r"^(?!_Z|_init |_fini )(\w+) [TDBRi] ", listing, re.MULTILINE))


def private_name(soname: str) -> str:
    return "lib" + PREFIX + soname.removeprefix("lib")


def forget_prefix(library: Path, prefix: Path) -> None:
    """OpenSSL has its folders built in, and would load whatever someone later puts there."""
    path = re.escape(bytes(prefix)) + rb"[^\0]*"
    code = library.read_bytes()
    library.write_bytes(re.sub(path, lambda old: b"/nonexistent".ljust(len(old[0]), b"\0"), code))


def bundle(wheel: Path, prefix: Path) -> set[str]:
    """Returns the SONAMEs of the libraries that it took."""
    libraries = prefix / "lib"
    binaries = [wheel / "imgpipe/imgpipe", *wheel.glob("imgpipe/*.so*")]
    binaries.remove(wheel / "imgpipe" / LEFT_ALONE)
    sonames = needed_from(libraries, binaries)

    (wheel / FOLDER).mkdir()
    copies = {soname: wheel / FOLDER / private_name(soname) for soname in sonames}
    for soname, copy in copies.items():
        run("strip", "--strip-unneeded", "-o", copy, libraries / soname)
        forget_prefix(copy, prefix)
        run("patchelf", "--set-soname", copy.name, copy)

    renames = [word for old in sonames for word in ("--replace-needed", old, private_name(old))]
    with tempfile.NamedTemporaryFile("w") as symbols:
        for symbol in set().union(*map(own_symbols, copies.values())):
            print(symbol, PREFIX + symbol, file=symbols, flush=True)
        for path in (*binaries, *copies.values()):
            run("patchelf", *renames, path)
            run("patchelf", "--rename-dynamic-symbols", symbols.name, path)
            # Unlike a RUNPATH, an RPATH goes before LD_LIBRARY_PATH.
            run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN:$ORIGIN/../{FOLDER}", path)
    run("patchelf", "--remove-rpath", wheel / "imgpipe" / LEFT_ALONE)
    return sonames


def add_licences(wheel: Path, packages: list[Package]) -> None:
    [folder] = wheel.glob("*.dist-info/licenses")
    for package in packages:
        if "GPL" in package.licence:
            sys.exit(f"bundle.py: {package.name} is under {package.licence}")
        shutil.copytree(package.licence_folder, folder / package.name)
    table = "\n".join(f"{p.name} {p.version}: {p.licence}" for p in packages)
    (folder / "NOTICE").write_text(NOTICE.format(table=table))


def main(wheel: Path, prefix: Path, static: list[str]) -> None:
    packages = installed_packages(prefix)
    by_name = {package.name: package for package in packages}
    by_file = {file: package for package in packages for file in package.files}
    inside = {by_file[f"lib/{name}"] for name in bundle(wheel, prefix)}
    inside |= {by_name[name] for name in static}
    add_licences(wheel, [package for package in packages if package in inside])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
