"""Thirty hosts over SSH: the playbook and the suite both finish, and both are right about every host."""

from contextlib import ExitStack

import pytest

from tests.lab import fleets
from tests.lab.playbooks import run_playbook

pytestmark = pytest.mark.slow
LIBRARIES = "/usr/lib/x86_64-linux-gnu"
QUICK = {"tfgpu_verify_level": "quick"}


def simulated(**settings):
    return lambda host: host.simulate(**settings)


def as_root(command):
    return lambda host: host.run(command, root=True)


# For each host: what is done to it, its variables, and the right verdict and cause.
CASES = {
    "proven1": (None, QUICK, "pass", None),
    "proven2": (None, QUICK, "pass", None),
    "bad-matmul": (simulated(SIM_WRONG_MATH=1), QUICK, "fail", "wrong-result"),
    "bad-training": (simulated(SIM_WRONG_MATH=2), QUICK, "fail", "wrong-result"),
    **{f"healthy{number}": (None, {}, "unproven", None) for number in range(1, 13)},
    "busy": (simulated(SIM_FREE_MB=100), {}, "unproven", None),
    "no-init1": (simulated(SIM_INIT_ERROR=999), {}, "fail", "cuda-init-failed"),
    "no-init2": (simulated(SIM_INIT_ERROR=999), {}, "fail", "cuda-init-failed"),
    "mismatch": (simulated(SIM_DRIVER_VERSION="570.195.03"), {}, "fail", "driver-version-mismatch"),
    "no-fabric": (simulated(SIM_INIT_ERROR=802), {}, "fail", "fabric-manager-down"),
    "bad-memory": (simulated(SIM_CORRUPT_COPY=1), {}, "fail", "wrong-result"),
    "hung-driver": (simulated(SIM_HANG=1), {"tfgpu_verify_timeout": 20}, "fail", "probe-timeout"),
    "no-module": (as_root("modprobe -r nvidia-uvm && modprobe -r nvidia"), {}, "fail", "driver-not-loaded"),
    "no-libcuda": (as_root(f"rm {LIBRARIES}/libcuda.so* && ldconfig"), {}, "fail", "driver-library-missing"),
    "no-cudnn": (as_root(f"rm {LIBRARIES}/libcudnn* && ldconfig"), {}, "fail", "cudnn-missing"),
    "no-venv": (as_root("rm /opt/tfgpu/venv/bin/python"), {}, "fail", "tensorflow-missing"),
    "no-python": (as_root("rm /usr/bin/python3*"), {}, "fail", "gate-not-run"),
    # Longer than Ansible waits for sudo, so that the playbook and the suite meet different limits.
    "hanging": (fleets.hang_at_login, {"tfgpu_verify_host_timeout": 20}, "fail", "host-unresponsive"),
}


def test_the_playbook_and_the_suite_agree_on_every_host(provisioned, tmp_path):
    expected = {name: (verdict, cause) for name, (_, _, verdict, cause) in CASES.items()}
    expected["absent"] = ("fail", "host-unreachable")
    assert len(expected) == 30
    with ExitStack() as stack:
        hosts = stack.enter_context(fleets.clones(provisioned, list(CASES)))
        for name, (change, variables, _, _) in CASES.items():
            hosts[name].variables |= {"tfgpu_verify_level": "host", **variables}
            if change:
                change(hosts[name])
        absent = stack.enter_context(fleets.absent_host())
        inventory = fleets.write_inventory(tmp_path / "hosts.yml", hosts | {"absent": absent})
        played = run_playbook("playbooks/verify.yml", inventory, tfgpu_report_dir=str(tmp_path / "reports"))
        tested = fleets.run_suite(
            inventory, "--sudo", "-n2", "--tfgpu-forks=5", f"--junitxml={tmp_path}/suite.xml"
        )
    played.failed_with("FAIL 30 hosts: 15 fail, 13 unproven, 2 pass")
    assert tested.status == 1
    assert fleets.saved_answers(tmp_path / "reports") == expected
    assert fleets.suite_answers(tmp_path / "suite.xml") == expected
