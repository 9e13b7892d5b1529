"""Temporary folders and files for a child that may be another user."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..model import Account


@contextlib.contextmanager
def workspace(account: Account | None, parent: str | None = None) -> Iterator[Path]:
    """A temporary folder that `account` may read, with an empty `scratch` that it may write."""
    with tempfile.TemporaryDirectory(prefix="tfgpu-", dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "scratch").mkdir(0o700)
        if account:
            folder.chmod(0o755)
            os.chown(folder / "scratch", account.uid, account.gid)
        yield folder


def shared_folder(account: Account | None) -> str | None:
    """Root's own TMPDIR may be closed to other users."""
    return "/tmp" if account else None


@contextlib.contextmanager
def answer_file(path: Path, account: Account | None) -> Iterator[BinaryIO]:
    """A file that the child may write to, and may not swap for another."""
    with path.open("x+b") as file:
        if account:
            os.fchown(file.fileno(), account.uid, account.gid)
        yield file
