"""Running tfgpu-verify on this machine, over the simulated GPU. The gate changes nothing."""

import json
import os
import subprocess
import sys

from tests.lab.remote import CHECKOUT
from tests.lab.simulated_gpu import build
from tests.lab.wheels import tensorflow_venv
from tfgpu_verify.checks import workloads
from tfgpu_verify.checks.evidence import Evidence
from tfgpu_verify.probes.results import ProbeRun, Step

COMMAND = (sys.executable, "-m", "tfgpu_verify")


def simulated(*folders, **settings):
    """An environment with the simulator, or with `folders` in its place, on the loader's path."""
    folders = folders or (build() / "driver", build() / "runtime")
    variables = {"LD_LIBRARY_PATH": ":".join(map(str, folders)), "PYTHONPATH": CHECKOUT, **settings}
    inherited = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return inherited | {name: str(value) for name, value in variables.items()}


def verify(*arguments, venv=None, environment=None, cwd=None, **settings):
    """The report at level quick, unless the arguments name another."""
    python = (venv or tensorflow_venv()) / "bin/python"
    command = [*COMMAND, "--format=json", "--level=quick", f"--python={python}", *arguments]
    environment = environment or simulated(**settings)
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, check=False)
    assert done.stderr == b""
    report = json.loads(done.stdout)
    assert done.returncode == (report["verdict"] == "fail" or "--require-proof" in arguments)
    return report


def outcome(report):
    return report["verdict"], report["cause"]


def entries(report, check):
    return [found for found in report["checks"] if found["id"] == check]


def statuses(report, check):
    return [found["status"] for found in entries(report, check)]


def with_start_up(folder, source, **settings):
    """An environment in which every Python but an isolated one first runs `source`."""
    (folder / "sitecustomize.py").write_text(f"import sys\nif sys.argv[0] == '-c':\n    exec({source!r})\n")
    return simulated(PYTHONPATH=f"{folder}:{CHECKOUT}", **settings)


def assert_workloads_hold_on_cpus(venv, folder, unavailable=(), environment=None):
    """Judge what the workloads measure on a CPU as if that were a GPU."""
    script, probes = CHECKOUT / "tests/lab/workloads_on_cpu.py", CHECKOUT / "tfgpu_verify/probes"
    variables = (environment or os.environ) | {"CUDA_VISIBLE_DEVICES": "", "KERAS_HOME": str(folder)}
    command = [venv / "bin/python", "-IB", script, probes]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    measured = json.loads(done.stdout.splitlines()[-1].replace("CPU:0", "GPU:0"))
    coarse = measured.pop("tf32_errors")
    assert all(1e-4 < error < workloads.TOLERANCE / 3 for error in coarse), coarse
    steps = {(name, 0): Step(values) for name, values in measured.items()}
    steps["all-reduce", None] = Step(measured["all_reduce"])
    driver = ProbeRun({("init", None): Step({"gpus": [{"gpu": 0, "multiprocessors": 40, "bus_id": ""}]})})
    evidence = Evidence("python", driver=driver, tensorflow=ProbeRun(steps))
    for name in measured:
        (finding,) = getattr(workloads, name)(evidence)
        allowed = ("pass", "warn") if name == "speed" else ("skip",) if name in unavailable else ("pass",)
        assert finding.status in allowed, (name, finding)
