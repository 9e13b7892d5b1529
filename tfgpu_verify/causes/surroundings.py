"""Causes outside the NVIDIA stack that show in the same logs."""

from .cause import Cause

CAUSES = (
    Cause(
        "host-out-of-memory",
        "The host's own memory ran out, not the GPU's.",
        "Load less data at once, use fewer workers, or raise the container's or the job's memory limit.",
    ),
    Cause(
        "container-toolkit-missing",
        "The container engine cannot hand a GPU to a container.",
        "Install nvidia-container-toolkit, run `sudo nvidia-ctk runtime configure --runtime=docker`, and "
        "restart Docker.",
    ),
    Cause(
        "download-failed",
        "A package or an index could not be downloaded.",
        "Check the network, the proxy and the address in the error; run `sudo apt update`, then run again.",
    ),
)
