"""What is printed when CUDA's libraries, cuDNN or the compilers are absent or wrong."""

from dataclasses import replace

from .message import Rule, Weight
from .signs import CUDNN_LOADED, GPU_USABLE, TRAINING_WENT_ON
from .symptoms import COMPILATION_FAILED

NAME_FOLLOWS = (
    "Could not load dynamic library",
    "Could not dlopen library",
    "Couldn't open CUDA library",
    "Could not load library",
    "Could not locate",
    "Unable to load any of",
    "Failed to load library",
    "Failed to dlopen",
    "Library not loaded: @rpath",
    "ImportError: Could not find",
)
NAME_PRECEDES = (
    "cannot open shared object file",
    "not found (required by",
    "is not found or cannot be loaded",
)
_SUFFIX = r"(?:\.so(?:\.\d{1,4}){0,3}|[\d_]{0,9}\.dll|[.\d]{0,9}\.dylib)"
_CUDA_PARTS = "cudart|cublasLt|cublas|cufftw?|curand|cusolver|cusparse|nvJitLink|nvrtc(?:-builtins)?|nccl"
# cuDNN is there, and names the library that it cannot load.
_CUDNN_LACKS_ANOTHER = tuple(
    f".so. Error: {name}.so: cannot open" for name in ("libcuda", "libnvrtc", "libcublas")
)
# TensorRT is optional, and may be built for another CUDA than TensorFlow's.
_FOR_TENSORRT = r"libnvinfer[\w.]{0,30}\W{1,9} dlerror: [\w.-]{1,40}"
_NEWER_HEADERS = "nvcc fails so inside the headers of a gcc that is newer than it knows."
_FALLING_BACK = (
    "Relying on driver to perform ptx compilation",
    "Falling back to the GPU driver for PTX",
    "Falling back to the CUDA driver for PTX",
)
_NO_PTXAS = (
    "Failed to launch ptxas",
    "Couldn't find a suitable version of ptxas",
    "Couldn't find ptxas",
    "bin/ptxas not found",
    "No PTX compilation provider is available",
    "Failed to launch nvlink",
)
_WRONG_PTXAS = (
    "ptxas too old",
    "XLA requires ptxas version",
    "is not defined for option 'gpu-name'",
    "Unsupported .version ... current version is",
    "ptxas ... has a bug that we think can affect XLA",
    "ptxas ... does not support the target GPU architecture",
)


def _unloadable(rule: Rule, name: str) -> tuple[Rule, Rule]:
    library = f"({name}{_SUFFIX})"
    return (
        replace(rule, says=NAME_FOLLOWS, after=library),
        replace(rule, says=NAME_PRECEDES, before=library, unless_before=_FOR_TENSORRT),
    )


