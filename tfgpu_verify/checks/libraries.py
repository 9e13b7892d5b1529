"""The installed TensorFlow and what it will load, judged without importing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ..model import Finding, dotted, numbers
from ..stack import cuda
from ..stack.gpus import TURING
from .evidence import Evidence
from .failures import failure

_NOT_NEEDED = Finding("skip", "there is no TensorFlow 2 to need it")


def cpu(evidence: Evidence) -> Iterator[Finding]:
    if evidence.avx is None:
        yield Finding("skip", "not an x86 CPU")
    elif evidence.avx or evidence.tensorflow.values("import"):
        yield Finding("pass", "has AVX" if evidence.avx else "lacks AVX, which this build does without")
    else:
        yield Finding("fail", "the CPU lacks AVX", "cpu-lacks-avx")


def tensorflow(evidence: Evidence) -> Iterator[Finding]:
    step, wheel = evidence.interpreter.steps["interpreter", None], evidence.wheel
    if wheel is None:
        missing = Finding("fail", f"{evidence.python} has no TensorFlow", "tensorflow-missing")
        problem = failure(step, otherwise="tensorflow-missing") if step.error else missing
        yield problem if evidence.tensorflow_expected else problem.as_warning()
    elif wheel.is_cuda_build is False:
        yield Finding("fail", f"TensorFlow {wheel.version} in {wheel.folder} has no CUDA", "cpu-only-build")
    else:
        built = f", built for CUDA {evidence.wheel_cuda}" if evidence.wheel_cuda else ""
        yield Finding("pass", f"{wheel.version or 'a source tree'} on Python {step.values['version']}{built}")


def _problem(evidence: Evidence, soname: str) -> str | None:
    if evidence.mapped_file(soname):
        return None
    if not evidence.copies[soname]:
        return f"{soname} is missing"
    step = evidence.libraries.step(soname)
    return f"{soname} does not load ({step.error})" if step and step.error else None


def _libraries(evidence: Evidence, sonames: list[str], cause: str) -> Finding:
    if not sonames:
        return Finding("skip", "there is no TensorFlow whose needs are known")
    files = {name: evidence.mapped_file(name) or next(iter(evidence.copies[name]), None) for name in sonames}
    shadowed = _shadowed({name: evidence.copies[name] for name in sonames})
    details = {"files": files, "shadowed": shadowed}
    losers = _places(path for paths in shadowed.values() for path in paths)
    if problems := [problem for name in sonames if (problem := _problem(evidence, name))]:
        if unsearched := [path for path in evidence.overlooked if PurePosixPath(path).name in sonames]:
            problems.append(f"TensorFlow does not look in {PurePosixPath(unsearched[0]).parent}")
        return Finding("fail", "; ".join(problems), cause, details=details)
    version = evidence.library_version(sonames)
    places = " and ".join(_places(filter(None, files.values())))
    return Finding("pass", f"{version or 'all'} from {places}{_ahead_of(losers)}", details=details)


def _shadowed(copies: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: paths[1:] for name, paths in copies.items() if paths[1:]}


def _ahead_of(losers: list[str]) -> str:
    return f", and shadows {' and '.join(losers)}" if losers else ""


def _places(paths: Iterable[str]) -> list[str]:
    """NVIDIA's wheels have a folder each, and count as one place."""
    folders = (str(PurePosixPath(path).parent) for path in paths)
    return list(dict.fromkeys("".join(folder.partition("site-packages/nvidia")[:2]) for folder in folders))


def cuda_libraries(evidence: Evidence) -> Iterator[Finding]:
    finding = _libraries(evidence, evidence.cuda_sonames(), "cuda-library-missing")
    # TensorFlow lists no GPU unless it has all that it needs, so here our list was too long.
    yield finding.as_warning() if finding.status == "fail" and evidence.tensorflow_lists_gpus else finding


