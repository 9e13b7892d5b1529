"""tfgpu installed as users install it, with nothing left that points at the checkout."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.lab import machine
from tests.lab.playbooks import run_tool
from tests.lab.remote import CHECKOUT, checkout_files
from tests.lab.wheels import uv


@dataclass(frozen=True)
class Controller:
    folder: Path

    def run(self, tool, *arguments):
        """In an empty folder, with no ansible.cfg and no collections but those installed for it."""
        unset = ("ANSIBLE_", "PYTHON", "PYTEST_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
        environment["ANSIBLE_HOME"] = str(self.folder / "ansible")
        (self.folder / "work").mkdir(exist_ok=True)
        places = {"tools": self.folder / "venv/bin", "cwd": self.folder / "work"}
        return run_tool(tool, *arguments, env=environment, **places)


def controller(folder, *requirements, python=sys.executable):
    uv("venv", "--python", python, folder / "venv")
    uv("pip", "install", "--compile-bytecode", "--python", folder / "venv/bin/python", *requirements)
    return Controller(folder)


def committed_copy(folder):
    """A git repository that holds the working tree as it is now."""
    for name in checkout_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    identity = ["-c", "user.name=lab", "-c", "user.email=lab@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--message=Copy"]):
        machine.output("git", *step, cwd=folder)
    return folder


def wheel_through_sdist(source, folder):
    """Without --wheel, uv builds the sdist and then the wheel from it."""
    uv("build", "--out-dir", folder, source)
    return next(folder.glob("*.whl"))


def python_of(version):
    """From PATH or pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for candidate in filter(
        None, [shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]
    ):
        if subprocess.run([candidate, "--version"], capture_output=True, check=False).returncode == 0:
            return candidate
    return pytest.skip(f"needs Python {version}")
