"""What the kernel, NVIDIA's module, modprobe and nvidia-smi print."""

from .message import Rule, Weight
from .signs import (
    BOUND_TO_VFIO,
    DRIVER_LOADS,
    DRIVER_WORKS,
    FABRIC_READY,
    GPU_USABLE,
    MODULE_LOADED,
    NO_NVSWITCH,
    SMI_ANSWERED,
)

_KEY_REFUSED = ("Key was rejected by service", "Required key not available")
_NOT_INSERTED = ("could not insert 'nvidia", "Failed to insert module 'nvidia", "Failed to insert 'nvidia")
_REBUILD = "Run `sudo apt install linux-headers-$(uname -r)` and `sudo dkms autoinstall`, or ./install.sh."

_OTHER_MODULE_REFUSED = Rule(
    "secure-boot-rejected",
    Weight.WARNING,
    detail="The refused module is not NVIDIA's. If DKMS signs both with one key, NVIDIA's is refused too.",
    says=_KEY_REFUSED,
    before=r"'(?!nvidia)[\w-]{1,40}'",
)

RULES = (
    _OTHER_MODULE_REFUSED,
    Rule(
        "secure-boot-rejected",
        says=_KEY_REFUSED,
        void_with=(MODULE_LOADED, SMI_ANSWERED, _OTHER_MODULE_REFUSED),
    ),
    Rule("secure-boot-rejected", says=_KEY_REFUSED, before=r"nvidia[\w.-]{0,30}", mended_by=DRIVER_LOADS),
    Rule(
        "secure-boot-rejected",
        says=(
            "Loading of unsigned module is rejected",
            "Loading of module with unavailable key is rejected",
            "Loading of module with unsupported crypto is rejected",
            "unsigned module loading is restricted",
            "Loading of unsigned modules is restricted",
            "The kernel module failed to load. Secure boot is enabled",
            "signed kernel module failed to load",
        ),
        # These need not be about NVIDIA's module.
        void_with=(MODULE_LOADED, SMI_ANSWERED),
    ),
    Rule(
        "secure-boot-rejected",
        detail="Kernel lockdown answers so. If modprobe ran without sudo, that is the reason instead.",
        says=(*_NOT_INSERTED, "could not insert module nvidia"),
        after=r"[\w.-]{0,20}'?: Operation not permitted",
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "open-module-required",
        says=(
            "use of the NVIDIA open kernel modules",
            "requires the NVIDIA open kernel modules",
            "only supported by the open kernel module",
        ),
    ),
    Rule(
        "proprietary-module-required",
        says=(
            "in this system is not supported by open",
            "is not supported by open nvidia.ko",
            "does not include the required GPU System Processor",
            "nvidia.ko because it does not include the required GPU",
            "Open nvidia.ko is only ready for use on Data Center GPUs",
            "To force use of Open nvidia.ko on other GPUs",
        ),
    ),
    Rule(
        "gpu-unsupported-by-driver",
        says=(
            "supported through the NVIDIA #.xx Legacy drivers",
            "supported through the NVIDIA #.xx legacy Linux graphics drivers",
            "You can try the NVIDIA ... Legacy drivers",
            "installed in this system is not supported by the",
            "is not supported by the NVIDIA # driver release",
            "is not supported by the # NVIDIA Linux driver release",
            "NVIDIA driver will ignore this GPU",
            "ignoring the legacy GPU",
            "do not appear to have an NVIDIA GPU supported by the",
            "graphics card which is no longer supported by the NVIDIA driver",
        ),
    ),
    Rule(
        "nouveau-active",
        says=(
            "nouveau, rivafb, nvidiafb or rivatv",
            "such as nouveau, rivafb",
            "obtained ownership of the NVIDIA device",
            "is already bound to nouveau",
            "is already bound to nova",
            "Kernel driver in use: nouveau",
            "Nouveau kernel driver is currently in use",
            "Conflicting nouveau kernel module loaded",
            "nouveau kernel module is currently loaded",
        ),
        mended_by=DRIVER_LOADS,
        void_with=(BOUND_TO_VFIO,),
    ),
    Rule(
        "nouveau-active",
        says=(
            "Initialized nouveau",
            "nouveau ... DRM: VRAM",
            "nouveaudrmfb",
            "NVIDIA probe routine was not called for",
        ),
        mended_by=DRIVER_LOADS,
        void_with=(BOUND_TO_VFIO,),
    ),
    Rule(
        "gpu-hidden",
        detail="The GPU is bound to vfio-pci, which keeps it for a virtual machine.",
        fix="Take its id out of vfio-pci's options (/etc/modprobe.d or the kernel's command line), and reboot.",
        says=BOUND_TO_VFIO.says,
        beside=("nvidia", "GPU"),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "driver-version-mismatch",
        says=(
            "API mismatch: the client",
            "API mismatch: the NVIDIA kernel module has version",
            "this kernel module and all NVIDIA driver components have the same version",
            "Driver/library version mismatch",
            "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
            "NVMLError_LibRmVersionMismatch",
            "RM has detected an NVML/RM version mismatch",
            "Version mismatch ... nvidia.ko ... nvidia-modeset.ko",
            "Mismatching nvidia kernel module loaded",
        ),
        mended_by=DRIVER_WORKS,
    ),
    Rule(
        "no-gpu",
        says=("No NVIDIA GPU found", "No NVIDIA graphics adapter found"),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "no-gpu",
        Weight.LIKELY,
        detail="A GPU that the driver cannot start looks the same: `sudo dmesg | grep NVRM` tells them apart.",
        says=("No devices were found", "No devices found. Please make sure"),
        mended_by=DRIVER_WORKS,
    ),
    Rule(
        "driver-not-loaded",
        detail="The module found no GPU that it can take: there is none, it is too old or new, or nouveau has it.",
        says=_NOT_INSERTED,
        after=r"[\w-]{0,20}': No such device",
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "driver-not-loaded",
        detail="No module is installed for the running kernel: `dkms status` lists the kernels that have one.",
        fix=_REBUILD,
        says=(
            "FATAL: Module nvidia ... not found",
            "Failed to find module 'nvidia",
            "ERROR: Module nvidia not found",
        ),
        unless=("nvidia_peermem", "nvidia_fs", "Module nvidia-uvm", "Module nvidia ... is in use"),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "driver-not-loaded",
        detail="The module was built for another kernel, or with other headers.",
        fix="Reinstall `linux-headers-$(uname -r)` and then the driver's DKMS package, which builds it again.",
        says=(
            "nvidia: version magic",
            "nvidia: disagrees about version of symbol",
            "nvidia: Unknown symbol",
            "could not insert 'nvidia ... Exec format error",
        ),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "driver-not-loaded",
        detail="The firmware gave the GPU no address space.",
        fix="Turn on Above 4G Decoding, or boot with `pci=realloc`. Give a virtual machine UEFI and more 64-bit MMIO.",
        says=(
            "PCI I/O region assigned to your NVIDIA device is invalid",
            "This is a 64-bit BAR mapped above",
        ),
    ),
    Rule(
        "driver-not-loaded",
        says=(
            *_NOT_INSERTED,
            "couldn't communicate with the NVIDIA driver",
            "kernel driver does not appear to be running on this host",
            "/proc/driver/nvidia/version: No such file",
            "NVML: Driver Not Loaded",
            "nvml error: driver not loaded",
            "NVML_ERROR_DRIVER_NOT_LOADED",
            "NVMLError_DriverNotLoaded",
            "None of the NVIDIA devices were initialized",
            "None of the NVIDIA graphics adapters were initialized",
            "Failed to query NVIDIA devices. Please ensure",
            "Failed to initialize the NVIDIA kernel module",
            "Unable to load the kernel module 'nvidia.ko'",
            "Found no NVIDIA driver on your system",
        ),
        unless=("nvidia_peermem", "nvidia_fs", "insert 'nvidia_uvm"),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "driver-not-loaded",
        Weight.LIKELY,
        detail="nvidia-smi comes with the driver, so no driver seems to be installed.",
        says=(
            "nvidia-smi: command not found",
            "nvidia-smi: not found",
            "command not found: nvidia-smi",
            "'nvidia-smi' is not recognized as",
        ),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "gpu-init-failed",
        says=("RmInitAdapter failed", "rm_init_adapter failed", "Cannot initialize GSP firmware RM"),
    ),
    Rule(
        "cuda-init-failed",
        detail="CUDA needs the nvidia-uvm module, which did not load.",
        fix=_REBUILD,
        says=("could not insert 'nvidia_uvm", "Module nvidia-uvm not found", "nvidia_uvm: Unknown symbol"),
        mended_by=DRIVER_LOADS,
    ),
    Rule(
        "fabric-manager-down",
        says=(
            "Failed to start NVIDIA fabric manager",
            "Failed to start nvidia-fabricmanager",
            "nvidia-fabricmanager.service: Failed",
            "nvidia-fabricmanager.service ... Active: failed",
            "nvidia-fabricmanager.service ... Active: inactive",
            "fabric manager NVIDIA GPU driver interface version ... match",
            "fabric manager ... failed to acquire required privileges",
        ),
        mended_by=(FABRIC_READY, *GPU_USABLE),
        void_with=(NO_NVSWITCH,),
    ),
    Rule(
        "device-access-denied",
        says=(
            "Failed to initialize NVML: Insufficient Permissions",
            "could not open the device file /dev/nvidia ... Permission denied",
        ),
    ),
    Rule(
        "nvml-failed",
        Weight.LIKELY,
        detail="In a running container, a systemd reload on the host can take the GPU away.",
        fix="Restart the container, and give it the GPU through CDI (`--device nvidia.com/gpu=all`), which a reload "
        "leaves alone. If `nvidia-smi` fails on the host too, reboot.",
        says=("Failed to initialize NVML",),
        mended_by=DRIVER_WORKS,
    ),
)
