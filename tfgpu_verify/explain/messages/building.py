"""What TensorFlow's ./configure, Bazel and their compilers print."""

from .message import Rule, Weight

_FAILED = Rule(
    "build-failed", Weight.LIKELY, says=("Build did NOT complete successfully", "The build ended with status")
)

RULES = (
    Rule(
        "build-out-of-memory",
        says=(
            "Killed signal terminated program cc1plus",
            "Killed (program cc1plus)",
            "cc1plus: out of memory allocating",
            "error: unable to execute command: Killed",
            "failed: (Killed)",
        ),
        only_with=(_FAILED,),
    ),
    Rule(
        "build-out-of-memory",
        says=("nvcc error ... died due to signal",),
        after=r"9(?!\d)",
        only_with=(_FAILED,),
    ),
    Rule(
        "build-out-of-memory",
        says=("bazel ran out of memory and crashed", "The build ended with status 137 (killed)"),
    ),
    Rule("build-out-of-memory", Weight.LIKELY, says=("Server terminated abruptly (error code",)),
    Rule(
        "bazel-version-mismatch",
        says=(
            "Please downgrade your bazel installation",
            "Please upgrade your bazel installation",
            "The project you're trying to build requires Bazel",
            "Current Bazel version is ... expected at least",
        ),
    ),
    Rule(
        "build-configure-failed",
        Weight.LIKELY,
        says=(
            "times in a row. Assuming to be a scripting mistake",
            "Cuda Configuration Error",
            "Python Configuration Error",
            "Could not find requirements_lock.txt file matching",
            "TensorFlow's configure script failed",
        ),
    ),
    Rule(
        "build-configure-failed",
        fix="Give Bazel `--config=cuda_wheel`, after `--config=cuda`.",
        says=("TF wheel shouldn't be built with CUDA dependencies",),
    ),
    _FAILED,
)
