"""Errors that many causes share. Alone, they are unrecognised."""

from ...stack import xids
from .message import Symptom, xid_among
from .signs import POD_SCHEDULED
from .translated import DPKG_CLOSING_LIST

_LIBRARY_CAUSES = (
    "gpu-out-of-memory",
    "gpu-busy",
    "gpu-fell-off-bus",
    "gpu-hardware-error",
    "driver-too-old",
    "driver-library-missing",
    "cuda-library-missing",
    "compute-capability-unsupported",
)
_COMPILER_CAUSES = ("libdevice-missing", "ptxas-missing", "ptxas-incompatible")

CUBLAS_FAILED = Symptom(
    _LIBRARY_CAUSES,
    "cuBLAS failed, and the log does not say why. Most often the GPU's memory is full: look at `nvidia-smi`, "
    "and set TF_FORCE_GPU_ALLOW_GROWTH=true.",
    says=(
        "failed to create cublas handle",
        "Failure to initialize cublas may be due to OOM",
        "failed BLAS call, see log for details",
        "CUBLAS_STATUS_NOT_INITIALIZED",
        "CUBLAS_STATUS_EXECUTION_FAILED",
        "Blas ... GEMM launch failed",
        "Blas ... GEMV launch failed",
        "without BLAS support",
        "No BLAS support for stream",
        "No blas support in stream",
        "Failed to initialize BLAS support",
    ),
)
CUDNN_FAILED = Symptom(
    (*_LIBRARY_CAUSES, "cudnn-missing", "cudnn-version-mismatch"),
    "cuDNN failed, and the log does not say why. Look above it for a line about cuDNN's version, which a notebook "
    "may show only in its server's log. If there is none, the GPU's memory is probably full: set "
    "TF_FORCE_GPU_ALLOW_GROWTH=true.",
    says=(
        "Could not create cudnn handle",
        "could not destroy cudnn handle",
        "cudnn library could not create a handle",
        "Failed to get convolution algorithm",
        "No DNN in stream executor",
        "No DNN support for stream",
        "DNN library is not found",
        "DNN library initialization failed",
        "Fail to find the dnn implementation",
        "No algorithm worked",
        "cuDNN launch failure",
        "CUDNN_STATUS_EXECUTION_FAILED",
        "Check failed: stream->parent()->GetConvolveAlgorithms",
    ),
)
COMPILATION_FAILED = Symptom(
    (*_COMPILER_CAUSES, "driver-too-old", "compute-capability-unsupported"),
    "A kernel could not be compiled. The usual reason is a missing libdevice or ptxas, named further up.",
    says=(
        "JIT compilation failed",
        "Generating device code failed",
        "ptxas returned an error during compilation",
        "OP_REQUIRES failed at xla_ops.cc",
        "Failed to load PTX text as a module",
        "Autotuner could not compile any configs",
        "Failed to compile PTX",
    ),
)
LAUNCH_FAILED = Symptom(
    (*_LIBRARY_CAUSES, *_COMPILER_CAUSES),
    "A kernel did not load. The usual reason is a GPU that this TensorFlow was not built for.",
    says=("CUDA_ERROR_INVALID_HANDLE", "Failed to load in-memory CUBIN", "'cuLaunchKernel( ... failed with"),
)
OTHER_MODULE_FAILED = Symptom(
    ("disk-full", "kernel-headers-missing"),
    "DKMS failed to build a module that is not NVIDIA's. That can still stop apt: fix or remove that module.",
    says=("Consult /var/lib/dkms",),
    after=r"^/(?!nvidia)\w",
)