def cudnn(evidence: Evidence) -> Iterator[Finding]:
    sonames = evidence.cudnn_sonames()
    finding = _libraries(evidence, sonames, "cudnn-missing")
    version = evidence.library_version(sonames)
    if finding.status == "pass" and version and (mismatch := _cudnn_mismatch(evidence, version)):
        summary = f"{mismatch}: {finding.summary}"
        finding = replace(finding, status="fail", summary=summary, cause="cudnn-version-mismatch")
    convolved = evidence.gpus and all(
        evidence.tensorflow.values("convolution", gpu["gpu"]) for gpu in evidence.working_gpus
    )
    yield finding.as_warning() if finding.status == "fail" and convolved else finding


def _cudnn_mismatch(evidence: Evidence, version: str) -> str | None:
    series, release = numbers(version)[:2], evidence.release
    # A build from conda or from source may have had an older cuDNN than the published wheel.
    is_published = evidence.wheel and evidence.wheel.is_published
    if (
        release
        and is_published
        and series[:1] == numbers(release.cudnn)[:1]
        and series < numbers(release.cudnn)
    ):
        return f"cuDNN {version} is older than the {release.cudnn} that TensorFlow was built on"
    for gpu in evidence.working_gpus:
        if numbers(gpu["capability"]) < TURING and series > cuda.LAST_CUDNN_BEFORE_TURING:
            return f"cuDNN {version} has dropped {gpu['name']}; {dotted(cuda.LAST_CUDNN_BEFORE_TURING)} is the last"
    return None


def compatibility(evidence: Evidence) -> Iterator[Finding]:
    """TensorFlow lists a GPU even when it has no code for it, or the driver is too old."""
    wheel, release, built_for = evidence.wheel, evidence.release, evidence.wheel_cuda
    if not (wheel and built_for):
        yield Finding("skip", "there is no TensorFlow whose needs are known")
        return
    lowest = min(wheel.capabilities, default=release.lowest_capability if release else (0, 0))
    newest_cuda = evidence.driver.values("init").get("newest_cuda", "")
    for gpu in evidence.working_gpus:
        index, capability = gpu["gpu"], gpu["capability"]
        if numbers(newest_cuda) < numbers(cuda.compatible_series(built_for)):
            summary = f"the driver runs CUDA up to {newest_cuda}, and TensorFlow needs {built_for}"
            finding = Finding("fail", summary, "driver-too-old", index)
        elif numbers(capability) < lowest:
            summary = (
                f"{gpu['name']} has compute capability {capability}, and the wheel starts at {dotted(lowest)}"
            )
            finding = Finding("fail", summary, "compute-capability-unsupported", index)
        else:
            finding = Finding(
                "pass", f"the wheel suits compute capability {capability} and the driver", gpu=index
            )
        yield (
            finding.as_warning()
            if finding.status == "fail" and evidence.tensorflow.values("training", index)
            else finding
        )


def _compiles_kernels(evidence: Evidence) -> bool:
    return evidence.wheel is not None and numbers(evidence.wheel.version or "2") >= (2,)


def ptxas(evidence: Evidence) -> Iterator[Finding]:
    found, copies = evidence.ptxas, evidence.ptxas_copies
    details = {"files": {"ptxas": copies[0]}, "shadowed": _shadowed({"ptxas": copies})} if copies else {}
    if not _compiles_kernels(evidence):
        yield _NOT_NEEDED
    elif not (found and found.version):
        yield Finding("warn", f"{found.path} does not run" if found else "none is found", "ptxas-missing")
    elif unfit := evidence.gpus_beyond(found.version):
        summary = f"{found.path} ({found.version}) cannot compile for {unfit}{_ahead_of(copies[1:])}"
        yield Finding("warn", summary, "ptxas-incompatible", details=details)
    else:
        yield Finding("pass", f"{found.version} at {found.path}{_ahead_of(copies[1:])}", details=details)


def libdevice(evidence: Evidence) -> Iterator[Finding]:
    copies = evidence.libdevice_copies
    if not _compiles_kernels(evidence):
        yield _NOT_NEEDED
    elif copies:
        details = {"files": {"libdevice": copies[0]}, "shadowed": _shadowed({"libdevice": copies})}
        yield Finding("pass", f"{copies[0]}{_ahead_of(copies[1:])}", details=details)
    else:
        yield Finding("warn", "none is found, so ops such as sqrt and exp may fail", "libdevice-missing")
