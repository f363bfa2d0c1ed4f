import json

import pytest

from sets import HOMES, home_named


@pytest.fixture
def diff(command):
    """Runs imgpipe diff, by default on e and a, and gives the report's lines by name."""

    def run(*flags, status, paths=("e", "a"), **options):
        result = command("diff", *paths, "--report", "-", *flags, status=status, **options)
        *lines, last = map(json.loads, result.stdout.splitlines())
        assert last["summary"]["total"] == len(lines)
        return {line["name"]: line for line in lines if line["status"] != "skipped"}

    return run


@pytest.fixture(params=HOMES)
def loading(request):
    """Each framework and device of the loader."""
    return home_named(request.param)
