"""What every pytest suite shares. BUILD and SHARED mean what they mean to make."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return ROOT / os.environ.get("BUILD", "build")


@pytest.fixture(scope="session")
def shared():
    data = ROOT / os.environ.get("SHARED", "../shared") / "data"
    if not data.is_dir():
        pytest.skip(f"no public images in {data}")
    return data


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command(build):
    """Runs imgpipe, which must exit with `status`."""

    def run(*words, status=0, **options):
        result = subprocess.run(
            [build / "imgpipe", *words],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
