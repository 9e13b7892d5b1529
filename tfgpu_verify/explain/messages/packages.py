"""What Python, pip and conda print when packages do not suit each other."""

from functools import partial

from .message import Rule, Weight
from .signs import IMPORT_FAILED, LINUX, WINDOWS, WINDOWS_PATH, WSL

_NO_MODULE = ("No module named",)
_DEPENDENCIES = (
    "numpy|absl|google|wrapt|gast|astunparse|opt_einsum|termcolor|flatbuffers|ml_dtypes|h5py|six|packaging"
    "|typing_extensions|keras(?!\\.)|optree|namex|rich|requests"
)
_REINSTALL = "Run `python -m pip install --upgrade tensorflow==VERSION` with the version that you have"
_mismatch = partial(Rule, "python-dependency-mismatch")
_NO_WHEEL = ("No matching distribution found for", "Could not find a version that satisfies the requirement")
_extra_is_for_linux = partial(
    _mismatch,
    detail="The extra `and-cuda` needs wheels that NVIDIA makes only for Linux.",
    fix="On Windows, install it inside WSL2 for the GPU. On macOS, or for the CPU, install plain `tensorflow`. On "
    "Linux, check that pip's index has NVIDIA's wheels.",
)

RULES = (
    Rule("tensorflow-missing", says=_NO_MODULE, after=r"tensorflow(?![._]\w|js)"),
    Rule("tensorflow-missing", says=("Package(s) not found: tensorflow",), after=r"^(?![-_])"),
    Rule("tensorflow-gpu-removed", says=('The "tensorflow-gpu" package has been removed',)),
    Rule(
        "tensorflow-gpu-removed",
        Weight.LIKELY,
        says=("tensorflow-gpu-2.12.0.tar.gz",),
        beside=("error",),
    ),
    # An earlier version is there, for an earlier Python.
    Rule(
        "tensorflow-gpu-removed",
        says=tuple(f"{words} tensorflow-gpu" for words in _NO_WHEEL),
        after=r"^ [=>~]= 2\.(?:1[2-9]|[2-9]\d)",
    ),
    Rule(
        "conda-sees-no-driver",
        says=(
            "nothing provides __cuda",
            "__cuda ... which is missing on the system",
            "Virtual package '__cuda' does not",
        ),
    ),
    Rule("libstdcxx-too-old", says=("version `GLIBCXX_#' not found", "version `CXXABI_#' not found")),
    _mismatch(
        detail="A package was built for a newer C library than this system's.",
        fix="glibc cannot be upgraded alone: use an older release of that package, a newer system, or a container.",
        says=("ImportError ... version `GLIBC_#' not found",),
    ),
    _mismatch(
        detail="This TensorFlow, or a package beside it, was built for NumPy 1.",
        fix="Run `python -m pip install 'numpy<2'`, or move to TensorFlow 2.18 or later and upgrade that package.",
        says=(
            "compiled using NumPy 1.x cannot be run in",
            "the easiest solution will be to downgrade to 'numpy<2'",
            "_ARRAY_API not found",
            "numpy.dtype size changed, may indicate binary incompatibility. Expected # from C header",
            "was removed in the NumPy 2.0 release",
        ),
        unless=("RuntimeWarning: numpy.dtype size changed",),
    ),
    _mismatch(
        detail="This TensorFlow cannot be imported with NumPy 2.6.",
        fix="Run `python -m pip install 'numpy<2.6'`.",
        says=("'builtin_function_or_method' object has no attribute '_tf_api_names'",),
    ),
    _mismatch(
        detail="This code is for an older protobuf.",
        fix="Upgrade the package that holds the traceback's last `_pb2.py` file. If that is a TensorFlow before 2.10, "
        "run `python -m pip install 'protobuf<3.21'` instead; current releases need a newer protobuf.",
        says=("Descriptors cannot not be created directly", "Descriptors cannot be created directly"),
    ),
    _mismatch(
        detail="protobuf does not suit this TensorFlow, or a package beside it.",
        fix=f"{_REINSTALL}, which brings a protobuf that suits it. If the error names a gencode version, protobuf "
        "must be at least that.",
        says=(
            "cannot import name ... from 'google.protobuf",
            "Detected mismatched Protobuf Gencode/Runtime",
            "Detected incompatible Protobuf Gencode/Runtime",
            "runtime_version.VersionError",
            "of the Protocol Buffer runtime library",
            "expected bytes, Descriptor found",
            "unexpected keyword argument 'serialized_options'",
            "module 'google.protobuf ... has no attribute",
            "__init__() got an unexpected keyword argument 'syntax'",
            "from google.protobuf ... ImportError: cannot import name",
        ),
    ),
    _mismatch(
        detail="This code uses what later versions of NumPy removed.",
        fix="Install `numpy<1.24` for np.object and its like, or `numpy<1.20` for TensorFlow before 2.5.",
        says=(
            "`np.object` was a deprecated alias",
            "Cannot convert a symbolic Tensor ... to a numpy array",
        ),
    ),
    _mismatch(
        detail="NumPy is not the one that a package was built for.",
        fix=f"{_REINSTALL}, which brings a NumPy that suits it. Before 2.18, add `'numpy<2'`.",
        says=(
            "ValueError: numpy.dtype size changed",
            "ValueError: numpy.ndarray size changed",
            "multiarray failed to import",
            "umath failed to import",
            "initialization of _pywrap ... raised unreported exception",
            "module compiled against API version",
            "module compiled against ABI version",
            "AttributeError: module 'numpy' has no attribute",
            "Unable to convert function return value to a Python type! The signature was () -> handle",
        ),
    ),
    _mismatch(
        detail="TensorFlow imports JAX if it is there, and the two want different versions of ml_dtypes.",
        fix="Run `python -m pip uninstall jax jaxlib` if you do not use them, or upgrade TensorFlow and JAX together.",
        says=(
            "JAX requires ml_dtypes version",
            "but this version of jax requires",
            "AttributeError: module 'ml_dtypes' has no attribute",
        ),
    ),
    _mismatch(
        fix=f"{_REINSTALL}, which brings back the packages that it needs.",
        says=(
            "AttributeError: module 'gast' has no attribute",
            "cannot import name ... from 'typing_extensions'",
            "Keras cannot be imported. Check that it is installed",
        ),
    ),
    _mismatch(
        fix=f"{_REINSTALL}, which brings back the packages that it needs.",
        says=_NO_MODULE,
        after=rf"(?:{_DEPENDENCIES})(?![a-z_])",
    ),
    _mismatch(
        detail="Python 3.12 dropped distutils and imp, and its venvs have no setuptools.",
        fix="Run `python -m pip install 'setuptools<81'`. Code that needs `imp` needs Python 3.11 or earlier.",
        says=_NO_MODULE,
        after=r"(?:distutils|imp|pkg_resources|setuptools)(?![a-z_])",
    ),
    _mismatch(
        detail="That TensorFlow has no wheel for this Python or this platform.",
        fix="Make the environment with a 64-bit Python that `tfgpu-verify plan --tensorflow VERSION` names, or take "
        "one of the versions that pip lists.",
        says=(
            *(f"{words} tensorflow" for words in _NO_WHEEL),
            "tensorflow ... is not a supported wheel on this platform",
        ),
    ),
    _extra_is_for_linux(says=tuple(f"{words} nvidia ... and-cuda" for words in _NO_WHEEL)),
    _extra_is_for_linux(
        says=("tensorflow[and-cuda] # depends on nvidia-nccl",),
        only_with=(WINDOWS, WINDOWS_PATH),
        void_with=(WSL, LINUX),
    ),
    _mismatch(
        fix="Loosen one of the pins that the resolver lists, or give the two packages an environment each.",
        says=("No solution found when resolving", "ResolutionImpossible"),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="conda found no set of packages that fit each other and this Python.",
        fix="Make a fresh environment from conda-forge alone, and let the solver choose Python's version.",
        says=(
            "LibMambaUnsatisfiableError",
            "Could not solve for environment specs",
            "UnsatisfiableError: The following",
        ),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="Windows could not load TensorFlow's own library. A CPU without AVX gives the same error.",
        fix="Install the current Microsoft Visual C++ Redistributable (x64), use a 64-bit Python, and import "
        "TensorFlow before other packages, which may load an older msvcp140.dll.",
        says=(
            "DLL load failed while importing _pywrap",
            "pywrap_tensorflow ... ImportError: DLL load failed",
        ),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="The code was written for TensorFlow 1.",
        fix="Use `import tensorflow.compat.v1 as tf` with `tf.disable_v2_behavior()`. `tf.contrib` needs 1.15.",
        says=(
            "No module named 'tensorflow.contrib",
            *(
                f"module 'tensorflow' has no attribute '{name}"
                for name in ("placeholder", "Session", "contrib")
            ),
        ),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="A compiled op or plugin was built for another TensorFlow.",
        fix="Install the release of the package in that path which matches TensorFlow's version, or build it again.",
        says=("undefined symbol: _ZN10tensorflow", "undefined symbol: _ZN3tsl"),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="The code or a package was written for another TensorFlow, or two TensorFlows share a directory.",
        fix="Install one TensorFlow, of the version that the code was written for, in a fresh environment.",
        says=(
            "module 'tensorflow' has no attribute",
            "No module named 'tensorflow.python",
            "No module named 'tensorflow.compat",
            "No module named 'tensorflow.keras",
            "cannot import name ... from 'tensorflow.python",
        ),
    ),
    _mismatch(
        Weight.LIKELY,
        detail="A package expects another version of JAX.",
        fix="Install the jax and jaxlib that this package asks for, both at one version.",
        says=("No module named 'jax",),
        after=r"^\.\w",
    ),
    _mismatch(
        Weight.WARNING,
        fix="Install the versions that pip's lines ask for; `python -m pip check` lists them again.",
        says=(
            "tensorflow # requires ... which is incompatible",
            "tensorflow # has requirement ... which is incompatible",
        ),
        fatal_with=(IMPORT_FAILED,),
    ),
    _mismatch(Weight.WARNING, says=("pip's dependency resolver does not currently take into account",)),
    _mismatch(
        Weight.WARNING,
        fix="The import goes on. `python -m pip install 'protobuf<6'` ends the message.",
        says=("'MessageFactory' object has no attribute 'GetPrototype'",),
    ),
)
