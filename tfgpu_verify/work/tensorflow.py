"""Role tensorflow: the venv, its wheels, and the mends that let TensorFlow find CUDA."""

from __future__ import annotations

from pathlib import PurePosixPath

from ..host import venv
from ..host.access import at, exists, names_in, read
from ..model import Json, Refusal, numbers
from ..stack import releases
from . import uv
from .blueprint import HEADER, Blueprint, Context, jobs_in_the_way
from .requirements import displaced, requirements
from .toolchain import libraries_home

# On the venv's disk, since /tmp may be memory, and kept until the end for an interrupted run.
UV_CACHE = ".uv-cache"
REQUIREMENTS = "tfgpu-requirements.txt"


def blueprint(context: Context) -> Blueprint:
    stack, live = context.stack, context.settings.venv
    record = context.machine.state.role("tensorflow")
    ours = record.get("venvs", [])
    wanted = requirements(context)
    listing = HEADER + "".join(f"{line}\n" for line in wanted)
    beside = _successor(context, listing) if live in ours else None
    if stop := _conflict(context, ours, beside):
        return Blueprint(stop=stop)
    folder = beside["next"] if beside else live
    site_packages = f"{folder}/lib/python{stack.python.version}/site-packages"
    wanted_file = f"{folder}/{REQUIREMENTS}"
    present, damaged = venv.distributions(site_packages), venv.damaged(site_packages)
    same_request = record.get("venv") == folder and record.get("requirements") == wanted
    lost = [name for name in record.get("distributions", []) if name not in present] if same_request else []
    pinned = dict(
        line.split("==")
        for line in wanted[: len(wanted) - len(context.settings.extra_packages)]
        if "==" in line
    )
    moved = (
        [name for name, version in pinned.items() if not _has(present, name, version)] if same_request else []
    )
    # uv adds pip last, so a venv without it was cut short.
    is_made = exists(f"{folder}/bin/python") and exists(f"{folder}/bin/pip")
    needs_venv = not is_made or bool(beside and beside["discard_next"])
    needs_wheels = bool(needs_venv or not same_request or lost or moved or damaged)
    files, steps = uv.files() | {wanted_file: listing}, uv.steps(context, relocatable=bool(beside))
    claimed = {*ours, live, *([beside["next"], beside["previous"]] if beside else [])}
    return Blueprint(
        packages=("ca-certificates", "python3-packaging", "python3-venv"),
        files=files | {f"{site_packages}/tfgpu-xla.pth": _xla_hook(context, site_packages)},
        links=_library_links(context, site_packages),
        pending=(
            *([f"install uv {steps['uv_version']}"] if steps["needs_uv"] else []),
            *([f"create {folder}"] if needs_venv else []),
            *([f"install {', '.join((lost + moved + damaged) or wanted)}"] if needs_wheels else []),
        ),
        steps={
            **steps,
            "venv": folder,
            "uv_cache": f"{folder}/{UV_CACHE}",
            "needs_venv": needs_venv,
            "beside": beside,
            "requirements_file": wanted_file,
            "needs_wheels": needs_wheels,
            "compiles_bytecode": numbers(stack.python.version) >= releases.OLDEST_PYTHON_THAT_UV_COMPILES,
            "reinstall_flags": [
                f"--reinstall-package={name}" for name in (*damaged, *displaced(record, wanted))
            ],
        },
        record={
            "venv": folder,
            "venvs": sorted(path for path in claimed if path == live or exists(path)),
            "interpreter": context.settings.python_interpreter,
            "requirements": wanted,
            # Kept as first recorded, so that what the user adds later is theirs to remove.
            "distributions": record["distributions"] if same_request else sorted(present),
        },
        claim={"venvs": sorted(claimed)},
        stop=jobs_in_the_way("the venv must be replaced") if beside else None,
    )


def _successor(context: Context, listing: str) -> Json | None:
    """Where an upgrade builds the venv that is to take this one's place, if it must."""
    live, python = context.settings.venv, context.stack.python.version
    following = f"{live}.next"

    def is_as_planned(folder: str) -> bool:
        return read(f"{folder}/{REQUIREMENTS}") == listing and venv.python_version(folder) == python

    # With only the successor there, an earlier run was cut short between its two renames.
    if not context.settings.upgrading or is_as_planned(live) or not (exists(live) or exists(following)):
        return None
    return {
        "live": live,
        "next": following,
        "previous": f"{live}.previous",
        "has_live": exists(live),
        "discard_next": exists(following) and not is_as_planned(following),
    }


def _has(present: dict[str, str], requirement: str, version: str) -> bool:
    found = numbers(present.get(requirement.partition("[")[0], ""))
    return found[: len(numbers(version))] == numbers(version)


def _conflict(context: Context, ours: list[str], beside: Json | None) -> Refusal | None:
    live, wanted = context.settings.venv, context.stack.python.version
    if context.stack.python.source == "external":
        summary = (
            f"TensorFlow {context.stack.tensorflow.version} needs Python {wanted}, which uv cannot download"
        )
        fix = "Install it on the host, from conda-forge or pyenv, and name it with tfgpu_python_interpreter."
        return Refusal("python-dependency-mismatch", summary, fix)
    for folder in (live, *([beside["next"], beside["previous"]] if beside else [])):
        is_file = exists(folder) and not exists(f"{folder}/.")
        if folder not in ours and (is_file or set(names_in(folder)) - {"lost+found"}):
            return Refusal("venv-conflict", f"{folder} exists, and tfgpu did not make it")
    if beside and (at(live).is_mount() or at(live).is_symlink()):
        summary = f"{live} is a mount point or a link, so no other venv can take its place"
        return Refusal("venv-conflict", summary, "Set tfgpu_venv to a new folder on that disk.")
    found = venv.python_version(live)
    if not beside and found not in (None, wanted):
        fix = "Run playbooks/upgrade.yml (./install.sh --upgrade), or set tfgpu_venv to another folder."
        return Refusal("venv-conflict", f"{live} has Python {found}, and the plan needs {wanted}", fix)
    return None


def _xla_hook(context: Context, site_packages: str) -> str:
    root = libraries_home(context.stack) or f"{site_packages}/nvidia/cuda_nvcc"
    flag = f'--xla_gpu_cuda_data_dir="{root}"' if " " in root else f"--xla_gpu_cuda_data_dir={root}"
    return (
        f"{HEADER}# Points XLA at the ptxas and libdevice that suit this TensorFlow, unless the user has chosen.\n"
        'import os; flags = os.environ.get("XLA_FLAGS", ""); "--xla_gpu_cuda_data_dir" in flags or '
        f'os.environ.update(XLA_FLAGS=(flags + " " + {flag!a}).strip())\n'
    )


def _library_links(context: Context, site_packages: str) -> dict[str, str]:
    link_folder = releases.release_for(context.stack.tensorflow.version).link_folder
    if context.stack.cuda.source != "wheels" or not link_folder:
        return {}
    links = {}
    for name, paths in venv.binaries(site_packages).items():
        for path in map(PurePosixPath, paths if name.startswith("nvidia") else []):
            link = f"{site_packages}/{link_folder}/{path.name}"
            is_needed = path.name.startswith(("libcu", "libnccl", "libnvJitLink", "libnvrtc"))
            if is_needed and ".so." in path.name and link != str(path):
                links[link] = str(path)
    return links
