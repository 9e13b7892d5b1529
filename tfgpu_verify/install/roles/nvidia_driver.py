"""Role nvidia_driver: the module on disk for each kernel, at boot, and in memory."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ...host import apt_cache, boot, kernel, kernel_updates, packages, system, upgrades
from ...host.access import exists, read
from ...host.machine import RUNFILE_UNINSTALLER, Machine
from ...host.state import CACHE
from ...model import Refusal
from ..desired_state import HEADER, Context, DesiredState, jobs_in_the_way, package_name
from ..driver import activation, version_changes
from ..driver.activation import KeyToEnrol
from ..driver.driver_packages import DriverNames, driver_names, kernel_metapackages
from ..driver.module_route import (
    Route,
    build_tools,
    choose_route,
    driver_specs,
    module_metapackages,
    unusual_compilers,
    wanted_kernels,
)

# It packs the old driver, which the archive may no longer have, so that a failed change can be undone.
REPACKER = "dpkg-repack"
FALLBACK_DIRECTORY = f"{CACHE}/former-driver"
# DKMS's names for the module. Ubuntu's -server has its own.
_DKMS_MODULES = ("nvidia", "nvidia-srv")
_KERNEL_MB = {"/boot": boot.KERNEL_IN_BOOT_MB, "/usr": 700}


@dataclass(frozen=True)
class Start:
    """What it takes to have the driver running."""

    # load, reload or reboot; null if it is running.
    activation: str | None
    unload: list[str]
    stop_units: list[str]
    key_to_enrol: KeyToEnrol | None
    fabric_manager_unit: str | None


@dataclass(frozen=True)
class Steps:
    start: Start
    # False for someone else's driver, which is only started.
    managed: bool = False
    runfile_uninstaller: str | None = None
    repacker: str = REPACKER
    # The former driver's packages to pack, and apt's arguments that put back those that are packed.
    fallback: list[str] = field(default_factory=list)
    fallback_directory: str = FALLBACK_DIRECTORY
    restore_arguments: list[str] = field(default_factory=list)
    dropped_holds: list[str] = field(default_factory=list)
    uses_dkms: bool = False
    # The DKMS modules that must be told to build with the kernel's gcc.
    with_kernels_gcc: list[str] = field(default_factory=list)
    has_kernel: bool = False
    kernels_without_module: list[str] = field(default_factory=list)
    initramfs_commands: list[list[str]] = field(default_factory=list)
    spent_secrets: list[str] = field(default_factory=list)
    leftover_downloads: str | None = None
    # With signed modules, a script installs kernel updates, and a timer does where upgrades are unattended.
    holds_kernel: bool = False
    has_kernel_timer: bool = False
    # start or stop; null if the timer is as it should be.
    kernel_timer_action: str | None = None
    unbooted_kernel: str | None = None


def desired_state(context: Context) -> DesiredState[Steps]:
    machine = context.machine
    if context.stack.driver.source == "external":
        return _someone_elses(context)
    names = driver_names(context)
    replacing = version_changes.is_replacing(context, names)
    route = choose_route(context, names, replacing)
    specs, tools = driver_specs(context, names, route), build_tools(context, route)
    may_change = machine.driver_set.library is not None and (
        replacing or context.settings.upgrading or version_changes.fabric_manager_differs(context)
    )
    changes = _version_changes(context, names, specs, replacing) if may_change and context.apt.fresh else []
    changes = list(dict.fromkeys([*changes, *route.driver_patch]))
    # Under a new pin, changes may appear that apt cannot show yet.
    repins = may_change and names.pinning not in (None, *machine.packages)
    keeps_fallback = replacing or repins or names.library in map(package_name, changes)
    must_pack = keeps_fallback and not machine.dpkg_status.interrupted
    has_packages = all(name in machine.packages for name in (*specs, *tools))
    makers = [names.dkms] if route.kind == "dkms" else [f"{names.prebuilt}-{name}" for name in route.bare]
    stale_images = _stale_images(context)
    start = activation.activation(context, route.leaves_running_kernel)
    must_build = route.bare or (route.kind == "dkms" and activation.lacks_signing_key(context))
    suspended = machine.state.role("nvidia_driver").get("suspended_holds", [])
    our_keys = _keys_made_for_the_image(context)
    spent = [] if start else [activation.MOK_PASSWORD_FILE]
    all_changes = list(dict.fromkeys([*changes, *route.kernel_update]))
    has_timer = route.kind == "prebuilt" and upgrades.would_upgrade()
    steps = Steps(
        start=_start(context, start),
        managed=True,
        runfile_uninstaller=RUNFILE_UNINSTALLER if machine.runfile else None,
        fallback=packages.with_architectures(_to_pack(machine)) if must_pack else [],
        restore_arguments=version_changes.way_back(context, FALLBACK_DIRECTORY),
        dropped_holds=sorted(set(suspended).intersection(machine.packages) - machine.dpkg_status.held),
        uses_dkms=route.kind == "dkms",
        with_kernels_gcc=_with_kernels_gcc(context, route),
        has_kernel=bool(machine.kernels.modules),
        kernels_without_module=list(route.bare),
        initramfs_commands=[boot.initramfs_command(name) for name in stale_images],
        spent_secrets=[path for path in (*our_keys, *spent) if exists(path)],
        leftover_downloads=_leftover_downloads(machine),
        holds_kernel=route.kind == "prebuilt",
        has_kernel_timer=has_timer,
        kernel_timer_action=_kernel_timer_action(has_timer),
        unbooted_kernel=boot.unbooted_kernel(machine.kernels),
    )
    return DesiredState(
        steps,
        prerequisites=tuple(filter(None, [REPACKER if must_pack else None, names.pinning])),
        packages=(*tools, *specs),
        version_changes=tuple(all_changes),
        may_change_versions=may_change,
        holds=_holds(context, names, route),
        reinstall=tuple(makers) if must_build and has_packages and not (replacing or changes) else (),
        pending=(
            *(["uninstall the driver of NVIDIA's runfile"] if machine.runfile else []),
            *route.notices,
            *(f"provide the module for kernel {name}" for name in route.bare),
            *(f"update the initramfs of kernel {name}" for name in stale_images),
            *_pending_starts(context, start),
            *([f"{steps.kernel_timer_action} {kernel_updates.TIMER}"] if steps.kernel_timer_action else []),
            *(f"remove {path}" for path in steps.spent_secrets),
        ),
        packages_mb=context.stack.driver.disk_mb,
        other_mb=_room_for(
            context,
            steps,
            bool(all_changes) or not has_packages,
            _brings_a_kernel(context, all_changes, tools),
        ),
        parts=("driver",),
        # A half-installed driver must be known as ours. A swap counts only once it is done.
        records_parts_early=machine.state.part("driver").get("source") in (None, "external"),
        in_progress={"new_signing_keys": our_keys, "managed": True},
        stop=route.stop or _disruption(context, start),
    )


def _kernel_timer_action(is_wanted: bool) -> str | None:
    is_concerned = is_wanted or exists(f"/etc/systemd/system/{kernel_updates.TIMER}")
    if (
        not (is_concerned and system.runs_systemd())
        or system.unit_is_active(kernel_updates.TIMER) == is_wanted
    ):
        return None
    return "start" if is_wanted else "stop"


def _leftover_downloads(machine: Machine) -> str | None:
    """0.1.0 cleared them before it recorded this role as complete."""
    is_unfinished = machine.state.role("nvidia_driver").get("complete") is False
    return directory if is_unfinished and exists(directory := apt_cache.former_directory()) else None


def _to_pack(machine: Machine) -> list[str]:
    """Signed modules depend on the exact version of their signatures, which all branches share."""
    signatures = (name for name in machine.packages if name.startswith("linux-signatures-nvidia-"))
    return [*machine.driver_set.members, *signatures]


def modprobe_settings(machine: Machine) -> list[str]:
    """The role's files that an initramfs takes a copy of."""
    recorded = machine.state.role("nvidia_driver").get("files", [])
    return [path for path in recorded if path.startswith("/etc/modprobe.d/")]


