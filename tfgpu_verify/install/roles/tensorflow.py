"""Role tensorflow: one venv, its wheels, and the settings that let TensorFlow find CUDA."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...environments.libraries import library_links, xla_flag
from ...host import venv
from ...host.access import exists, link_target
from ...model import Json, Refusal, numbers
from ...stack import releases
from .. import uv
from ..desired_state import Context, DesiredState, jobs_in_the_way
from ..owned import directories, tree, venvs
from ..owned.venvs import REQUIREMENTS, UV_CACHE
from ..requirements import displaced, extra_packages, requirements
from ..toolchain import libraries_home
from ..uv import Uv
from ..venvs import by_hand, editing, staging
from ..venvs.by_hand import CarryOver
from ..venvs.listed import with_siblings
from ..venvs.ownership import Ownership, exposure, ownership
from ..venvs.staging import Staged

_PARTS = ("cuda", "python", "tensorflow")


@dataclass(frozen=True)
class Steps:
    uv: Uv
    staged: Staged | None
    live: str
    # The venv to work on, which during an upgrade is the staged one.
    venv: str
    site_packages: str
    requirements: list[str]
    requirements_file: str
    uv_cache: str
    # As a Python literal, in ASCII, since Python reads a .pth file in the locale's encoding.
    xla_flag: str
    compiles_bytecode: bool
    # The version of a Python that root must fetch before the venv can be made.
    python_to_install: str | None
    ownership: Ownership = field(default_factory=Ownership)
    is_half_removed: bool = False
    needs_venv: bool = False
    needs_wheels: bool = False
    reinstall_flags: list[str] = field(default_factory=list)
    carry_over: CarryOver = field(default_factory=CarryOver)
    # The venv and its .previous, where their commands lead to the other.
    misplaced: list[str] = field(default_factory=list)
    is_stranded: bool = False
    # The environments that are to be absent, for the module tfgpu_remove.
    removals: list[Json] = field(default_factory=list)


def desired_state(context: Context) -> DesiredState[Steps]:
    """For the main environment, whose turn comes first and so also serves the others."""
    desired, removals = further_state(context), _removals(context)
    return replace(
        desired,
        steps=replace(desired.steps, removals=removals),
        packages=("ca-certificates", "python3-packaging", "python3-venv") if desired.record else (),
        pending=(*(f"remove {each['path']}" for each in removals), *desired.pending),
        parts=(*_PARTS, "cudnn") if context.stack.cudnn.source == "wheels" else _PARTS,
        stop=desired.stop or _removal_conflict(context, removals),
    )


def further_state(context: Context) -> DesiredState[Steps]:
    """`context` has the environment's record in the main one's place."""
    stack, settings, live = context.stack, context.settings, context.settings.venv
    record = context.machine.state.role("tensorflow")
    ours, wanted = record.get("venvs", []), requirements(context)
    staged = staging.staged(context, wanted) if live in ours else None
    steps = _layout(context, staged, wanted)
    if stop := _conflict(context, record, staged):
        return DesiredState(steps, parts=_PARTS, stop=stop)
    directory = steps.venv
    present, damaged = venv.distributions(steps.site_packages), _damaged(steps)
    same_request = record.get("venv") == directory and record.get("requirements") == wanted
    drifted = [*(_lost_or_changed(context, wanted, present) if same_request else []), *damaged]
    # uv adds pip last, so a venv without it was cut short.
    is_made = exists(f"{directory}/bin/python") and exists(f"{directory}/bin/pip")
    is_half_removed = tree.is_half_removed(directory)
    needs_venv = not is_made or is_half_removed or bool(staged and staged.discard_next)
    steps = replace(
        steps,
        ownership=ownership(directory, settings.owner, record),
        is_half_removed=is_half_removed,
        is_stranded=staging.is_stranded(record, live),
        needs_venv=needs_venv,
        needs_wheels=bool(needs_venv or not same_request or drifted),
        reinstall_flags=[f"--reinstall-package={name}" for name in (*damaged, *displaced(record, wanted))],
        carry_over=by_hand.carry_over(live, directory) if staged else CarryOver(),
        misplaced=[path for path in (live, f"{live}.previous") if path in ours and _is_misplaced(path, live)],
    )
    touched = {*ours, live, *(with_siblings(live) if staged or steps.is_stranded else [])}
    others = context.machine.state.environments.keys() - settings.absent_venvs
    kept = [path for path in touched if path == live or path in others or exists(path)]
    made = _made(record, live, staged) | ({f"{live}.previous"} if steps.is_stranded else set())
    wheels = (
        part for part in (stack.tensorflow, stack.cuda, stack.cudnn) if part.source in ("wheels", "build")
    )
    takes_room = needs_venv and not (staged and staged.reuses_previous)
    # What the user adds is theirs to remove.
    ours_to_keep = (
        record.get("distributions", []) if same_request else present.keys() - by_hand.added_to(directory)
    )
    return DesiredState(
        steps,
        links=library_links(stack, steps.site_packages),
        pending=_in_words(steps, drifted),
        other_mb={directory: sum(part.disk_mb for part in wheels)} if takes_room else {},
        runs_uv=steps.uv.needs_installing or steps.needs_wheels,
        parts=_PARTS,
        record={
            "venv": directory,
            **_venvs_entry(record, kept, made),
            **_listing(context),
            "interpreter": settings.python_interpreter,
            "requirements": wanted,
            "extra_packages": extra_packages(context),
            "distributions": sorted(ours_to_keep),
        },
        in_progress={
            **_venvs_entry(record, sorted(touched), made),
            **_listing(context),
            **({"former_uids": former} if (former := steps.ownership.former_uids) else {}),
            **({"going_back": True} if staged and staged.reuses_previous else {}),
        },
        stop=jobs_in_the_way("the venv must be replaced") if staged else None,
    )


def _layout(context: Context, staged: Staged | None, wanted: list[str]) -> Steps:
    directory, python = staged.next if staged else context.settings.venv, context.stack.python
    site_packages = f"{directory}/lib/python{python.version}/site-packages"
    # Offline, uv would not fetch it by itself, and an owner may not write where it goes.
    fetches_apart = python.source == "uv" and (context.bundle or context.settings.owner)
    return Steps(
        uv=uv.steps(context),
        staged=staged,
        live=context.settings.venv,
        venv=directory,
        site_packages=site_packages,
        requirements=wanted,
        requirements_file=f"{directory}/{REQUIREMENTS}",
        uv_cache=f"{directory}/{UV_CACHE}",
        xla_flag=ascii(xla_flag(site_packages, libraries_home(context.stack))),
        compiles_bytecode=numbers(python.version) >= releases.OLDEST_PYTHON_THAT_UV_COMPILES,
        python_to_install=python.version if fetches_apart else None,
    )


def _damaged(steps: Steps) -> list[str]:
    """uv takes any wheel whose metadata is there as installed. Its cache outlasts only an unfinished run."""
    cut_short = venv.half_installed(steps.site_packages) if exists(steps.uv_cache) else []
    return sorted({*venv.damaged(steps.site_packages), *cut_short})


def _in_words(steps: Steps, drifted: list[str]) -> tuple[str, ...]:
    if steps.staged and steps.staged.reuses_previous:
        return (f"go back to {steps.staged.previous}",)
    due = {
        f"put {steps.live}.previous back": steps.is_stranded,
        f"install uv {steps.uv.version}": steps.uv.needs_installing,
        f"create {steps.venv}": steps.needs_venv,
        f"give {steps.venv} to {steps.ownership.owner}": steps.ownership.former_uids,
        f"install {', '.join(drifted or steps.requirements)}": steps.needs_wheels,
        f"carry over {', '.join(each[-1] for each in steps.carry_over.singly)}": steps.carry_over.singly,
        f"correct the paths in {', '.join(steps.misplaced)}": steps.misplaced,
    }
    return tuple(words for words, is_due in due.items() if is_due)


def _listing(context: Context) -> Json:
    return {"listed": True, "owner": context.settings.owner} if context.settings.is_listed else {}


def _is_misplaced(directory: str, live: str) -> bool:
    return editing.is_misplaced(directory, live) and venvs.is_ours(directory)


def _removals(context: Context) -> list[Json]:
    record = context.machine.state.role("tensorflow")
    paths = (path for absent in context.settings.absent_venvs for path in with_siblings(absent))
    return [
        {"path": path, "kind": "venv", "keep": path not in venvs.made_by_us(record)}
        for path in paths
        if path in record.get("venvs", []) and directories.inspect("venv", path)
    ]


def _removal_conflict(context: Context, removals: list[Json]) -> Refusal | None:
    for path in (each["path"] for each in removals):
        if link_target(path):
            summary = f"{path} is to be removed, and is a link, which may lead to another venv"
            return Refusal("venv-conflict", summary, "Remove the link, and run again.")
    for path in context.settings.absent_venvs if removals else ():
        if context.machine.state.owner_of(path) and (refusal := exposure(path)):
            return refusal
    return jobs_in_the_way(f"{removals[0]['path']} is to be removed") if removals else None


def _lost_or_changed(context: Context, wanted: list[str], present: dict[str, str]) -> list[str]:
    recorded = context.machine.state.role("tensorflow").get("distributions", [])
    planned = wanted if context.bundle else wanted[: len(wanted) - len(extra_packages(context))]
    pinned = dict(line.split("==") for line in planned if "==" in line)
    bounded = dict(line.split("<") for line in planned if "<" in line)
    return [
        *(name for name in recorded if name not in present),
        *(name for name, version in pinned.items() if not _has(present, name, version)),
        *(name for name, bound in bounded.items() if numbers(present.get(name, "")) >= numbers(bound)),
    ]


def _made(record: Json, live: str, staged: Staged | None) -> set[str]:
    """The venvs whose directories tfgpu has made, or is about to."""
    made = venvs.made_by_us(record)
    if staged:
        return made | {staged.next, staged.previous}
    if not exists(live):
        return made | {live}
    return made if venvs.is_ours(live) else made - {live}


def _venvs_entry(record: Json, paths: list[str], made: set[str]) -> Json:
    """made_venvs is left out while it goes without saying, so that an earlier release's record stays current."""
    made = made.intersection(paths)
    is_implied = "made_venvs" not in record and made == venvs.presumed_made(paths)
    return {"venvs": sorted(paths), **({} if is_implied else {"made_venvs": sorted(made)})}


