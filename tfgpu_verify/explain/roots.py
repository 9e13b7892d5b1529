"""Which cause lies under which."""

from __future__ import annotations

_NO_GPU_FOR_TENSORFLOW = ("explicit-placement-failed", "placed-on-cpu")
_CUDA_DOES_NOT_START = (
    "no-gpu",
    "gpu-hidden",
    "cuda-init-failed",
    "nvml-failed",
    "all-reduce-failed",
    *_NO_GPU_FOR_TENSORFLOW,
)
_NO_DRIVER = ("driver-not-loaded", "driver-library-missing", "fabric-manager-down", *_CUDA_DOES_NOT_START)
_NO_BUILD = ("build-configure-failed", "build-failed")

# From the deepest cause to the shallowest, each with what it is known to bring about.
CONSEQUENCES: dict[str, tuple[str, ...]] = {
    "disk-full": (
        "dkms-build-failed",
        "dpkg-interrupted",
        "apt-package-conflict",
        "download-failed",
        *_NO_BUILD,
        *_NO_DRIVER,
    ),
    "apt-locked": (),
    "dpkg-interrupted": ("apt-package-conflict",),
    "apt-repository-key": ("stack-unavailable", "download-failed", "apt-package-conflict"),
    "kernel-headers-missing": ("dkms-build-failed", "apt-package-conflict", "stack-unavailable", *_NO_DRIVER),
    "dkms-build-failed": ("apt-package-conflict", *_NO_DRIVER),
    "apt-package-conflict": _NO_DRIVER,
    "download-failed": ("stack-unavailable", *_NO_BUILD),
    "stack-unavailable": (),
    "conda-sees-no-driver": ("python-dependency-mismatch",),
    "tensorflow-gpu-removed": ("python-dependency-mismatch", "tensorflow-missing"),
    "build-out-of-memory": ("host-out-of-memory", *_NO_BUILD),
    "bazel-version-mismatch": _NO_BUILD,
    # These end the program, so they come before what it warned of on its way there.
    "cpu-lacks-avx": (),
    "tensorflow-missing": (),
    "wsl-gpu-unavailable": _NO_DRIVER,
    "gpu-fell-off-bus": ("gpu-hardware-error", "gpu-init-failed", *_NO_DRIVER),
    "secure-boot-rejected": ("nouveau-active", *_NO_DRIVER),
    "vgpu-driver-required": ("gpu-init-failed", "gpu-unsupported-by-driver", *_NO_DRIVER),
    "open-module-required": ("gpu-init-failed", "gpu-unsupported-by-driver", *_NO_DRIVER),
    "proprietary-module-required": ("gpu-init-failed", "gpu-unsupported-by-driver", *_NO_DRIVER),
    "gpu-unsupported-by-driver": ("nouveau-active", *_NO_DRIVER),
    "nouveau-active": _NO_DRIVER,
    "driver-version-mismatch": ("driver-too-old", "reboot-required", *_NO_DRIVER),
    "reboot-required": _NO_DRIVER,
    "gpu-hardware-error": ("gpu-init-failed", *_NO_DRIVER),
    "gpu-init-failed": _NO_DRIVER,
    "vgpu-unlicensed": ("gpu-busy", "gpu-out-of-memory", *_CUDA_DOES_NOT_START),
    "libstdcxx-too-old": ("python-dependency-mismatch",),
    "keras-version-mismatch": (),
    "python-dependency-mismatch": (),
    "cdi-spec-stale": ("container-toolkit-missing",),
    "container-toolkit-missing": (),
    "container-engine-unusable": (),
    "cpu-only-build": _NO_GPU_FOR_TENSORFLOW,
    "device-access-denied": _CUDA_DOES_NOT_START,
    "gpu-hidden": _NO_DRIVER,
    "no-gpu": _NO_DRIVER,
    "driver-not-loaded": ("driver-too-old", *_NO_DRIVER),
    # The runtime takes a missing libcuda for an old one.
    "driver-library-missing": ("driver-too-old", *_CUDA_DOES_NOT_START),
    "fabric-manager-down": _CUDA_DOES_NOT_START,
    "driver-too-old": ("compute-capability-unsupported", *_CUDA_DOES_NOT_START),
    "cuda-init-failed": _CUDA_DOES_NOT_START,
    "nvml-failed": _NO_GPU_FOR_TENSORFLOW,
    "gpu-not-in-container": (),
    "gcc-unsupported": _NO_BUILD,
    "toolkit-broken": _NO_BUILD,
    "cudnn-version-mismatch": ("cudnn-missing", "driver-too-old"),
    "cuda-library-missing": (*_NO_GPU_FOR_TENSORFLOW, *_NO_BUILD),
    "cudnn-missing": ("cuda-library-missing", *_NO_GPU_FOR_TENSORFLOW, *_NO_BUILD),
    "gpu-busy": ("gpu-out-of-memory", *_CUDA_DOES_NOT_START),
    "libdevice-missing": (),
    "virtual-memory-unsupported": _NO_GPU_FOR_TENSORFLOW,
    "compute-capability-unsupported": ("ptxas-incompatible", *_NO_GPU_FOR_TENSORFLOW),
    "ptxas-incompatible": (),
    "ptxas-missing": (),
    "gpu-out-of-memory": ("all-reduce-failed", "driver-too-old", "cuda-init-failed"),
    "host-out-of-memory": _NO_BUILD,
    "all-reduce-failed": (),
    "build-configure-failed": ("build-failed",),
    "build-failed": (),
    "explicit-placement-failed": ("placed-on-cpu",),
    "placed-on-cpu": (),
}
# Any other cause goes before these, but the lines that show them leave no doubt that they happened.
SELF_EVIDENT = _NO_GPU_FOR_TENSORFLOW
_DEPTHS = {cause: depth for depth, cause in enumerate(CONSEQUENCES)}


def depth(cause: str) -> int:
    return _DEPTHS.get(cause, len(_DEPTHS))
