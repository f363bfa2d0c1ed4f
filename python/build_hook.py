"""Has make build a wheel's libraries and command. make's variables come from the environment."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("imgpipe has no editable install: run make, and import build/python")
        build = os.environ.get("BUILD", "build")
        jobs = len(os.sched_getaffinity(0))
        # A wheel is for other machines too.
        environment = {"CUDA_ARCHS": "all", **os.environ}
        command = ["make", f"-j{jobs}", f"BUILD={build}", "python"]
        subprocess.run(command, env=environment, check=True)
        package = Path(build, "python/imgpipe")
        for binary in (package / "imgpipe", *package.glob("*.so*")):
            build_data["force_include"][str(binary)] = f"imgpipe/{binary.name}"
        build_data["pure_python"] = False
        # ctypes ties the wheel to the platform, but to no version of Python.
        platform = next(tag for tag in platform_tags() if tag.startswith("linux"))
        build_data["tag"] = f"py3-none-{platform}"