def _has(present: dict[str, str], requirement: str, version: str) -> bool:
    found = numbers(present.get(requirement.partition("[")[0], ""))
    return found[: len(numbers(version))] == numbers(version)


def _conflict(context: Context, record: Json, staged: Staged | None) -> Refusal | None:
    live, wanted = context.settings.venv, context.stack.python.version
    if context.stack.python.source == "external":
        summary = (
            f"TensorFlow {context.stack.tensorflow.version} needs Python {wanted}, which uv cannot download"
        )
        fix = "Install it on the host, from conda-forge or pyenv, and name it with tfgpu_python_interpreter."
        return Refusal("python-dependency-mismatch", summary, fix)
    if (context.settings.owner or record.get("owner")) and (refusal := exposure(live)):
        return refusal
    is_recorded = live in record.get("venvs", [])
    if not (venvs.is_vacant(live) or (is_recorded and venvs.is_ours(live))):
        fix = "Move it away, or give its entry `state: absent`, which forgets it and leaves it in place."
        return Refusal(
            "venv-conflict", staging.not_ours(live, is_recorded), fix if context.settings.is_listed else None
        )
    if staged and (obstacle := staging.conflict(record, staged)):
        return obstacle
    found = None if tree.is_half_removed(live) else venv.python_version(live)
    if not staged and found not in (None, wanted):
        fix = "Run playbooks/upgrade.yml (./install.sh --upgrade), or set tfgpu_venv to another directory."
        return Refusal("venv-conflict", f"{live} has Python {found}, and the plan needs {wanted}", fix)
    return None