def _stale_images(context: Context) -> list[str]:
    """The kernels whose initramfs predates those files, as all do before the first is written."""
    settings = modprobe_settings(context.machine)
    if not settings and context.machine.state.manages_driver:
        return []
    return [name for name in wanted_kernels(context) if kernel.initramfs_older_than(settings, name)]


def _room_for(context: Context, steps: Steps, runs_apt: bool, brings_a_kernel: bool) -> dict[str, int]:
    # The new image is written beside the old one, and a new kernel has one more.
    images = bool(runs_apt or steps.initramfs_commands) + brings_a_kernel
    needs = Counter({"/boot": images * boot.largest_initramfs_mb()})
    needs.update(_KERNEL_MB if brings_a_kernel else {})
    needs["/var/cache"] = context.stack.driver.disk_mb if steps.fallback else 0
    return needs


def _someone_elses(context: Context) -> DesiredState[Steps]:
    machine = context.machine
    start = "reboot" if activation.loaded_is_stale(context) else None
    if machine.kernels.modules.get(machine.kernels.running) and not (
        machine.kernels.loaded or machine.outer_system
    ):
        start = activation.activation(context, leaves_running_kernel=False)
    return DesiredState(
        Steps(_start(context, start), kernel_timer_action=_kernel_timer_action(is_wanted=False)),
        pending=_pending_starts(context, start),
        parts=("driver",),
        stop=_disruption(context, start),
    )


