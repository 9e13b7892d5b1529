"""What a venv holds, learnt without importing any of it."""

from __future__ import annotations

import re

from .access import exists, names_in, read, run
from .ownership import account_for


def interpreter_version(path: str) -> str | None:
    found = re.match(
        r"Python (\d+\.\d+)", run(path, "--version", account=account_for(path)).in_time(path).stdout
    )
    return found[1] if found else None


def uv_version(venv: str) -> str | None:
    found = re.match(r"uv (\S+)", run(f"{venv}/bin/uv", "--version").in_time("uv").stdout)
    return found[1] if found else None


def python_version(venv: str) -> str | None:
    found = re.search(r"^version(?:_info)? = (\d+\.\d+)", read(f"{venv}/pyvenv.cfg"), re.MULTILINE)
    return found[1] if found else None


def site_packages(venv: str) -> str:
    return f"{venv}/lib/python{python_version(venv)}/site-packages"


def _metadata_directories(site_packages: str) -> list[re.Match[str]]:
    matches = (re.fullmatch(r"([^-]+)-(.+)\.dist-info", name) for name in names_in(site_packages))
    return [match for match in matches if match]


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions(site_packages: str) -> dict[str, str]:
    return {normalised(directory[1]): directory[2] for directory in _metadata_directories(site_packages)}


def metadata_directories(site_packages: str) -> dict[str, str]:
    return {
        normalised(found[1]): f"{site_packages}/{found[0]}" for found in _metadata_directories(site_packages)
    }


def binaries(site_packages: str) -> dict[str, list[str]]:
    """The libraries and programs that TensorFlow's and NVIDIA's wheels say they installed."""
    listed = {}
    for directory in _metadata_directories(site_packages):
        if directory[1].startswith(("nvidia", "tensorflow")):
            record = read(f"{site_packages}/{directory[0]}/RECORD")
            paths = re.findall(r"^([^,\n]+(?:\.so[.\d]*|\.bc|/bin/ptxas)),", record, re.MULTILINE)
            listed[normalised(directory[1])] = [f"{site_packages}/{path}" for path in paths]
    return listed


def damaged(site_packages: str) -> list[str]:
    return [name for name, paths in binaries(site_packages).items() if not all(map(exists, paths))]


def half_installed(site_packages: str) -> list[str]:
    """uv places a wheel's files in no order, then writes INSTALLER, and then RECORD afresh."""
    return [
        name
        for name, directory in metadata_directories(site_packages).items()
        if not (exists(f"{directory}/INSTALLER") and read(f"{directory}/RECORD"))
    ]
