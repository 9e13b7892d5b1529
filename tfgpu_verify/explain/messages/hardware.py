"""What is printed when the GPU itself fails."""

from dataclasses import replace

from ...stack import xids
from .message import Rule, Weight, xid_among

_CARD_FAULTS = (
    Rule(
        "gpu-hardware-error",
        says=("Xid",),
        after=xid_among(xid for xid in xids.FATAL if xid not in (xids.OFF_THE_BUS, *xids.OF_THE_GSP)),
    ),
    Rule(
        "gpu-hardware-error",
        says=(
            "CUDA_ERROR_ECC_UNCORRECTABLE",
            "uncorrectable ECC error encountered",
            "uncorrectable NVLink error",
        ),
    ),
    Rule(
        "gpu-hardware-error",
        detail="A power cable of the card is not connected.",
        says=("does not have the necessary power cables connected", "GPU has insufficient external power"),
    ),
)
_GSP_FAILED = Rule(
    "gpu-hardware-error",
    Weight.LIKELY,
    detail="The GPU's firmware, the GSP, stopped answering.",
    fix="Reboot, and move to a newer driver. With the proprietary module, NVreg_EnableGpuFirmware=0 does without "
    "the GSP. If it recurs with other drivers, check the card's power and cooling.",
    says=("GSP task watchdog timeout", "_kgspRpcRecvPoll+", "_kgspLogXid119", "GSP-CrashCat Report"),
)

RULES = (
    Rule(
        "gpu-fell-off-bus",
        says=(
            "fallen off the bus",
            "GPU is lost. Reboot the system",
            "Failed to initialize NVML: GPU is lost",
            "NVML_ERROR_GPU_IS_LOST",
            "NVMLError_GpuIsLost",
            "GPU lost from the bus",
        ),
    ),
    Rule("gpu-fell-off-bus", says=("Xid",), after=xid_among([xids.OFF_THE_BUS])),
    Rule(
        "gpu-fell-off-bus",
        Weight.LIKELY,
        says=(
            "Unable to determine the device handle for GPU ... Unknown Error",
            "nvidia ... Unable to change power state from D3cold to D0, device inaccessible",
            "NVIDIA Corporation ... (rev ff)",
        ),
    ),
    *_CARD_FAULTS,
    # A driver's bug often stops the GSP, so its advice holds only where the card reports nothing else.
    replace(
        _GSP_FAILED,
        weight=Weight.CERTAIN,
        says=("Xid",),
        after=xid_among(xids.OF_THE_GSP),
        void_with=_CARD_FAULTS,
    ),
    Rule(
        "gpu-hardware-error",
        detail="The driver asks for a reset of the GPU.",
        says=("Xid",),
        after=rf"{xid_among([xids.RECOVERY_ACTION])}.{{0,120}}?{xids.ASKS_FOR_RESET}",
    ),
    Rule("vgpu-driver-required", says=("Xid",), after=xid_among([xids.GUEST_DRIVER_MISMATCH])),
    Rule("vgpu-driver-required", says=("Guest driver is incompatible with host driver",)),
    Rule("gpu-hardware-error", Weight.WARNING, says=("Xid",), after=xid_among(xids.WORRYING)),
    _GSP_FAILED,
)
