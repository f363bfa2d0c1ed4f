"""What the command does: run and diff."""

import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import fields
from tempfile import NamedTemporaryFile
from typing import Any

from ._context import Context, Option, Settings, Strict, StrPath, fails_warnings, settings_of
from ._error import Error, Status, Warning
from ._library import (
    Listener,
    c_text,
    event_integer,
    event_number,
    event_text,
    last_message,
    library,
    lookups,
)
from ._pipeline import Chain, Ops, Pipeline, state_of
from ._report import Entry, File, Note, Pair, Report, Transform

POLL_SECONDS = 0.05

FOR_READING = {"codec", "jobs", "max_memory", "max_pixels", "strict"}
FOR_DIFF = FOR_READING | {"allow", "ignore", "out", "rules", "tolerance", "update"}
FOR_RUN = FOR_READING.union(
    {"device", "draft", "explain", "fuse", "labels", "orient", "plugin", "seed", "verify"},
    {"copy", "dry_run", "files_from", "resume", "shard"},
    {"chroma", "dpi", "format", "keep", "keep_exif", "overwrite", "progressive", "quality", "sync"},
)


def event_lines(event: int, name: bytes) -> list[str]:
    text = event_text(event, name)
    return text.split("\n") if text else []


def event_transform(event: int, name: bytes) -> Transform | None:
    numbers = (event_number(event, b"%s_%d" % (name, index)) for index in range(9))
    return tuple(number for number in numbers if number is not None) or None


READERS: dict[object, Any] = {
    int | None: event_integer,
    float | None: event_number,
    list[str]: event_lines,
    list[int]: lambda event, name: list(map(int, event_lines(event, name))),
    Transform | None: event_transform,
}


def call_interruptibly(context: Context, function: Any, *arguments: object) -> Error | None:
    """On a thread of its own, since Python raises KeyboardInterrupt only between calls."""

    def call() -> Error | None:
        status = function(context.handle, *arguments)
        return Error(last_message(), status) if status else None

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(call)
        try:
            while not outcome.done():  # a signal that another thread got would end no wait
                wait([outcome], POLL_SECONDS)
        finally:
            while not outcome.done():  # a call that has yet to begin would forget an interrupt
                lookups.imgpipe_interrupt(context.handle)
                wait([outcome], POLL_SECONDS)
    return outcome.result()


def listener_for(report: Report[Entry], entry: type[Entry]) -> Any:
    readers = [(READERS.get(each.type, event_text), each.name.encode()) for each in fields(entry)]

    def listen(event: int, user: None) -> None:
        kind = event_text(event, b"event")
        if kind == "file":
            report.files.append(entry(*[read(event, name) for read, name in readers]))
        elif kind in ("warning", "plan", "explain"):
            report.notes.append(Note(kind, event_text(event, b"input"), event_text(event, b"text")))

    return Listener(listen)


def warn_of(notes: list[Note]) -> None:
    """At the line that called run or diff."""
    for note in notes:
        if note.kind == "warning":
            warnings.warn(Warning(f"{note.input}: {note.text}"), stacklevel=3)


@contextmanager
def as_list_file(names: Option) -> Iterator[Option]:
    """files_from may be the list itself, but the library takes it as a file."""
    if not isinstance(names, (list, tuple)):
        yield names
        return
    lines = [c_text(name) for name in names]
    if any(b"\n" in line for line in lines):
        raise Error("files_from can't list a name that has a line feed")
    with NamedTemporaryFile() as file:
        file.writelines(line + b"\n" for line in lines)
        file.flush()
        yield file.name


def settings_of_variants(variants: Mapping[str, Ops]) -> Settings:
    if not isinstance(variants, Mapping) or not all(
        isinstance(name, str)
        and "=" not in name
        and isinstance(chain, (str, list, tuple, Pipeline))
        for name, chain in variants.items()
    ):
        raise Error('variants is a dict of names and chains, such as {"small": "fit:200x200"}')
    settings = list[tuple[str, str]]()
    for name, ops in variants.items():
        chain, _, brought, _ = state_of(ops)
        settings += [
            *(each for each in brought if each[0] == "plugin"),
            ("variant", f"{name}={chain}"),
        ]
        if ("labels", "yes") in brought:
            raise Error(f"labels is for the whole run, and not for the variant {name} alone")
    return tuple(settings)


def run(
    in_dir: StrPath,
    out_dir: StrPath,
    ops: Ops = "",
    *,
    variants: Mapping[str, Ops] | None = None,
    strict: Strict = True,
    **options: Option,
) -> Report[File]:
    """Runs the chain on a folder or a file, as `imgpipe IN OUT --ops CHAIN` does.

    Each of the `variants` goes on from `ops` with its own chain, and is written under out_dir/NAME.
    A name may bring a format and a quality, as "small:webp:70" does.
    A file that fails does not stop the others. Afterwards it raises an Error that holds the report,
    unless strict=False. With strict="all", a warning or a skipped picture fails its file too.
    """
    with as_list_file(options.get("files_from")) as listed:
        settings = settings_of(
            {**options, "files_from": listed, "strict": fails_warnings(strict)}, FOR_RUN
        )
        text, _, settings, seed = state_of(ops, settings=settings)
        settings = (("seed", str(seed)), *settings)
        context = Context(settings + settings_of_variants(variants or {}))
        chain = Chain(text, context)
        chain.warn(stacklevel=2)
        report: Report[File] = Report()
        arguments = chain.handle, c_text(in_dir), c_text(out_dir), listener_for(report, File), None
        error = call_interruptibly(context, library.imgpipe_process, *arguments)
    report.files.sort(key=lambda file: file.input)
    warn_of(report.notes)
    if error and error.status != Status.FILES:
        raise error
    if error and strict:
        first = "".join(f", first {file.input}: {file.error}" for file in report.failures[:1])
        raise Error(f"{error}{first}", error.status, report)
    return report


def diff(
    expected: StrPath, actual: StrPath, *, strict: Strict = False, **options: Option
) -> Report[Pair]:
    """Compares two files or folders, as `imgpipe diff` does. The verdict is in `passed`."""
    context = Context(
        settings_of({**options, "strict": fails_warnings(strict) or bool(strict)}, FOR_DIFF)
    )
    report: Report[Pair] = Report()
    arguments = c_text(expected), c_text(actual), listener_for(report, Pair), None
    error = call_interruptibly(context, library.imgpipe_diff, *arguments)
    report.files.sort(key=lambda pair: pair.name)
    warn_of(report.notes)
    if error and error.status != Status.MISMATCH:
        raise error
    return report
