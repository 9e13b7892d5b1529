"""Observe the host and run the probes that the chosen checks need."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType

from .checks.evidence import Evidence
from .checks.expectations import Expectations
from .host import interpreters, kernel, ownership, pci, state, system, toolkit, upgrades, wheel
from .model import Json
from .probes import (
    cuda_sample,
    driver_probe,
    interpreter_probe,
    library_probe,
    linking,
    nvml_probe,
    tensorflow_probe,
)
from .probes.runner import Launch, ProbeRun, Progress, probing

DEFAULT_TIMEOUT = 900.0
# TensorFlow warns that compiling its PTX for a newer GPU can take 30 minutes.
_TIMEOUT_WITH_COMPILING = 3600.0
# A driver that takes longer than this to start is hung; TensorFlow can be slow for good reasons.
_DRIVER_TIMEOUT = 180.0
_LARGEST_PTX_CACHE = str(4 << 30)
_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_HOME", "TF_MIN_GPU_MULTIPROCESSOR_COUNT")

# Waits for a probe.
Result = Callable[[], ProbeRun]
Start = Callable[[Launch, ModuleType, str, Json], Result]


@dataclass(frozen=True)
class Errand:
    python: str | None
    # The ids of the checks that will be judged.
    wanted: Collection[str]
    no_gpu: bool
    timeout: float
    expectations: Expectations
    progress: Progress | None


def gather(errand: Errand) -> Evidence:
    record = state.load()
    python = interpreters.named(errand.python) if errand.python else interpreters.default(record)
    account = ownership.account_for_python(python)
    theirs = Launch([python], errand.timeout, account, progress=errand.progress)
    ours = Launch(
        [sys.executable, "-I", "-S"], min(errand.timeout, _DRIVER_TIMEOUT), progress=errand.progress
    )
    evidence = Evidence(
        python=python,
        user=account.name if account else ownership.own_name(),
        no_gpu=errand.no_gpu,
        tensorflow_expected=bool(
            errand.python or "tensorflow-import" in errand.wanted or record.role("tensorflow")
        ),
        expectations=errand.expectations,
        state=record,
        environment={name: os.environ[name] for name in _VARIABLES if name in os.environ},
    )
    # Each probe starts as soon as it can, and what needs no probe is observed while they run.
    with contextlib.ExitStack() as running:
        start = partial(_start, running)
        nvml = _not_started if errand.no_gpu else start(ours, nvml_probe, "nvml", {})
        interpreter = start(theirs, interpreter_probe, "interpreter", {})
        evidence = replace(_with_system(evidence, errand.wanted), nvml=nvml())
        driver = _start_driver(start, evidence, ours)
        evidence = replace(evidence, interpreter=interpreter())
        libraries: Result = _not_started
        if folder := evidence.interpreter.values("interpreter").get("tensorflow"):
            installed = wheel.observe(folder)
            evidence = _with_wheel(evidence, installed)
            libraries = _start_libraries(start, evidence, replace(theirs, timeout=ours.timeout))
            evidence = _with_compilers(evidence, installed.site_packages)
        evidence = replace(evidence, driver=driver())
        launch, request = _tensorflow_order(evidence, errand, theirs)
        tensorflow = start(launch, tensorflow_probe, "import", request) if request else _not_started
        evidence = replace(_with_kernel(evidence), libraries=libraries())
        evidence = replace(evidence, tensorflow=_resumed(tensorflow(), launch, request))
    return _with_sample(evidence, theirs) if "cuda-sample" in errand.wanted else evidence


def _not_started() -> ProbeRun:
    return ProbeRun()


def _start(
    running: contextlib.ExitStack, launch: Launch, probe: ModuleType, step: str, request: Json
) -> Result:
    return running.enter_context(probing(launch, probe, step, request))


def _start_driver(start: Start, evidence: Evidence, launch: Launch) -> Result:
    """After NVML, so that CUDA can keep off a GPU that has no room for it."""
    if evidence.nvml.timed_out:
        return _not_started
    occupied = [card.bus_id for card in evidence.cards if card.why_busy]
    return start(launch, driver_probe, "libraries", {"no_gpu": evidence.no_gpu, "leave_alone": occupied})


def _start_libraries(start: Start, evidence: Evidence, launch: Launch) -> Result:
    """Load those that tell their version, and the others only to learn what is wrong with them."""
    names = [*evidence.cuda_sonames(), *evidence.cudnn_sonames()[:1]]
    winners = [(name, evidence.copies[name][0]) for name in names if evidence.copies[name]]
    versioned = [(name, path) for name, path in winners if name.startswith(library_probe.VERSIONED)]
    usual = start(launch, library_probe, "start", {"libraries": versioned})
    if linking.links_cleanly([path for _, path in winners], launch):
        return usual
    return start(launch, library_probe, "start", {"libraries": winners})


def _with_system(evidence: Evidence, wanted: Collection[str]) -> Evidence:
    secure_boot = system.secure_boot()
    return replace(
        evidence,
        avx=system.has_avx(),
        outer_system=system.outer_system(),
        secure_boot=secure_boot,
        trusted_keys=kernel.trusted_keys() if secure_boot else None,
        exposed_packages=upgrades.exposed_driver_packages() if "upgrades" in wanted else None,
        nvcc=toolkit.find_nvcc(evidence.state.role("cuda_toolkit").get("nvcc")),
        nvcc_on_path=toolkit.nvcc_on_path(),
        host_compiler=toolkit.find_host_compiler(evidence.state.role("gcc").get("compiler")),
    )


def _with_kernel(evidence: Evidence) -> Evidence:
    """After the driver's probes, which can load the module, make its device files and add to the log."""
    return replace(
        evidence,
        pci_gpus=pci.gpus(),
        nvswitch=pci.has_nvswitch(),
        kernels=kernel.observe(),
        kernel_log=None if evidence.no_gpu else kernel.driver_messages(),
        device_files=kernel.device_files(),
    )


