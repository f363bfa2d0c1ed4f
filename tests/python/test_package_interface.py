"""The record's lines about the package must stay true. RENEW_GOLDEN=1 adds the new ones."""

import dataclasses
import enum
import inspect
import os

import imgpipe
from imgpipe import _decode, _encode, _folders, _loader, _pipeline

OPTIONS = {
    "Loader": _loader.FOR_LOADING,
    "Pipeline": _pipeline.FOR_ARRAYS,
    "decode": _decode.FOR_DECODING,
    "diff": _folders.FOR_DIFF,
    "encode": _encode.FOR_ENCODING,
    "imwrite": _encode.FOR_WRITING,
    "inspect": _decode.FOR_INSPECTING,
    "run": _folders.FOR_RUN,
}


def facts_of_function(name, function):
    """A line for each parameter, so that one may be added."""
    for index, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield f"{name} takes options"
            continue
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"parameter {index}"
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name} {place} {each.name}{default}"


def facts_of_class(name, kind):
    for base in kind.__bases__:
        if base.__module__ in ("builtins", "enum") and base is not object:
            yield f"{name} is a {base.__name__}"
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{each.name} is {each.value}" for each in kind)
    elif issubclass(kind, tuple):
        yield from (f"{name} field {index} {each}" for index, each in enumerate(kind._fields))
    else:
        for member, value in vars(kind).items():
            if isinstance(value, property):
                yield f"{name} property {member}"
            elif inspect.isfunction(value) and (member[0] != "_" or member == "__call__"):
                yield from facts_of_function(f"{name}.{member}", value)
        if dataclasses.is_dataclass(kind):
            for index, each in enumerate(dataclasses.fields(kind)):
                yield f"{name} field {index} {each.name}"
        else:
            yield from facts_of_function(f"{name}.__init__", kind.__init__)


def facts():
    for name in imgpipe.__all__:
        value = getattr(imgpipe, name)
        yield f"name {name}"
        yield from (facts_of_class if inspect.isclass(value) else facts_of_function)(name, value)
        yield from (f"{name} option {option}" for option in OPTIONS.get(name, ()))


def test_the_interface_is_kept(root):
    path = root / "tests/data/interface.txt"
    record = set(path.read_text().splitlines())
    kept = {line for line in record if line.startswith("python ")}
    today = {f"python {fact}" for fact in facts()}
    assert not kept - today, "gone or changed"
    if os.environ.get("RENEW_GOLDEN"):
        path.write_text("".join(f"{line}\n" for line in sorted(record | today)))
    else:
        assert kept
