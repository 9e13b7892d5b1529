"""Messages that show how far things got."""

from .message import Sign

GPU_CREATED = Sign(
    says=("Created device", "Created TensorFlow device", "Creating TensorFlow device"),
    # An XLA_GPU is listed even when CUDA's libraries are missing.
    after=r"[\w/:]{0,60}(?<!XLA_)(?:GPU|gpu):\d",
)
GPU_LISTED = Sign(says=("PhysicalDevice(name='/physical_device:GPU", "LogicalDevice(name='/device:GPU"))
GPU_COUNTED = Sign(says=("GPUs Available", "Num GPUs"), after=r"^: [1-9]")
GPU_USABLE = (GPU_CREATED, GPU_LISTED, GPU_COUNTED)
MODULE_LOADED = Sign(says=("loading NVIDIA UNIX ... Kernel Module", "Loaded the UVM driver"))
SMI_ANSWERED = Sign(says=("Persistence-M| Bus-Id",))
DRIVER_WORKS = (*GPU_USABLE, SMI_ANSWERED)
DRIVER_LOADS = (*DRIVER_WORKS, MODULE_LOADED)
CUDNN_LOADED = Sign(says=("Loaded cuDNN version",))
MODULE_MATCHES = Sign(says=("kernel version seems to match DSO",))
BOUND_TO_VFIO = Sign(says=("is already bound to vfio", "Kernel driver in use: vfio"))
NVIDIA_MAKE_LOG = Sign(says=("DKMS make.log for nvidia", "/var/lib/dkms/nvidia"))
FABRIC_READY = Sign(says=("Successfully configured all the available ... NVSwitches",))
NO_NVSWITCH = Sign(says=("NV_WARN_NOTHING_TO_DO",))
TRAINING_WENT_ON = Sign(
    says=(
        "s/step - loss",
        "s/step - acc",
        "s/sample - loss",
        "s - loss: # - acc",
        "s - loss: # - val_",
        "global_step/sec",
        "tf.Tensor( ... dtype=",
    )
)
APT_WENT_ON = Sign(says=("upgraded, # newly installed", "Preparing to unpack", "Building dependency tree"))
POD_SCHEDULED = Sign(says=("default-scheduler Successfully assigned",))
NVIDIA_ADDRESS = Sign(says=("download.nvidia.com", "nvidia.github.io"))
OWN_DOCUMENT = Sign(says=('"schema": 1, "cause"',), after=r'([a-z-]{3,60})"')
GATE_PASSED = Sign(says=("PASS TensorFlow computes on",))

TENSORFLOW_LOGGED = Sign(says=("cpu_feature_guard.cc", "gpu_device.cc", "tensorflow/core/util/port.cc"))
OP_FAILED = Sign(says=("InternalError", "errors_impl.UnknownError", "XlaRuntimeError"), after=r"^: ")
IMPORT_FAILED = Sign(says=("ImportError", "ModuleNotFoundError"), after=r"^: ")
KEY_STILL_ACCEPTED = Sign(says=("Policy will reject signature within a year",))
LICENSED = Sign(says=("License acquired successfully", "License Status : Licensed"))
_EXCEPTIONS = ("RuntimeError", "InternalError", "ImportError", "ModuleNotFoundError")
# Wherever one of these stands, its message is an error.
ERROR_CODES = (
    Sign(says=("CUDA_ERROR", "CUDNN_STATUS", "CUBLAS_STATUS", "NVML_ERROR"), after=r"^_(?!SUCCESS)[A-Z]{3}"),
    Sign(says=_EXCEPTIONS, after=r"^: \w", unless=tuple(f"except {name}" for name in _EXCEPTIONS)),
    Sign(says=("CUDA error", "CUDA failure"), after=r"^: (?!no error|0)\w"),
    Sign(says=("NCCL WARN",), after=r"(?:Cuda failure|Call to|Error|Failed)"),
)

# Where the log comes from, which decides what advice can help.
WINDOWS = Sign(
    says=(
        "\\Lib\\site-packages",
        "win_amd64",
        "DLL load failed",
        "Microsoft Windows [Version",
        "OS platform and distribution Windows",
        "TCC/WDDM | Bus-Id",
        "Driver-Model | Bus-Id",
        "not available on native Windows for TensorFlow",
        "is not recognized as an internal or external command",
        "is not recognized as the name of a cmdlet",
    )
)
WINDOWS_PATH = Sign(says=("Users", "Program Files"), before=r"[A-Za-z]:\\|[A-Z]:/")
DLL = Sign(says=("cudart", "cudnn", "cublas", "nvcuda"), after=r"^\w{0,24}\.dll")
LINUX = Sign(
    says=(
        "/lib/python#/site-packages",
        "/lib/python#/dist-packages",
        "x86_64-linux-gnu",
        "Linux Ubuntu",
        "manylinux",
    )
)
WSL = Sign(
    says=(
        "microsoft-standard-WSL",
        "/usr/lib/wsl",
        "Windows Subsystem for Linux",
        "WSL environment detected",
        "WSL2 Ubuntu",
        "Ubuntu WSL",
        "Windows WSL",
        "under WSL",
        "using WSL",
        "/mnt/c/Users",
    )
)
CONTAINER = Sign(
    says=(
        "docker run",
        "podman run",
        "docker compose",
        "nvidia-container-cli",
        "kubectl",
        "NVIDIA Deep Learning Container License",
        "Use the NVIDIA Container Toolkit to start this container",
    )
)
APPTAINER = Sign(
    says=(
        *(f"{name} {verb}" for name in ("apptainer", "singularity") for verb in ("run", "exec", "shell")),
        ".singularity.d/libs",
        "Converting SIF file",
        "Could not find any nv files on this host",
    )
)
HAS_CUDA_EXTRA = Sign(says=("tensorflow[and-cuda", "nvidia-cudnn-cu", "site-packages/nvidia/cu"))
OUR_VENV = Sign(says=("/opt/tfgpu",))
PYTORCH = Sign(says=("-packages/torch/", "torch.cuda", "torch._C", "pytorch/c10", "current PyTorch install"))
JAX = Sign(says=("-packages/jax", "jax._src", "jax_plugins", "jaxlib"))
TENSORFLOW_RAN = Sign(
    says=(
        *TENSORFLOW_LOGGED.says,
        "-packages/tensorflow",
        "import tensorflow",
        "tensorflow.python",
        "dso_loader.cc",
        "cudart_stub.cc",
        "TensorFlow version",
        "TF version",
    )
)
PLACEMENT = Sign(
    says=("/job:localhost/replica:#/task", "/job:worker/replica:#/task", "/job:chief/replica:#/task")
)

SIGNS = (
    *DRIVER_LOADS,
    CUDNN_LOADED,
    MODULE_MATCHES,
    BOUND_TO_VFIO,
    NVIDIA_MAKE_LOG,
    FABRIC_READY,
    NO_NVSWITCH,
    TRAINING_WENT_ON,
    APT_WENT_ON,
    POD_SCHEDULED,
    GATE_PASSED,
    TENSORFLOW_LOGGED,
    WINDOWS,
    WINDOWS_PATH,
    DLL,
    LINUX,
    WSL,
    CONTAINER,
    APPTAINER,
    NVIDIA_ADDRESS,
    HAS_CUDA_EXTRA,
    OUR_VENV,
    PYTORCH,
    JAX,
    TENSORFLOW_RAN,
    LICENSED,
    KEY_STILL_ACCEPTED,
    OP_FAILED,
    IMPORT_FAILED,
)
