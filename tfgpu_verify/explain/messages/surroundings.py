"""What container engines, WSL, a vGPU's licence service and NCCL print."""

from .message import Rule, Weight
from .signs import DRIVER_WORKS, LICENSED

RULES = (
    Rule(
        "container-toolkit-missing",
        says=(
            "could not select device driver ... with capabilities: [[gpu]]",
            'could not select device driver "nvidia"',
            "unknown or invalid runtime name: nvidia",
            "Unknown runtime specified nvidia",
        ),
    ),
    Rule(
        "container-toolkit-missing",
        detail="The engine found no CDI specification that it can read for this GPU.",
        fix="Install nvidia-container-toolkit, run `sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`, and "
        "compare the device's name with `nvidia-ctk cdi list`. For Podman before 5, add "
        "`--feature-flag=no-additional-gids-for-device-nodes`.",
        says=("unresolvable CDI devices nvidia.com", "failed to discover GPU vendor from CDI"),
    ),
    Rule(
        "container-toolkit-missing",
        Weight.LIKELY,
        detail="A program of NVIDIA's container toolkit is absent, or does not suit the specification that names it.",
        fix="Install the current nvidia-container-toolkit, with all its packages at one version, and write the "
        "specification again: `sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`.",
        says=("nvidia-ctk", "nvidia-cdi-hook", "nvidia-container-runtime-hook", "nvidia-container-runtime"),
        after=r"(?:\(exit code|[Nn]o such file|executable file not found|not found|symbol lookup error)",
    ),
    Rule(
        "gpu-not-in-container",
        Weight.LIKELY,
        detail="NVIDIA's hook failed while it added the driver to the container.",
        fix="Update nvidia-container-toolkit. Or use CDI, which needs no such hook: run `sudo nvidia-ctk cdi generate "
        "--output=/etc/cdi/nvidia.yaml`, and ask for `--device nvidia.com/gpu=all` in place of `--gpus`.",
        says=("nvidia-container-cli",),
        after=r"^(?:\.real)?: (?:ldcache error|error parsing|mount error: failed to add device rules)",
    ),
    Rule(
        "container-engine-unusable",
        Weight.LIKELY,
        detail="Docker's configuration cannot be read.",
        fix="Correct /etc/docker/daemon.json, which `python3 -m json.tool` checks, and restart Docker.",
        says=("unable to load config for runtime docker", "unable to configure the Docker daemon with file"),
    ),
    Rule(
        "container-engine-unusable",
        Weight.LIKELY,
        detail="Docker's own service is not installed, or does not answer this user.",
        fix="Install and start Docker Engine, and use sudo or join the group `docker`. The snap's service is "
        "snap.docker.dockerd, and Docker Desktop for Linux cannot pass on a GPU.",
        says=(
            "Unit docker.service not found",
            "Cannot connect to the Docker daemon at",
            "permission denied while trying to connect to the Docker",
        ),
    ),
    Rule(
        "driver-library-missing",
        detail="Kubernetes's device plugin was started without the driver's libraries.",
        fix="Check that `nvidia-smi` works on the node, and install nvidia-container-toolkit there. Then run `sudo "
        "nvidia-ctk runtime configure --runtime=containerd --set-as-default`, and restart containerd.",
        says=("Detected non-NVML platform: could not load NVML",),
    ),
    Rule("cdi-spec-stale", says=("failed to stat CDI host device",)),
    Rule(
        "cdi-spec-stale",
        Weight.LIKELY,
        says=("crun: cannot stat", "crun: error stat'ing file", "failed to fulfil mount request"),
        beside=("libcuda", "nvidia"),
    ),
    Rule(
        "wsl-gpu-unavailable",
        says=(
            "GPU access blocked by the operating system",
            "WSL environment detected but no adapters were found",
        ),
        mended_by=DRIVER_WORKS,
    ),
    Rule(
        "vgpu-unlicensed",
        says=(
            "License Status : Unlicensed",
            "vGPU license state: Unlicensed",
            "CUDA_ERROR_DEVICE_NOT_LICENSED",
            "cudaErrorDeviceNotLicensed",
            "device doesn't have valid Grid license",
            "Valid GRID license not found",
            "nvidia-gridd ... Failed to acquire license",
            # journald's prefix, which names the program, is dropped.
            "Failed to acquire license from ... (Info: NVIDIA",
            "Failed to acquire license from ... licensing.nvidia.com",
            "Failed to acquire/renew license from license server",
        ),
        mended_by=(LICENSED,),
    ),
    Rule(
        "all-reduce-failed",
        detail="NCCL has too little shared memory.",
        fix="Start the container with `--shm-size=1g` or `--ipc=host`; in Kubernetes, mount memory at /dev/shm.",
        says=("Error while creating shared memory segment", "failed to extend /dev/shm/nccl"),
    ),
    Rule(
        "all-reduce-failed",
        Weight.LIKELY,
        says=(
            "NCCL: unhandled",
            "NCCL: internal error",
            "NCCL operation ... failed: unhandled",
            "NCCL error ... unhandled",
            "RuntimeError: NCCL error",
            "DistBackendError: NCCL error",
            "ncclSystemError",
            "ncclUnhandledCudaError",
            "ncclInternalError",
            "ncclRemoteError",
        ),
    ),
)
