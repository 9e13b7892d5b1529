"""A host that release 0.1.0 provisioned is taken over with its stack, and then uninstalled."""

import pytest

from tests.lab import release
from tests.lab.bundles import WITHOUT_THE_GATE, use_small_index
from tests.lab.hosts import small_host
from tests.lab.inspection import HELD_DRIVER, holds, packages, settings, state, system_files
from tests.lab.playbooks import UNINSTALL, play

COMMAND = "/usr/local/bin/tfgpu-verify"
# A stand-in for TensorFlow cannot pass, so with one a whole run ends with the gate's verdict.
GATE_FAILED = "FAIL "


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return release.unpack(tmp_path_factory.mktemp("release"))


def stack_of(host):
    """The venv is told by its installed files' inodes, so one that is made again differs."""
    venv = host.run("stat --format='%n %i' /opt/tfgpu/venv/lib/*/site-packages/*.dist-info/RECORD").stdout
    return state(host)["stack"], packages(host), venv


def test_the_stack_stays_and_uninstall_leaves_nothing(released):
    with small_host() as host:
        use_small_index(host, tensorflows=("2.22.0", "2.22.1"))
        fresh = settings(host)
        release.provision(released, host, tfgpu_gcc_system_default=True).failed_with(GATE_FAILED)
        assert "made_venvs" not in state(host)["roles"]["tensorflow"], "these were not the release's roles"
        stack, held, command = stack_of(host), holds(host), system_files(host)[COMMAND]
        assert "tensorflow-2.22.0.dist-info" in stack[-1]

        play(host, tfgpu_gcc_system_default=True).failed_with(GATE_FAILED)
        assert stack_of(host) == stack and system_files(host)[COMMAND] != command
        assert holds(host) == held | HELD_DRIVER
        assert all(role["complete"] for role in state(host)["roles"].values())
        assert play(host, *WITHOUT_THE_GATE, tfgpu_gcc_system_default=True).succeeded().changed == 0

        assert "Left in place" not in play(host, playbook=UNINSTALL).succeeded().text
        assert settings(host) == fresh
