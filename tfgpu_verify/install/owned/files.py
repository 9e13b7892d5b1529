"""Single files of tfgpu's, known by their place and by what they hold."""

from __future__ import annotations

import os
import re

from ...host.access import at, link_target
from ...host.state_schema import SETTINGS_FILE
from ...portable import DISPLACED_SUFFIX, FIRST_LINE
from ..desired_state import HEADER

COMMAND, COMMAND_SOURCE = "/usr/local/bin/tfgpu-verify", "/usr/local/lib/tfgpu-verify.pyz"
# Where someone else's command of that name waits, such as pip's script.
DISPLACED_COMMAND = f"{COMMAND}{DISPLACED_SUFFIX}"
HEADERS = (HEADER, f"#!/bin/sh\n{HEADER}")
_ZIPAPP = FIRST_LINE + b"PK"


def is_there(path: str) -> bool:
    """A link counts, wherever it leads."""
    return os.path.lexists(at(path))


def is_directory(path: str) -> bool:
    return os.path.isdir(at(path))  # noqa: PTH112  Path.is_dir raises on a name that is too long.


def is_plain_file(path: str) -> bool:
    return os.path.isfile(at(path)) and not link_target(path)  # noqa: PTH113


def _starts_with(path: str, *starts: bytes) -> bool:
    if not is_plain_file(path):
        return False
    try:
        with at(path).open("rb") as file:
            return file.read(max(map(len, starts))).startswith(starts)
    except OSError:
        return False


def has_header(path: str) -> bool:
    return _starts_with(path, *map(str.encode, HEADERS))


def is_our_command(path: str) -> bool:
    return _starts_with(path, _ZIPAPP)


def is_settings_path(path: str) -> bool:
    return re.fullmatch(SETTINGS_FILE, path) is not None


def is_settings_directory(path: str) -> bool:
    return is_settings_path(f"{path}/tfgpu") or is_settings_path(f"{path}/nvidia.conf")


def is_our_setting(path: str) -> bool:
    if not is_settings_path(path):
        return False
    directory, _, name = path.rpartition("/")
    if directory.endswith(".wants"):  # The link that enables a unit.
        return link_target(path) == f"/etc/systemd/system/{name}"
    return has_header(path)
