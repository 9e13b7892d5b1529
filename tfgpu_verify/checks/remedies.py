"""The commands that mend a finding on this very host. The catalogue has the advice that holds anywhere."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from pathlib import PurePosixPath

from ..model import Finding
from .evidence import Evidence

_ANYWHERE = {
    "reboot-required": ("sudo reboot",),
    "driver-version-mismatch": ("sudo reboot",),
    "cuda-init-failed": ("sudo modprobe nvidia-uvm", "sudo nvidia-modprobe -u -c 0"),
    "fabric-manager-down": ("sudo systemctl enable --now nvidia-fabricmanager",),
    "dkms-build-failed": ("sudo dkms autoinstall",),
    "gpu-busy": ("nvidia-smi",),
    "gpu-hardware-error": ("sudo dmesg | grep Xid", "nvidia-smi -q -d ECC"),
}
_NEEDS_THE_HOST = {"reboot-required", "driver-version-mismatch", "cuda-init-failed", "fabric-manager-down"}


def commands_for(finding: Finding, evidence: Evidence) -> tuple[str, ...]:
    cause = finding.cause or ""
    if evidence.outer_system and cause in _NEEDS_THE_HOST:
        return ()
    return tuple(_FOR_THIS_HOST[cause](evidence)) if cause in _FOR_THIS_HOST else _ANYWHERE.get(cause, ())


def _is_our_venv(evidence: Evidence) -> bool:
    """There the playbook is the fix, and pip would leave it out of step with the record."""
    return str(PurePosixPath(evidence.python).parent.parent) == evidence.state.role("tensorflow").get("venv")


def _pip(evidence: Evidence, *arguments: str) -> list[str]:
    return [] if _is_our_venv(evidence) else [shlex.join([evidence.python, "-m", "pip", *arguments])]


def _install_wheels(evidence: Evidence) -> list[str]:
    release, wheel = evidence.release, evidence.wheel
    if not (release and wheel and release.has_cuda_extra):
        return []
    return _pip(evidence, "install", f"tensorflow[and-cuda]=={wheel.version}")


def _supply_libraries(evidence: Evidence, sonames: list[str]) -> list[str]:
    release, wheel = evidence.release, evidence.wheel
    is_at_hand = any(PurePosixPath(path).name in sonames for path in evidence.overlooked)
    if not (release and wheel and is_at_hand) or _is_our_venv(evidence):
        return _install_wheels(evidence)
    folder = PurePosixPath(wheel.site_packages, release.link_folder or "nvidia/cuda_runtime/lib")
    return [shlex.join(["ln", "-sf", *evidence.overlooked, f"{folder}/"])]


def _join_group(evidence: Evidence) -> list[str]:
    """Whoever pastes this may not be the checked user. Group root would open far more than the GPU."""
    if evidence.user in ("", "root"):
        return []
    denied = (path for path, may_open in evidence.device_files.items() if not may_open)
    node, user = shlex.quote(next(denied, "/dev/nvidiactl")), shlex.quote(evidence.user)
    return [
        f"ls -l {node}",
        f'group=$(stat -c %G {node}) && [ "$group" != root ] && sudo usermod -aG "$group" {user}',
    ]


def _use_wheels_compiler(evidence: Evidence) -> list[str]:
    own = [path for path in evidence.ptxas_copies[1:] if "/nvidia/cuda_nvcc/" in path]
    flag = own and f"--xla_gpu_cuda_data_dir={PurePosixPath(own[0]).parent.parent}"
    return [f"export XLA_FLAGS={shlex.quote(flag)}"] if flag else []


def _build_module(evidence: Evidence) -> list[str]:
    release, module = list(evidence.kernels.modules.items())[-1]
    headers = shlex.join(["sudo", "apt-get", "install", f"linux-headers-{release}"])
    return [] if module else [headers, shlex.join(["sudo", "dkms", "autoinstall", "-k", release])]


_FOR_THIS_HOST: dict[str, Callable[[Evidence], list[str]]] = {
    "gpu-hidden": lambda found: (
        ["unset CUDA_VISIBLE_DEVICES"] * ("CUDA_VISIBLE_DEVICES" in found.environment)
    ),
    "driver-not-loaded": lambda found: (
        ["sudo modprobe nvidia"] * bool(found.kernels.modules.get(found.kernels.running))
    ),
    "next-boot-at-risk": _build_module,
    "upgrade-breaks-driver": lambda found: [
        shlex.join(["sudo", "apt-mark", "hold", *(found.exposed_packages or [])])
    ],
    "tensorflow-missing": lambda found: (
        _pip(found, "install", "tensorflow[and-cuda]") * bool(found.interpreter.values("interpreter"))
    ),
    "cpu-only-build": lambda found: [
        *_pip(found, "uninstall", "--yes", "tensorflow", "tensorflow-cpu"),
        *_pip(found, "install", "tensorflow[and-cuda]"),
    ],
    "python-dependency-mismatch": lambda found: _pip(found, "check"),
    "ptxas-incompatible": _use_wheels_compiler,
    "device-access-denied": _join_group,
    "cuda-library-missing": lambda found: _supply_libraries(found, found.cuda_sonames()),
    "cudnn-missing": lambda found: _supply_libraries(found, found.cudnn_sonames()),
    "ptxas-missing": _install_wheels,
    "libdevice-missing": _install_wheels,
}