def _with_wheel(evidence: Evidence, installed: wheel.Wheel) -> Evidence:
    """The libraries that this TensorFlow would find."""
    evidence, prefix = (
        replace(evidence, wheel=installed),
        evidence.interpreter.values("interpreter")["prefix"],
    )
    copies = wheel.library_copies(installed, prefix, evidence.cuda_sonames(), evidence.cudnn_sonames())
    missing = [soname for soname, paths in copies.items() if not paths]
    return replace(evidence, copies=copies, overlooked=wheel.in_nvidias_wheels(installed, missing))


def _with_compilers(evidence: Evidence, site_packages: str) -> Evidence:
    """What XLA would compile kernels with."""
    xla_flags = evidence.interpreter.values("interpreter")["xla_flags"]
    ptxas_copies = toolkit.ptxas_copies(xla_flags, site_packages)
    return replace(
        evidence,
        ptxas=toolkit.cuda_program(ptxas_copies[0]) if ptxas_copies else None,
        ptxas_copies=ptxas_copies,
        libdevice_copies=toolkit.libdevice_copies(xla_flags, site_packages),
    )


def _tensorflow_order(evidence: Evidence, errand: Errand, launch: Launch) -> tuple[Launch, Json]:
    """How to start the TensorFlow probe, and its request, which is empty if it is not to run."""
    names = [name for name in tensorflow_probe.ON_EACH_GPU if name in errand.wanted]
    is_wanted = names or {"tensorflow-import", "devices"} & set(errand.wanted)
    if not (evidence.wheel and is_wanted and (evidence.no_gpu or evidence.gpus)):
        return launch, {}
    shown, variables = evidence.usable_gpus, {}
    if len(shown) < len(evidence.gpus):  # TensorFlow would open the others too.
        shown = [gpu["gpu"] for gpu in evidence.working_gpus if gpu["gpu"] in shown]
        selected = evidence.environment.get("CUDA_VISIBLE_DEVICES")
        aliases = selected.split(",") if selected else [str(gpu["gpu"]) for gpu in evidence.gpus]
        variables["CUDA_VISIBLE_DEVICES"] = ",".join(aliases[gpu] for gpu in shown)
    if evidence.compiles_on_first_use:
        variables["CUDA_CACHE_MAXSIZE"] = os.environ.get("CUDA_CACHE_MAXSIZE", _LARGEST_PTX_CACHE)
        if launch.timeout == DEFAULT_TIMEOUT:
            launch = replace(launch, timeout=_TIMEOUT_WITH_COMPILING)
    workloads: list[tuple[str, int | None]] = [
        (name, gpu) for name in names for gpu in shown if name != "speed" or not evidence.is_shared(gpu)
    ]
    if tensorflow_probe.ALL_REDUCE in errand.wanted and not evidence.is_on_mig:
        workloads.append((tensorflow_probe.ALL_REDUCE, None))
    gpus = [gpu for gpu in evidence.gpus if gpu["gpu"] in shown]
    request = {"no_gpu": evidence.no_gpu, "gpus": gpus, "workloads": workloads}
    return replace(launch, variables=variables), request


def _resumed(run: ProbeRun, launch: Launch, request: Json) -> ProbeRun:
    """A workload that aborts the process must not keep the other GPUs and workloads from their turn."""
    steps, before = run.steps, 0
    while run.aborted and run.values("logical") and len(steps) > before:
        broken = {gpu for (name, gpu), step in steps.items() if step.error and name in tensorflow_probe.PROOF}
        left = [
            (name, gpu)
            for name, gpu in request["workloads"]
            if (name, gpu) not in steps
            and gpu not in broken
            and (gpu is not None or (not broken and len(request["gpus"]) > 1))
        ]
        if not left:
            break
        with probing(launch, tensorflow_probe, "import", {**request, "workloads": left}) as result:
            run = result()
        before, steps = len(steps), run.steps | steps
    return ProbeRun(steps)


def _with_sample(evidence: Evidence, launch: Launch) -> Evidence:
    nvcc = evidence.nvcc
    if not (nvcc and nvcc.version) or evidence.gpus_beyond(nvcc.version):
        return evidence
    capabilities = {
        gpu["gpu"]: gpu["capability"] for gpu in evidence.working_gpus if gpu["gpu"] in evidence.usable_gpus
    }
    compiler = evidence.state.role("gcc").get("compiler")
    programs = [nvcc.path, *([evidence.host_compiler.path] if evidence.host_compiler else [])]
    if launch.progress:
        launch.progress("cuda-sample")
    launch = replace(launch, account=ownership.account_for(*programs))
    return replace(evidence, sample=cuda_sample.build_and_run(nvcc.path, compiler, capabilities, launch))
