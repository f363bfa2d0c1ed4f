"""Markdown tables, a row at a time, so that a run that is cut off leaves its figures."""

from typing import NamedTuple

from corpus import Corpus
from jobs import DECODER, DEVICES, SCRIPT, Job
from race import Result


class Target(NamedTuple):
    name: str
    figure: float
    least: float | None = None
    most: float | None = None


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(title: str, weighed: bool = False) -> None:
    figures = ["seconds", "CPU seconds", "files/s", "speed", "size"] + ["peak MB"] * weighed
    print(f"\n{title}\n")
    print_row("job", "files", "contender", *figures)
    print("|---" * 3 + "|--:" * len(figures) + "|", flush=True)


def print_results(job: Job, corpus: Corpus, results: dict[str, Result]) -> None:
    """Speed and size are multiples of the script's."""
    script = results[SCRIPT]
    for who, result in results.items():
        note = f", scaled from {result.scaled_from:,.0f} files" if result.scaled_from else ""
        print_row(
            f"{job.name:20}",
            str(corpus),
            f"{'imgpipe ' + who if who in DEVICES else who + note:12}",
            f"{result.seconds:8.3f}",
            f"{result.cpu_seconds:8.3f}",
            f"{corpus.files / result.seconds:8,.1f}",
            f"{script.seconds / result.seconds:6.2f}",
            "    " if who == DECODER else f"{result.output_bytes / script.output_bytes:.2f}",
            *([f"{result.peak_bytes / 1e6:7,.1f}"] if result.peak_bytes else []),
        )


def print_targets(targets: list[Target]) -> None:
    print("\nTargets\n\n| figure | measured | target | |\n|---|--:|---|---|")
    for name, figure, least, most in targets:
        met = (least is None or figure >= least) and (most is None or figure <= most)
        bound = f"at most {most:g}" if least is None else f"at least {least:g}"
        print_row(f"{name:72}", f"{figure:6.2f}", f"{bound:12}", "met" if met else "MISSED")
