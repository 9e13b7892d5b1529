"""The kernel update that waits behind tfgpu's holds, going by apt's present lists."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from ..model import Refusal, numbers
from . import boot, packages, system, upgrades
from .access import exists
from .apt import Apt
from .driver_set import KERNEL_METAPACKAGE, PREBUILT, DriverSet, driver_required_by
from .state import State

SCRIPT = "/usr/local/sbin/tfgpu-kernel-update"
TIMER, SERVICE = "tfgpu-kernel-update.timer", "tfgpu-kernel-update.service"
_MODULE_METAPACKAGE = re.compile(r"linux-modules-nvidia-\d{3}(?![^\s,]*-\d+\.\d+\.\d+-)[^\s,]+")

Obstacle = Literal["no-module", "needs-driver", "held", "unfinished-run", "boot-full", "apt-conflict"]


@dataclass(frozen=True)
class KernelUpdate:
    # The new kernels' releases, as `uname -r` will show them.
    kernels: tuple[str, ...]
    # The metapackages to move, as name=version.
    apt_arguments: tuple[str, ...]
    # What keeps the script from applying it, and the same in words.
    obstacle: Obstacle | None = None
    reason: str = ""
    # Whether unattended-upgrades would have applied it, but for the holds.
    may_be_unattended: bool = False
    # The branch that its module is for, once Ubuntu has retired the installed one.
    next_branch: str | None = None


@dataclass(frozen=True)
class HeldKernel:
    update: KernelUpdate | None = None
    has_script: bool = False
    timer: Literal["running", "stopped", "failed"] = "stopped"
    # Why there is no answer.
    failure: Refusal | None = None


def is_held(state: State) -> bool:
    return any(name.startswith("linux-") for name in state.role("nvidia_driver").get("holds", []))


def observe(state: State) -> HeldKernel | None:
    """None where tfgpu holds no kernel, and apt is not asked."""
    if not is_held(state):
        return None
    try:
        update = waiting(state)
        if not (update and system.runs_systemd() and system.unit_is_active(TIMER)):
            return HeldKernel(update, exists(SCRIPT))
        return HeldKernel(update, exists(SCRIPT), "failed" if system.unit_has_failed(SERVICE) else "running")
    except Refusal as refusal:
        return HeldKernel(failure=refusal)


def waiting(state: State) -> KernelUpdate | None:
    if packages.dpkg_status().interrupted:  # A kernel that is half installed would look like no update.
        raise Refusal("dpkg-interrupted", "dpkg has unfinished work")
    # With apt's own cache, since every run of the gate asks.
    apt, installed = Apt(options=(), fresh=True), packages.installed()
    ours = [name for name in state.role("nvidia_driver").get("holds", []) if name.startswith("linux-")]
    images = list(filter(KERNEL_METAPACKAGE.fullmatch, installed))
    if _are_the_newest(apt, {name: installed[name] for name in images}):
        return None
    offered = apt.candidates(sorted(installed.keys() & {*ours, *images}))
    newer = {name: version for name, version in offered.items() if version != installed[name]}
    relations = " ".join(apt.depends(name, newer[name]) for name in images if name in newer)
    kernels = tuple(dict.fromkeys(re.findall(r"\blinux-image-(\d[^\s,]+)", relations)))
    if not kernels:
        return None
    update = KernelUpdate(
        kernels,
        tuple(f"{name}={version}" for name, version in newer.items()),
        may_be_unattended=upgrades.would_upgrade(*images, *(f"linux-image-{name}" for name in kernels)),
    )
    modules = [apt.depends(*offer) for offer in offered.items() if PREBUILT.fullmatch(offer[0])]
    # A retired branch's or flavour's metapackage leads to another.
    successors = apt.candidates(_MODULE_METAPACKAGE.findall(" ".join(modules)))
    modules += [apt.depends(*offer) for offer in successors.items()]
    driver = DriverSet.among(installed)
    branches = {name.split("-")[3] for name in successors} - {(driver.version or "").partition(".")[0]}
    update = replace(update, next_branch=max(branches, default=None))
    found = _module_obstacle(kernels, modules, driver.version or "") or _host_obstacle(
        update, state, driver, apt
    )
    return replace(update, obstacle=found[0], reason=found[1]) if found else update


def _are_the_newest(apt: Apt, versions: dict[str, str]) -> bool:
    """apt lists versions at once, and takes up to two seconds to choose a candidate."""
    newest = {name: version for name, version, _ in reversed(apt.offers(versions))}
    return newest == versions


def _module_obstacle(
    kernels: tuple[str, ...], relations: list[str], driver: str
) -> tuple[Obstacle, str] | None:
    """`relations` are the Depends fields of the signed modules' metapackages, as offered."""
    for kernel in kernels:
        of_kernel = re.compile(rf"linux-modules-nvidia-\S+-{re.escape(kernel)}(?![^\s,])")
        if not (serving := next(filter(of_kernel.search, relations), None)):
            return "no-module", "Ubuntu has not yet published its signed module"
        required = driver_required_by(serving) or driver
        if numbers(required) > numbers(driver):
            return "needs-driver", f"its signed module needs driver {required}, and {driver} is installed"
        if numbers(required) < numbers(driver):
            return "no-module", f"Ubuntu has not yet published its signed module for driver {driver}"
    return None


def _host_obstacle(
    update: KernelUpdate, state: State, driver: DriverSet, apt: Apt
) -> tuple[Obstacle, str] | None:
    record = state.role("nvidia_driver")
    if not record.get("complete"):
        return "unfinished-run", "a run of the driver's role has not finished"
    trial = apt.simulate("install", "--only-upgrade", *update.apt_arguments)
    if trial.error:
        return "apt-conflict", f"apt cannot install it: {trial.error}"
    if trial.removes:
        return "apt-conflict", f"apt would remove {', '.join(trial.removes)}"
    if changing := [
        name for name in driver.members if name in trial.touched and not PREBUILT.fullmatch(name)
    ]:
        return "needs-driver", f"apt would also change {', '.join(changing)}"
    if theirs := sorted(trial.touched & packages.dpkg_status().held.difference(record["holds"])):
        return "held", f"someone else has put {', '.join(theirs)} on hold"
    free, needed = system.free_space("/boot")[1], boot.new_kernel_mb()
    if free < needed:
        return "boot-full", f"/boot has {free} MB free, and {needed} MB are needed"
    return None