SYMPTOMS = (
    OTHER_MODULE_FAILED,
    CUBLAS_FAILED,
    CUDNN_FAILED,
    COMPILATION_FAILED,
    LAUNCH_FAILED,
    Symptom(
        _COMPILER_CAUSES,
        "XLA cannot compile one of the model's ops, and on a GPU Keras 3 uses XLA unasked. Pass `jit_compile=False` "
        "to `compile`, or to the `tf.function`.",
        says=("Detected unsupported operations when trying to compile graph",),
    ),
    Symptom(
        ("cudnn-missing",),
        "cuDNN 8 for Windows needs zlib, and does not bring it: put a 64-bit zlibwapi.dll in a directory on PATH.",
        says=("Could not locate zlibwapi.dll",),
    ),
    Symptom(
        ("gpu-fell-off-bus", "gpu-hardware-error"),
        "A kernel crashed. That is a bug in an op, or a faulty GPU: look for Xid lines in `sudo dmesg`.",
        says=(
            "CUDA_ERROR_ILLEGAL_ADDRESS",
            "CUDA_ERROR_ILLEGAL_INSTRUCTION",
            "CUDA_ERROR_LAUNCH_FAILED",
            "CUDA_ERROR_LAUNCH_TIMEOUT",
            "CUDA_ERROR_MISALIGNED_ADDRESS",
            "an illegal memory access was encountered",
            "unspecified launch failure",
        ),
    ),
    Symptom(
        ("gpu-fell-off-bus", "gpu-hardware-error"),
        "The driver reported an Xid that does not by itself mean faulty hardware. 13, 31 and 43 usually come "
        "from a bug in the program.",
        says=("Xid",),
        after=rf"(?=PCI:)(?!{xid_among(xids.WORRYING)})",
    ),
    Symptom(
        ("gpu-fell-off-bus", "gpu-hardware-error", "gpu-init-failed", "proprietary-module-required"),
        "nvidia-smi cannot read the GPU: `sudo dmesg | grep NVRM` says why.",
        says=("Unable to determine the device handle for", "GPU requires reset"),
    ),
    Symptom(
        ("gpu-fell-off-bus", "gpu-hardware-error"),
        "nvidia-smi cannot read the GPU's sensors: look for Xid lines in `sudo dmesg`.",
        # A card with no fan sensor shows it in the first column for good, so only the power column counts.
        says=("#C P# ERR! / #W",),
        before=r"\d",
    ),
    Symptom(
        says=("Process finished with exit code", "Process completed with exit code", "Exited with exit code"),
        after=r"[1-9]",
    ),
    Symptom(
        hint="A notebook hides what the process printed as it died. Run the code as a script, and explain that output.",
        says=("The kernel appears to have died", "The Kernel crashed while executing code"),
    ),
    Symptom(
        hint="No node offers a free GPU. Look for nvidia.com/gpu in `kubectl describe node`; if it is absent or 0, "
        "explain the log of NVIDIA's device plugin on that node.",
        says=("Insufficient nvidia.com/gpu",),
        void_with=(POD_SCHEDULED,),
    ),
    Symptom(says=("make",), after=r"^(?:\[\d{1,3}\])?: \*\*\* "),
    Symptom(says=("nvidia-container-cli",), after=r"^(?:\.real)?: [\w\s]{0,40}error:"),
    Symptom(says=("Result = FAIL",), after=r"^(?![a-z])"),
    Symptom(
        says=(
            "Check failed: CUDA_SUCCESS",
            "Check failed: error == cudaSuccess",
            "CUDA error at ... code=",
            "Error importing tensorflow",
            "libtensorflow could not be loaded",
            "python: command not found",
            "can't open file ... [Errno",
            "error while loading shared libraries",
            "failed because the control process exited with error",
            "Error response from daemon",
            "nvidia: probe of ... failed with error",
            "probe with driver nvidia failed",
            "update-initramfs: failed for",
            "Failed to load the native TensorFlow runtime",
            "no supported devices found for platform CUDA",
            "Failed to create session",
            "Graph execution error",
            "Segmentation fault",
            "(core dumped)",
            "terminate called after throwing",
            "Sub-process /usr/bin/dpkg returned an error code",
            *DPKG_CLOSING_LIST,
            "dpkg: error processing",
            "The list of sources could not be read",
            "Error running install command",
            "NVIDIA probe routine failed for",
        )
    ),
)
