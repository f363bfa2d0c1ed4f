"""What pip calls to build the package (PEP 517). make builds it; this only packs the result.

It needs nothing from an index, so a wheel can be built on a machine with no network. make's
variables, such as BUILD, NVCC and CUDA_ARCHS, come from the environment.
"""

import base64
import hashlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def version() -> str:
    header = Path("include/imgpipe/imgpipe.h").read_text(encoding="utf-8")
    return str(re.findall(r'#define IMGPIPE_VERSION "(.*)"', header)[0])


def metadata() -> bytes:
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {project['name']}",
        f"Version: {version()}",
        f"Summary: {project['description']}",
        f"License: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {needed}" for needed in project["dependencies"]),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = os.environ.get("BUILD", "build")
    jobs = len(os.sched_getaffinity(0))
    subprocess.run(["make", f"-j{jobs}", f"BUILD={build}", "python"], check=True)

    # ctypes ties the wheel to the platform, but to no version of Python.
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info = f"imgpipe-{version()}.dist-info"
    package = sorted(Path(build, "python/imgpipe").iterdir())
    files = {f"imgpipe/{path.name}": path.read_bytes() for path in package if path.is_file()}
    files |= {f"{info}/{path}": path.read_bytes() for path in Path().glob("LICENSE*")}
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: imgpipe\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    records = "".join(record(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{records}{info}/RECORD,,\n".encode()

    path = Path(wheel_directory, f"imgpipe-{version()}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    root = f"imgpipe-{version()}"
    tracked = subprocess.run(["git", "ls-files", "-z"], check=True, stdout=subprocess.PIPE).stdout
    path = Path(sdist_directory, f"{root}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name in os.fsdecode(tracked).split("\0")[:-1]:
            archive.add(name, f"{root}/{name}")
        entry = tarfile.TarInfo(f"{root}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return path.name