def _pending_starts(context: Context, start: str | None) -> tuple[str, ...]:
    return (
        *([f"{start} to start the driver"] if start else []),
        *(["start Fabric Manager"] if activation.fabric_manager_is_down(context) else []),
    )


def _start(context: Context, start: str | None) -> Start:
    in_the_way = activation.loaded_rivals() if start == "load" else []
    needs_fabric_manager = activation.needs_fabric_manager(context)
    return Start(
        activation=start,
        unload=activation.loaded_modules() if start == "reload" else in_the_way,
        stop_units=activation.active_units() if start == "reload" else [],
        key_to_enrol=activation.key_to_enrol(context) if start else None,
        fabric_manager_unit=activation.FABRIC_MANAGER_UNIT if needs_fabric_manager else None,
    )


def _brings_a_kernel(context: Context, arguments: list[str], tools: list[str]) -> bool:
    headers = [
        name for name in tools if name.startswith("linux-headers-") and name not in context.machine.packages
    ]
    # Debian 13's headers pull in their kernel.
    if headers and context.apt.fresh and not context.platform.is_ubuntu:
        arguments = [*arguments, *context.apt.simulate("install", *headers).installs]
    return any(argument.startswith("linux-image-") for argument in arguments)


def _disruption(context: Context, start: str | None) -> Refusal | None:
    if context.machine.runfile and context.stack.driver.source != "external":
        return jobs_in_the_way("the driver must change")
    if start == "reload" or (start == "reboot" and context.settings.allow_reboot):
        return jobs_in_the_way(f"the driver needs a {start}")
    return None


def _version_changes(context: Context, names: DriverNames, specs: list[str], replacing: bool) -> list[str]:
    if replacing:
        return version_changes.swap(context, names, specs)
    if context.settings.upgrading:
        return version_changes.patch(context)
    return version_changes.match_fabric_manager(context, names)


def _holds(context: Context, names: DriverNames, route: Route) -> tuple[str, ...]:
    """What must move together or not at all, which `apt upgrade` does not see to."""
    holds = []
    if route.kind == "prebuilt":
        # Signed modules for a new kernel may need a new driver, and apt would take the kernel alone.
        holds += [*kernel_metapackages(context), *module_metapackages(context, names)]
    if names.fabric_manager:
        holds += [names.fabric_manager, *filter(None, [names.nscq])]
    if (
        route.kind == "prebuilt"
        or names.fabric_manager
        or (context.stack.driver.version and not names.pinning)
    ):
        # Around a driver that is held in part, `apt full-upgrade` removes the metapackage to move the rest.
        holds += [names.library, *names.others, *([names.dkms] if route.kind == "dkms" else [])]
    return tuple(dict.fromkeys(holds))


def _with_kernels_gcc(context: Context, route: Route) -> list[str]:
    """Settings that someone else has written for a module stay."""
    if route.kind != "dkms" or not unusual_compilers(context):
        return []
    settings = {name: f"/etc/dkms/{name}.conf" for name in _DKMS_MODULES}
    return [name for name, path in settings.items() if not exists(path) or read(path).startswith(HEADER)]


def _keys_made_for_the_image(context: Context) -> list[str]:
    """Signing keys that this run makes. Every clone would share them; one that was there before is left."""
    if not context.no_gpu:
        return []
    recorded = context.machine.state.role("nvidia_driver").get("new_signing_keys", [])
    pairs = (pair for pair in boot.SIGNING_KEYS if pair[0] in recorded or not any(map(exists, pair)))
    return [path for pair in pairs for path in pair]
