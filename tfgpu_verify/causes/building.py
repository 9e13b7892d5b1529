"""Causes in a build of TensorFlow from source."""

from .cause import Cause

CAUSES = (
    Cause(
        "build-wrong-tree",
        "The source that was cloned is not the TensorFlow of the plan.",
        "Check tfgpu_build_repository and tfgpu_build_ref.",
    ),
    Cause(
        "build-running",
        "An earlier build of TensorFlow is still running on the host.",
        "Run again when it has ended.",
    ),
    Cause(
        "build-out-of-memory",
        "The host's memory ran out during a build.",
        "Run again with a lower tfgpu_build_jobs (Bazel's --jobs), or add swap.",
    ),
    Cause(
        "bazel-version-mismatch",
        "This Bazel is not one that the source tree accepts.",
        "Use the one in the tree's .bazelversion, and check what tfgpu_build_bazel_mirror serves under that name.",
    ),
    Cause(
        "build-configure-failed",
        "TensorFlow's build did not accept the CUDA, cuDNN, compiler or Python that it was given.",
        "Read which in the log. Name the versions that this release was tested with, and check that the headers "
        "are installed.",
    ),
    Cause(
        "build-failed",
        "TensorFlow's build ended without a wheel.",
        "Read the first ERROR in the log. tfgpu_build_bazel_flags adds flags, and tfgpu_build_repository takes a "
        "patched tree.",
    ),
)
