"""Choose the CUDA toolkit, which holds nvcc, and the gcc that goes with it."""

from __future__ import annotations

from ..model import Refusal, dotted, numbers, within
from .archives import runfile_mb
from .cuda import CUDA_RELEASES, lowest_driver
from .plan import Driver, Part
from .releases import Release
from .situation import ASKED, Situation

_DISK_MB = {"distro": 5800, "nvidia": 6000}
_GCC_DISK_MB = 300


def choose_toolkit(situation: Situation, release: Release, driver: Driver) -> Part | None:
    """None when no toolkit suits and none was asked for: TensorFlow works without one."""
    wishes = situation.wishes
    if wishes.toolkit_source == "runfile" and not situation.runfile_toolkits:
        raise Refusal("stack-unavailable", "no runfile is named or installed", "Set tfgpu_cuda_runfile.")
    if wishes.toolkit_source == "none":
        if wishes.toolkit_version:
            summary = f"toolkit {wishes.toolkit_version} is asked for, and so is no toolkit"
            raise Refusal("stack-unavailable", summary, "Set tfgpu_toolkit_source or its version to auto.")
        return None
    offers = [
        (source, version)
        for source, version in _offers(situation, driver)
        if wishes.toolkit_source in (None, source) and within(version, wishes.toolkit_version or "")
    ]
    usable = [offer for offer in offers if not _objection(situation, driver, *offer)]
    if not usable:
        if not (wishes.toolkit_source or wishes.toolkit_version):
            return None
        objection = offers and _objection(situation, driver, *offers[-1])
        available = ", ".join(f"{version} ({source})" for source, version in _offers(situation, driver))
        raise objection or Refusal("stack-unavailable", f"the CUDA toolkits for this host are {available}")

    def merit(offer: tuple[str, str]) -> tuple[object, ...]:
        source, version = offer
        takes_gcc = int(wishes.gcc_version or 0) <= CUDA_RELEASES[version].newest_gcc
        distance = abs(numbers(version)[0] - release.cuda_major)
        return (
            takes_gcc,
            source == "runfile" and release.loads(version),
            source == "distro",
            -distance,
            within(version, wishes.cuda_version or ""),
            numbers(version),
        )

    source, version = max(usable, key=merit)
    if source == "runfile":
        named = wishes.cuda_runfile
        reason = f"from {named.name}" if named and named.version == version else "on the host already"
        return Part(version, source, reason, runfile_mb(version)[1])
    if wishes.toolkit_version or wishes.cuda_version == version:
        reason = ASKED
    elif source == "distro":
        reason = "the distribution's own"
    elif numbers(version)[0] == release.cuda_major:
        reason = f"the newest CUDA {release.cuda_major} for these GPUs"
    else:
        reason = f"no CUDA {release.cuda_major} toolkit suits this host; this one is for your own code"
    return Part(version, source, reason, _DISK_MB[source])


def _offers(situation: Situation, driver: Driver) -> list[tuple[str, str]]:
    platform, runfiles = situation.platform, situation.runfile_toolkits
    # The packages of a version and its runfile would share one folder.
    offers = [("nvidia", version) for version in platform.nvidia_toolkits if version not in runfiles]
    # Debian's toolkit depends on the libraries of Debian's main driver, and would drag them in.
    if platform.distro_toolkit and (driver.source, driver.branch) == ("distro", platform.distro_branches[-1]):
        offers.append(("distro", platform.distro_toolkit))
    return [*offers, *(("runfile", version) for version in runfiles)]


def _objection(situation: Situation, driver: Driver, source: str, version: str) -> Refusal | None:
    toolkit, platform = CUDA_RELEASES[version], situation.platform
    for gpu in situation.gpus:
        if not toolkit.compiles_for(gpu.capability):
            return Refusal("compute-capability-unsupported", f"CUDA {version} cannot compile for {gpu.label}")
    if int(driver.branch) < lowest_driver(version):
        return Refusal("driver-too-old", f"CUDA {version} needs driver {lowest_driver(version)} or later")
    # A distribution patches its own toolkit for its glibc, and a runfile may be wanted for its libraries.
    if source == "nvidia" and toolkit.clashes_with(platform.glibc):
        summary = f"CUDA {version}'s headers clash with glibc {dotted(platform.glibc)}"
        return Refusal("stack-unavailable", summary)
    return None


def choose_gcc(situation: Situation, toolkit: Part | None) -> Part:
    platform, wished = situation.platform, situation.wishes.gcc_version
    if toolkit and toolkit.source == "runfile" and (unpackaged := _unpackaged_gcc(situation, toolkit)):
        return unpackaged
    if wished and wished not in platform.gccs:
        raise Refusal(
            "stack-unavailable", f"{platform.name} has gcc {', '.join(platform.gccs)}, not {wished}"
        )
    if toolkit is None:
        reason = ASKED if wished else "the distribution's default, as there is no nvcc to suit"
        return Part(wished or platform.default_gcc, "distro", reason, _GCC_DISK_MB)
    limit = CUDA_RELEASES[toolkit.version].newest_gcc
    accepted = [gcc for gcc in platform.gccs if int(gcc) <= limit and wished in (None, gcc)]
    if not accepted:
        raise Refusal("gcc-unsupported", f"CUDA {toolkit.version} accepts gcc {limit} at most")
    reason = ASKED if wished else f"the newest here that CUDA {toolkit.version} accepts"
    return Part(accepted[-1], "distro", reason, _GCC_DISK_MB)


def _unpackaged_gcc(situation: Situation, toolkit: Part) -> Part | None:
    """An old nvcc wants an older gcc than the system packages. TensorFlow's wheels run without one."""
    platform, wished, found = situation.platform, situation.wishes.gcc_version, situation.machine.compilers
    limit = CUDA_RELEASES[toolkit.version].newest_gcc
    version = wished or str(
        max((int(gcc) for gcc in (*found, *platform.gccs) if int(gcc) <= limit), default=limit)
    )
    if version in platform.gccs or int(version) > limit:
        return None
    if version in found:
        return Part(version, "external", f"{found[version]}, which CUDA {toolkit.version} accepts")
    return Part(version, "external", f"not packaged for {platform.name}; only nvcc needs it")
