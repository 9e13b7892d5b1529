"""The narrow way to the host's files and programs."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ..model import Account

# Where /sys, /proc, /etc and the rest are found.
ROOT = Path("/")
_SYSTEM_PATH = "/usr/local/sbin:/usr/sbin:/sbin:/usr/local/bin:/usr/bin:/bin:/usr/lib/wsl/lib"


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


def at(path: str | Path) -> Path:
    return ROOT / str(path).lstrip("/")


def exists(path: str | Path) -> bool:
    """Unlike Path.exists, false where the user may not look."""
    return os.access(at(path), os.F_OK)


def read(path: str | Path) -> str:
    """A file's text, or nothing if it cannot be read."""
    try:
        return at(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def names_in(folder: str | Path) -> list[str]:
    try:
        return sorted(entry.name for entry in at(folder).iterdir())
    except OSError:
        return []


def link_target(path: str | Path) -> str | None:
    try:
        return str(at(path).readlink())
    except OSError:
        return None


def find(program: str) -> str | None:
    return shutil.which(program) or shutil.which(program, path=_SYSTEM_PATH)


def run(program: str, *arguments: str, timeout: float = 60, account: Account | None = None) -> Output:
    """Run a system program in the C locale. A missing one gives status 127, and a hung one 124."""
    found = find(program)
    if not found:
        return Output(127, "", f"{program}: not found")
    try:
        done = subprocess.run(
            [found, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
            **Account.popen_options(account, {"LC_ALL": "C"}),
        )
    except subprocess.TimeoutExpired:
        return Output(124, "", f"{program}: no answer in {timeout:g} s")
    except OSError as error:
        return Output(126, "", str(error))
    return Output(done.returncode, done.stdout, done.stderr)


def is_writable(folder: Path) -> bool:
    """Whether this user can write there, or make it."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
