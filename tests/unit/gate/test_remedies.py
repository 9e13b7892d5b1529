"""The commands that a finding offers, and the catalogue's advice."""

import re
import subprocess

import pytest

from tests.lab.evidence import HEALTHY, NOT_RUN, no_cuda
from tfgpu_verify.causes import CAUSES
from tfgpu_verify.model import dotted
from tfgpu_verify.stack.platforms import PLATFORMS
from tfgpu_verify.stack.releases import RELEASES

from .cases import findings


def commands(cause, changes):
    return next(found.commands for found in findings(changes) if found.cause == cause)


def test_commands_quote_the_users_paths_and_never_reboot_a_container():
    odd = findings({**NOT_RUN, "wheel": None, "python": "/a b/$(x)/python"})
    assert next(found.commands for found in odd if found.status == "fail") == (
        "'/a b/$(x)/python' -m pip install 'tensorflow[and-cuda]'",
    )
    inside = findings({**no_cuda(803, "535.1.2", 18), "outer_system": "container"})
    assert next(found.commands for found in inside if found.status == "fail") == ()


@pytest.mark.parametrize(("group", "asked"), [("video", "usermod|-aG|video|a $b|"), ("root", "")])
def test_the_checked_user_joins_the_closed_files_group_unless_it_is_root(tmp_path, group, asked):
    files = {"/dev/nvidiactl": True, "/dev/nvidia0": False}
    *_, join = commands("device-access-denied", {**no_cuda(), "device_files": files, "user": "a $b"})
    scripts = {"stat": f'[ "$3" = /dev/nvidia0 ] && echo {group}', "sudo": 'printf "%s|" "$@"'}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": str(tmp_path), "USER": "admin"}
    done = subprocess.run(
        ["/bin/sh", "-c", join], env=environment, capture_output=True, text=True, check=False
    )
    assert (done.stdout, done.stderr) == (asked, "")


@pytest.mark.parametrize(
    ("cause", "changes", "word"),
    [
        ("cudnn-missing", {}, "ln -sf"),
        ("cuda-library-missing", {}, "pip install"),
        ("ptxas-missing", {"ptxas": None, "ptxas_copies": []}, "pip install"),
        ("libdevice-missing", {"libdevice_copies": []}, "pip install"),
    ],
)
def test_a_link_is_offered_only_for_what_it_supplies(cause, changes, word):
    lacking = {
        "copies": HEALTHY.copies | {"libcudnn.so.9": [], "libcufft.so.11": []},
        "overlooked": ["/venv/lib/python3.12/site-packages/nvidia/cudnn/lib/libcudnn.so.9"],
    }
    (command,) = commands(cause, {**NOT_RUN, **lacking, **changes})
    assert word in command


def test_the_advice_names_exactly_the_supported_systems():
    lists = re.findall(r"([A-Z][a-z]+) (\d[\d.]*(?:(?:,| or) \d[\d.]*)*)", CAUSES["unsupported-host"].fix)
    named = {
        f"{system} {version}" for system, versions in lists for version in re.findall(r"[\d.]+", versions)
    }
    assert named == {platform.name for platform in PLATFORMS.values()}


def test_the_advice_names_the_first_release_with_the_cuda_extra():
    first = min(release.series for release in RELEASES if release.has_cuda_extra)
    assert f"TensorFlow {dotted(first)} and later" in CAUSES["cudnn-missing"].fix