RULES = (
    Rule(
        "driver-library-missing",
        detail="cuDNN 8 asks for it as libcuda.so, a name that even a working driver may lack.",
        fix="Link libcuda.so to libcuda.so.1, in the directory that `ldconfig -p | grep libcuda` shows. In WSL, put "
        "/usr/lib/wsl/lib on LD_LIBRARY_PATH instead.",
        says=("Could not load library libcudnn ... Error: libcuda.so",),
        after=r"^: cannot open",
        mended_by=(TRAINING_WENT_ON,),
    ),
    *_unloadable(Rule("driver-library-missing", says=(), mended_by=GPU_USABLE), "(?:libcuda|nvcuda)"),
    *_unloadable(
        Rule("driver-library-missing", says=(), mended_by=GPU_USABLE),
        "libnvidia-(?:ml|fatbinaryloader|ptxjitcompiler)",
    ),
    *_unloadable(Rule("cuda-library-missing", says=(), mended_by=GPU_USABLE), f"(?:lib)?(?:{_CUDA_PARTS})"),
    # Releases before 1.14 create the GPU without cuDNN, so that mends nothing.
    *_unloadable(
        Rule("cudnn-missing", says=(), unless=_CUDNN_LACKS_ANOTHER, mended_by=(CUDNN_LOADED,)),
        "(?:lib)?cudnn[a-z_]{0,40}",
    ),
    Rule(
        "cuda-library-missing",
        detail="Its libraries come from different CUDA releases.",
        fix="Unset LD_LIBRARY_PATH, or take the system's CUDA off it, so that the environment's own copies load.",
        says=(
            "undefined symbol: __nvJitLink",
            "libcublas.so ... undefined symbol: cublasLt",
            "symbol cublasLt",
        ),
    ),
    Rule(
        "cuda-library-missing",
        Weight.LIKELY,
        detail="Import TensorFlow with TF_CPP_VMODULE=dso_loader=3 set to see which library it is.",
        says=(
            "Cannot dlopen some GPU libraries",
            "Cannot dlopen all CUDA libraries",
            "Error loading CUDA libraries. GPU will not be used",
        ),
        mended_by=GPU_USABLE,
    ),
    Rule(
        "cuda-library-missing",
        Weight.LIKELY,
        detail='Despite its words, "Could not find cuda drivers" is about libcudart, not the driver.',
        says=("Could not find cuda drivers on your machine",),
        mended_by=GPU_USABLE,
    ),
    Rule(
        "cuda-library-missing",
        says=(
            "Could not find any cuda.h matching version",
            "Could not find any cublas_api.h matching version",
            "Could not find any libcudart",
            "Could not find any libcublas",
            "Cannot find cuda library libcudart",
            "Cannot find cuda toolkit path",
            "Invalid path to CUDA # toolkit",
            "cannot find -lcudart",
            "cannot find -lcublas",
        ),
    ),
    Rule("cuda-library-missing", says=("Unable to load",), after=r"cu(?:BLAS|FFT|SOLVER|SPARSE)"),
    Rule(
        "cudnn-missing",
        says=(
            "cuDNN could not be found or could not be loaded",
            "could not find cudnnCreate in cudnn DSO",
            "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED",
            "Cannot load symbol cudnn",
            "Unable to load cuDNN",
            "Could not find any cudnn.h",
            "Could not find any libcudnn",
            "Cannot find cudnn.h",
            "Cannot find cuda library libcudnn",
            "Invalid path to cuDNN",
            "cudnn.h: No such file or directory",
            "cannot find -lcudnn",
        ),
    ),
    Rule(
        "cudnn-version-mismatch",
        says=(
            "Loaded runtime CuDNN library ... but source was compiled with",
            "Loaded cudnn library ... but source was compiled against",
            "CuDNN library needs to have matching major",
            "CUDNN_STATUS_VERSION_MISMATCH",
            "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH",
            "cuDNN version incompatibility",
            "cuDNN version mismatch. Running with version",
            "undefined symbol: cudnn",
            "cuDNN version detected from ... does not match TF_CUDNN_VERSION",
        ),
    ),
    Rule("cudnn-version-mismatch", says=("undefined symbol",), before=r"libcudnn[\w.]{0,40}"),
    Rule(
        "libdevice-missing",
        says=(
            "libdevice not found at",
            "libdevice is required by this HLO module but was not found",
            "libdevice.10.bc not found",
            "libdevice.compute ... .bc not found",
            "Cannot find libdevice.10.bc",
        ),
    ),
    Rule(
        "libdevice-missing",
        fix="Give clang a whole CUDA toolkit that it knows: `--cuda-path` names the directory that holds `nvvm`.",
        says=("cannot find libdevice for",),
    ),
    Rule(
        "libdevice-missing",
        Weight.WARNING,
        detail="It matters once a kernel needs libdevice, as exp, sqrt and most optimisers do.",
        says=("Can't find libdevice directory",),
        fatal_with=(COMPILATION_FAILED,),
    ),
    Rule("ptxas-missing", says=_NO_PTXAS, unless=_FALLING_BACK),
    Rule(
        "ptxas-missing",
        Weight.WARNING,
        detail="The driver compiles kernels instead, which serves all but XLA.",
        says=(
            *_NO_PTXAS,
            "Couldn't invoke ptxas",
            "Can't find ptxas binary",
            "Couldn't get ptxas/nvlink version string",
            "Couldn't invoke ... ptxas --version",
            "Couldn't get ptxas version",
        ),
        fatal_with=(COMPILATION_FAILED,),
    ),
    # LLVM says the same, and then no other ptxas would help.
    Rule(
        "ptxas-incompatible",
        says=("PTX .version # does not support .target",),
        unless=(*_FALLING_BACK, "LLVM ERROR", "Minimum required PTX version"),
        mended_by=(TRAINING_WENT_ON,),
    ),
    Rule("ptxas-incompatible", says=_WRONG_PTXAS, unless=_FALLING_BACK, mended_by=(TRAINING_WENT_ON,)),
    Rule(
        "ptxas-incompatible",
        Weight.WARNING,
        detail="The driver compiles kernels instead, which serves all but XLA.",
        says=(*_WRONG_PTXAS, "ptxas does not support CC"),
        fatal_with=(COMPILATION_FAILED,),
    ),
    Rule(
        "ptxas-incompatible",
        Weight.WARNING,
        detail="This ptxas is known to miscompile some kernels.",
        says=("You are using ptxas ... miscompile",),
    ),
    Rule(
        "gcc-unsupported",
        says=(
            "unsupported GNU version",
            "gcc versions later than # are not supported",
            "unsupported clang version",
            "clang version must be less than",
            "nvcc fatal ... Unsupported host compiler",
            "nvcc fatal ... Host compiler targets unsupported OS",
            "Failed to preprocess host compiler properties",
            "The version ... of the host compiler ... is not supported",
            "is greater than the maximum required version by CUDA",
        ),
    ),
    Rule(
        "gcc-unsupported",
        Weight.LIKELY,
        detail=_NEWER_HEADERS,
        says=(
            "std_function.h ... error: parameter packs not expanded",
            'error: identifier "_Float32" is undefined',
            'error: identifier "__builtin_ia32',
        ),
    ),
    Rule(
        "gcc-unsupported",
        Weight.LIKELY,
        detail="gcc is there without the g++ of the same version.",
        fix="Install the g++ of the version that `gcc --version` shows.",
        says=("error trying to exec 'cc1plus'", "cannot execute 'cc1plus'"),
    ),
    Rule(
        "gcc-unsupported",
        Weight.LIKELY,
        detail=_NEWER_HEADERS,
        says=("type_traits", "floatn.h", "floatn-common.h", "c++config.h"),
        # Only nvcc puts the line's number in brackets.
        after=r"^\(\d{1,5}\): error",
    ),
    Rule(
        "toolkit-broken",
        says=(
            "nvcc: command not found",
            "nvcc: not found",
            "'nvcc' is not recognized as",
            "nvcc: No such file or directory",
            "cicc: not found",
            "cuda_runtime.h: No such file or directory",
            "cuda.h: No such file or directory",
            "No CMAKE_CUDA_COMPILER could be found",
        ),
    ),
    Rule(
        "toolkit-broken",
        detail="This toolkit's math headers clash with glibc 2.41 and later, whatever the compiler.",
        fix="Move to a newer CUDA 13, or build in a container of an older system.",
        says=("mathcalls.h ... exception specification is incompatible",),
    ),
)
