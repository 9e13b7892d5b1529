"""What TensorFlow and Python print about the build and the devices."""

from .message import Rule, Weight
from .signs import GPU_USABLE

NO_GPU_LISTED = Rule(
    "placed-on-cpu",
    Weight.LIKELY,
    detail="TensorFlow has no GPU, and this log does not say why. `tfgpu-verify` on the host does.",
    says=(
        "Device mapping: no known devices",
        "No GPU devices available on machine",
        "SystemError: GPU device not found",
    ),
    mended_by=GPU_USABLE,
)
NO_GPU_COUNTED = Rule(
    "placed-on-cpu",
    Weight.LIKELY,
    detail=NO_GPU_LISTED.detail,
    says=("GPUs Available", "GPU available", "Num GPUs", "physical_devices('GPU"),
    after=r"^(?:['\")]{2,4}|\(\)\)?|:)[*`\s]{0,40}(?:(?<=[:\s])0(?![\d.:,])|(?:# )?\[ \]|False)",
    mended_by=GPU_USABLE,
)
ONLY_CPU_LISTED = Rule(
    "placed-on-cpu",
    Weight.WARNING,
    detail="This list of devices has no GPU, which is a fault unless only CPUs were asked for.",
    says=("PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU",),
    after=r"^'\)\]",
    void_with=GPU_USABLE,
)
MISPLACED = Rule(
    "explicit-placement-failed",
    Weight.LIKELY,
    says=(
        "Cannot assign a device for operation",
        "Cannot assign a device to node",
        "Could not satisfy device specification",
        "Could not satisfy explicit device specification",
        "was explicitly assigned to ... but available devices are",
        "RuntimeError: /job ... unknown device",
        "RuntimeError: Error copying tensor to device ... unknown device",
        "No OpKernel was registered to support Op ... Registered devices",
        "'visible_device_list' listed an invalid",
    ),
)

RULES = (
    Rule(
        "cpu-lacks-avx",
        says=(
            "was compiled to use ... instructions, but these aren't available",
            "built using AVX instructions, which",
        ),
    ),
    Rule(
        "cpu-lacks-avx",
        Weight.LIKELY,
        detail="`grep -c avx /proc/cpuinfo` prints 0 if so.",
        says=(
            "Illegal instruction",
            "illegal hardware instruction",
            "trap invalid opcode ... tensorflow",
            "Ungültiger Maschinenbefehl",
            "Instruction non permise",
            "Instrucción ilegal",
        ),
        unless=("CUDA_ERROR_ILLEGAL_INSTRUCTION", "instruction was encountered", "Warp Exception"),
    ),
    Rule("cpu-lacks-avx", Weight.LIKELY, says=("SIGILL",), after=r"^(?![a-z])"),
    Rule(
        "cpu-lacks-avx",
        Weight.LIKELY,
        detail="Status 132 is an illegal instruction.",
        says=("exit code", "exited with code"),
        after=r"132(?!\d)",
    ),
    Rule(
        "cpu-only-build",
        says=(
            "appears to be a GPU, but CUDA is not enabled",
            "was not built with CUDA support",
            "was not built with GPU support",
            "is not built with CUDA",
            "TensorFlow GPU support is not available on native Windows",
            'Could not find registered platform with name: "cuda"',
        ),
        unless=("jaxlib", "torch", "opencv"),
    ),
    Rule(
        "cpu-only-build",
        says=("built with CUDA", "is_cuda_build", "built with GPU support", "CUDA build"),
        after=r"False",
    ),
    Rule(
        "cpu-only-build",
        Weight.WARNING,
        detail="This package has no CUDA.",
        says=("tensorflow-cpu", "tensorflow-intel"),
        after=r"(?:Version: )?\d\.\d",
        fatal_with=(NO_GPU_LISTED, NO_GPU_COUNTED, MISPLACED),
        void_with=GPU_USABLE,
    ),
    Rule("cpu-only-build", Weight.LIKELY, says=("support Op 'Cudnn",), beside=("<no registered kernels>",)),
    MISPLACED,
    NO_GPU_LISTED,
    NO_GPU_COUNTED,
    ONLY_CPU_LISTED,
)
