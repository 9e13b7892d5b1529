"""What the benchmarks share."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple


class Measure(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float
    status: int
    output: bytes


def measure(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Measure:
    # Installed programs have their bytecode, so ours may keep its own.
    variables = {**(environment or os.environ), "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        # A child's peak starts from this process's, so no large output is read.
        start = output.read(1 << 20)
    return Measure(seconds, usage.ru_maxrss * 1024 / 10**6, os.waitstatus_to_exitcode(status), start)


def spread(seconds: Sequence[float]) -> str:
    digits = 3 if min(seconds) < 1 else 2 if min(seconds) < 10 else 0
    return (
        f"{statistics.median(seconds):.{digits}f} s ({min(seconds):.{digits}f} to {max(seconds):.{digits}f})"
    )


def print_beside_first(timings: Mapping[str, Sequence[float]]) -> None:
    base = statistics.median(next(iter(timings.values())))
    print("| Command | Time | Ratio |\n|---|---|---|")
    for name, seconds in timings.items():
        print(f"| {name} | {spread(seconds)} | {statistics.median(seconds) / base:.2f} |")


def with_memory(measures: Mapping[str, Sequence[Measure]]) -> dict[str, list[float]]:
    return {
        f"{name} ({max(row.megabytes for row in rows):.0f} MB)": [row.seconds for row in rows]
        for name, rows in measures.items()
    }


def lab(name: str) -> Any:
    """By name, since the lab has no type annotations."""
    return import_module(f"tests.lab.{name}")
