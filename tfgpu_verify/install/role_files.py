"""A role's files: the host tells what it has, and the controller compares that with the role's templates."""

from __future__ import annotations

import hashlib
import posixpath
import re
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..host.access import at, exists, link_target, read
from ..model import Json
from .desired_state import HEADER
from .environment import ENVIRONMENT_FILE
from .owned import files as owned

_PLACES = (
    "/etc/modprobe.d, modules-load.d, ld.so.conf.d, profile.d, apt/apt.conf.d, apt/preferences.d, "
    "apt/sources.list.d, systemd/system or systemd/system.conf.d"
)


@dataclass(frozen=True)
class File:
    dest: str
    content: str
    mode: str = "0644"


@dataclass(frozen=True)
class Link:
    dest: str
    target: str


@dataclass(frozen=True)
class InstalledFile:
    """A path that the state file lists for a role."""

    # Null for a link, and where there is no file.
    checksum: str | None
    mode: str | None
    link: str | None
    # The others belong to a venv or a build, which keeps working after the variables have moved on.
    is_setting: bool
    is_ours: bool


@dataclass(frozen=True)
class FileChanges:
    # All of the role's files and links, for the state file.
    paths: list[str]
    directories: list[str]
    write: list[File]
    link: list[Link]
    # Settings that the plan no longer has: ours, and those that someone has rewritten.
    remove: list[str]
    leave: list[str]
    # The role's block in /etc/environment, unless it is as wanted.
    environment_block: str | None
    configures_systemd: bool
    pending: list[str]


def problem_with(role: str, entry: Json, content: str | None) -> str | None:
    """For an entry of a role's list and its text, which an administrator may have edited. A link has no text."""
    if entry.get("block"):
        is_as_written = (entry["dest"], entry.get("mode")) == (ENVIRONMENT_FILE, "0644")
        return None if is_as_written else f'a block goes only into {ENVIRONMENT_FILE}, with the mode "0644"'
    if "link" not in entry and not re.fullmatch("0[0-7]{3}", str(entry.get("mode"))):
        return f'{entry["dest"]} needs a mode of four digits in quotes, such as "0644"'
    # A venv and a build are removed as a whole.
    if role.startswith("tensorflow"):
        return None
    left_behind = f"the uninstaller would not remove {entry['dest']}"
    if not owned.is_settings_path(entry["dest"]):
        return f"{left_behind}. It needs tfgpu in its name, in {_PLACES}"
    if content is not None and not content.startswith(owned.HEADERS):
        return f"{left_behind}. {entry['src']} must begin, after any #!/bin/sh, with: {HEADER.strip()}"
    return None


def observe(path: str) -> InstalledFile:
    is_file = owned.is_plain_file(path)
    return InstalledFile(
        checksum=_checksum(read(path)) if is_file else None,
        mode=f"{stat.S_IMODE(at(path).stat().st_mode):04o}" if is_file else None,
        link=link_target(path),
        is_setting=owned.is_settings_path(path) and exists(path),
        is_ours=owned.is_our_setting(path),
    )


def compare(
    files: Iterable[File],
    links: Iterable[Link],
    installed: Mapping[str, InstalledFile],
    wanted_block: str = "",
    installed_block: str = "",
) -> FileChanges:
    files, links = list(files), list(links)
    paths = sorted([*(file.dest for file in files), *(link.dest for link in links)])
    contents = {path: (found.checksum, found.mode) for path, found in installed.items()}
    targets = {path: found.link for path, found in installed.items()}
    write = [file for file in files if contents.get(file.dest) != (_checksum(file.content), file.mode)]
    relink = [link for link in links if targets.get(link.dest) != link.target]
    changing = [*(file.dest for file in write), *(link.dest for link in relink)]
    dropped = {path: found for path, found in installed.items() if path not in paths}
    remove = [path for path, found in dropped.items() if found.is_ours]
    # blockinfile ends a block with a newline, which an edited template may lack.
    block = wanted_block if wanted_block.rstrip("\n") != installed_block.rstrip("\n") else None
    return FileChanges(
        paths=paths,
        directories=sorted(set(map(posixpath.dirname, changing))),
        write=write,
        link=relink,
        remove=remove,
        leave=[path for path, found in dropped.items() if found.is_setting and not found.is_ours],
        environment_block=block,
        configures_systemd=any(path.startswith("/etc/systemd/") for path in (*paths, *remove)),
        pending=[
            *(f"write {path}" for path in changing),
            *(f"remove {path}" if path in remove else f"stop managing {path}" for path in dropped),
            *([] if block is None else [f"edit {ENVIRONMENT_FILE}"]),
        ],
    )


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
