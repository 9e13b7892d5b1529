"""After the first run: other people's upgrades, our own, and the uninstaller."""

import pytest

from tests.lab.bundles import WITHOUT_THE_GATE, use_small_index
from tests.lab.hosts import GTX_1080, small_host, ubuntu_host
from tests.lab.inspection import (
    HELD_DRIVER,
    driver_versions,
    holds,
    loaded,
    module_of,
    packages,
    settings,
    state,
    system_files,
)
from tests.lab.playbooks import (
    UNINSTALL,
    UPGRADE,
    WITHOUT_TENSORFLOW,
    driver,
    gate,
    play,
    stops,
    upgrade_driver,
)
from tests.lab.ubuntu.editions import LATER_DRIVER, LATER_KERNEL
from tests.lab.untidy import apt, gpu_job

slow = pytest.mark.slow
VENV = "/opt/tfgpu/venv"


def upgrade_unattended(host):
    apt(host, "install unattended-upgrades")
    only_ubuntu = (
        '#clear Unattended-Upgrade::Origins-Pattern;\nUnattended-Upgrade::Origins-Pattern {"o=Ubuntu";};\n'
    )
    host.write("/etc/apt/apt.conf.d/51lab", only_ubuntu)
    host.run("unattended-upgrade", root=True)
    assert packages(host)["initramfs-tools"] == "0.142ubuntu25.6"


@slow
def test_with_signed_modules_kernel_and_driver_move_only_together():
    with small_host() as host:
        driver(host).succeeded()
        before, held = driver_versions(host), holds(host)
        host.use_archive("new-kernel-and-driver")
        upgrade_unattended(host)
        apt(host, "upgrade --with-new-pkgs")
        apt(host, "full-upgrade")
        apt(host, "autoremove")
        assert driver_versions(host) == before and f"linux-image-{LATER_KERNEL}" not in packages(host)

        upgrade_driver(host).failed_with("reboot-required")
        assert module_of(host, LATER_KERNEL) == LATER_DRIVER
        kernel = {"linux-image-generic", "linux-modules-nvidia-580-server-open-generic"}
        assert holds(host) == held == kernel | HELD_DRIVER
        driver(host).failed_with("reboot-required")


@slow
def test_with_dkms_the_kernel_is_updated_unattended_and_the_driver_by_the_playbook():
    with small_host(prebuilt_modules=False) as host:
        driver(host).succeeded()
        before = driver_versions(host)
        host.use_archive("new-kernel-and-driver", prebuilt_modules=False)
        upgrade_unattended(host)
        assert driver_versions(host) == before and module_of(host, LATER_KERNEL) == "580.126.20"

        with gpu_job(host):
            stops(host, "gpu-busy", playbook=UPGRADE)
        upgrade_driver(host).succeeded()
        assert loaded(host)[0] == module_of(host, LATER_KERNEL) == LATER_DRIVER
        assert upgrade_driver(host).succeeded().changed == 0


@pytest.mark.parametrize("tags", ["all", pytest.param("cudnn,tensorflow,verify", marks=slow)])
def test_an_upgrade_that_fails_the_gate_puts_back_the_venv_and_cudnn(tags):
    with small_host() as host:
        use_small_index(host)
        play(host, *WITHOUT_THE_GATE).succeeded()
        working = packages(host), state(host)["stack"]
        asked = {"tfgpu_extra_packages": ["an-extra"], "tfgpu_cudnn_version": "9.13"}
        upgrade = play(host, f"--tags={tags}", playbook=UPGRADE, **asked)
        upgrade.failed_with("the former venv and libraries are in place")
        assert "installed libcudnn9-cuda-12:amd64 9.13" in host.run("cat /var/log/dpkg.log").stdout
        assert (packages(host), state(host)["stack"]) == working
        assert host.run(f"ls -d {VENV}*").stdout == f"{VENV}\n"
        assert play(host, *WITHOUT_THE_GATE).succeeded().changed == 0


def test_uninstall_leaves_the_host_as_it_was():
    with small_host(GTX_1080) as host:
        fresh = settings(host)
        play(host, *WITHOUT_TENSORFLOW, tfgpu_gcc_system_default=True).succeeded()
        upgrades = host.run("apt-get --simulate full-upgrade").stdout
        assert "libcudnn" not in upgrades and "libnccl" not in upgrades
        installed = system_files(host)
        assert "libcudnn9-cuda-12" in play(host, "--check", playbook=UNINSTALL).succeeded().text
        assert system_files(host) == installed
        play(host, playbook=UNINSTALL, tfgpu_monitor_state="present").succeeded()
        assert settings(host) == fresh
        assert play(host, playbook=UNINSTALL).succeeded().changed == 0


@slow
def test_install_upgrade_uninstall_install_with_real_tensorflow():
    with ubuntu_host(slim=True) as host:
        fresh = settings(host)
        play(host).succeeded()
        host.run(f"touch {VENV}/mine", root=True)
        working = state(host)["stack"]

        host.simulate(SIM_WRONG_MATH=1)
        asked = {"tfgpu_extra_packages": ["tabulate"], "tfgpu_cudnn_version": "9.13"}
        play(host, playbook=UPGRADE, **asked).failed_with("the former venv and libraries are in place")
        host.simulate()
        host.run(f"test -e {VENV}/mine && ! test -e {VENV}.next")
        assert packages(host)["libcudnn9-cuda-12"] == "9.10.2.21-1" and state(host)["stack"] == working
        assert gate(host)["verdict"] == "pass"

        del asked["tfgpu_cudnn_version"]
        assert "PASS TensorFlow computes" in play(host, playbook=UPGRADE, **asked).succeeded().text
        host.run(f"{VENV}/bin/tabulate --help && {VENV}/bin/pip --version && test -e {VENV}.previous/mine")
        assert host.run(f". {VENV}/bin/activate && command -v python").stdout == f"{VENV}/bin/python\n"
        assert play(host, playbook=UPGRADE, **asked).succeeded().changed == 0

        stops(
            host, f"someone has added {VENV}.previous/mine", playbook=UPGRADE, tfgpu_extra_packages=["tqdm"]
        )
        host.run(f"rm {VENV}.previous/mine", root=True)
        play(host, playbook=UNINSTALL).succeeded()
        assert settings(host) == fresh
        assert "PASS TensorFlow computes" in play(host).succeeded().text
