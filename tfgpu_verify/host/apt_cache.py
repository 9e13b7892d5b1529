"""The packages that apt has downloaded."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from urllib.parse import unquote

from .access import at, names_in, run

_USUAL_FOLDER = "/var/cache/apt/archives"


def folder() -> str:
    setting = shlex.split(run("apt-config", "shell", "FOLDER", "Dir::Cache::archives/d").stdout)
    return (setting[0].removeprefix("FOLDER=").rstrip("/") if setting else "") or _USUAL_FOLDER


def sizes_in(place: str, versions: Mapping[str, str]) -> dict[str, int]:
    """The bytes that `place` holds of each of these packages that it has a file for."""
    files = filter(None, (re.fullmatch(r"([^_]+)_([^_]+)_[^_]+\.deb", name) for name in names_in(place)))
    return {
        file[1]: _size(f"{place}/{file[0]}") for file in files if versions.get(file[1]) == unquote(file[2])
    }


def _size(path: str) -> int:
    try:
        return at(path).stat().st_size
    except OSError:  # A download that is still running has just moved it.
        return 0
