"""Ubuntu's signed modules stay at the version of the libraries, whatever its archive offers."""

import json

import pytest

from tests.lab.hosts import GTX_1080, RTX_4090, small_host
from tests.lab.inspection import driver_versions, holds, loaded, module_of, packages
from tests.lab.playbooks import UPGRADE, driver, stops, upgrade_driver
from tests.lab.ubuntu.catalogue import KERNEL_IN_PACKAGE_NAMES
from tests.lab.ubuntu.editions import EARLIER_DRIVER, EARLIER_KERNEL, LATER_DRIVER, LATER_KERNEL
from tests.lab.untidy import SECURE_BOOT_ON, apt, unload
from tfgpu_verify.host.state import STATE_FILE, State

RUNNING = "$(uname -r)"


def libraries(host):
    return packages(host)["libnvidia-compute-580"].partition("-")[0]


def test_a_module_behind_the_libraries_gives_way_to_dkms_unless_secure_boot_is_on():
    with small_host(GTX_1080) as host:
        host.use_archive("driver-before-modules")
        host.write(*SECURE_BOOT_ON)
        stops(host, "signed modules lag behind").failed_with("tfgpu_driver_modules=dkms")
        host.run(f"rm {SECURE_BOOT_ON[0]}", root=True)
        driver(host).succeeded()
        assert loaded(host) == (LATER_DRIVER, "proprietary") and libraries(host) == LATER_DRIVER
        assert "nvidia-dkms-580" in packages(host)

        host.use_archive("new-driver")
        driver(host, tfgpu_driver_modules="prebuilt").succeeded()
        assert module_of(host, RUNNING) == LATER_DRIVER and "nvidia-dkms-580" not in packages(host)


def test_neither_kernel_nor_libraries_go_ahead_of_the_modules():
    with small_host(GTX_1080) as host:
        driver(host).succeeded()
        host.use_archive("kernel-before-modules")
        stops(host, f"kernel {LATER_KERNEL} has no signed module yet", playbook=UPGRADE)
        host.use_archive("driver-before-modules")
        stops(host, f"is not built for driver {LATER_DRIVER}", playbook=UPGRADE)
        apt(host, "full-upgrade")
        assert libraries(host) == module_of(host, RUNNING) == "580.142"

        host.use_archive("new-kernel-and-driver")
        upgrade_driver(host).failed_with("reboot-required")
        assert libraries(host) == module_of(host, LATER_KERNEL) == LATER_DRIVER
        assert f"linux-modules-nvidia-580-{KERNEL_IN_PACKAGE_NAMES}" not in packages(host)


@pytest.mark.slow
def test_libraries_that_went_ahead_get_their_module_once_it_is_published():
    with small_host(GTX_1080) as host:
        driver(host).succeeded()
        # As 0.1.0 left it, with only the kernel and its modules held.
        host.run("apt-mark showhold | grep -v '^linux-' | xargs apt-mark unhold", root=True)
        host.use_archive("driver-before-modules")
        apt(host, "full-upgrade")
        unload(host)
        assert (libraries(host), module_of(host, RUNNING)) == (LATER_DRIVER, "580.142")
        stops(host, "apt has no matching signed module")

        host.use_archive("new-driver")
        driver(host).succeeded()
        assert loaded(host) == (LATER_DRIVER, "proprietary") and "libnvidia-compute-580" in holds(host)
        assert driver(host).succeeded().changed == 0


@pytest.mark.slow
def test_secure_boot_waits_for_the_modules_of_a_kernel_that_is_installed():
    with small_host() as host:
        host.write(*SECURE_BOOT_ON)
        apt(host, "install linux-headers-generic")
        host.use_archive("earlier")  # Its modules are for the kernel before this host's.
        stops(host, "signed modules lag behind").failed_with("tfgpu_driver_modules=dkms")


def fall_behind_the_kernel(host, variant):
    """A desktop that has booted a new kernel, with only the last kernel's modules and their driver."""
    host.write("/etc/systemd/system/display-manager.service", "")
    host.use_archive("earlier")
    apt(host, f"install linux-modules-nvidia-{variant}-generic nvidia-driver-{variant}")
    host.use_archive("today")
    assert (module_of(host, EARLIER_KERNEL), module_of(host, RUNNING)) == (EARLIER_DRIVER, "")


@pytest.mark.slow
def test_someone_elses_driver_is_patched_for_the_running_kernel_only_with_consent():
    with small_host(RTX_4090) as host:
        fall_behind_the_kernel(host, "580")
        stop = stops(host, "has no NVIDIA module, and Ubuntu's signed modules now need a newer driver")
        stop.failed_with(
            f"tfgpu_allow_driver_removal=true to have tfgpu patch driver {EARLIER_DRIVER} to 580.142"
        )
        driver(host, tfgpu_allow_driver_removal=True).succeeded()
        assert loaded(host) == ("580.142", "proprietary") and libraries(host) == "580.142"
        assert "dkms" not in packages(host) and module_of(host, EARLIER_KERNEL) == ""
        assert driver(host).succeeded().changed == 0


@pytest.mark.slow
def test_our_own_driver_is_patched_for_the_running_kernel_and_the_plan_says_so():
    with small_host(RTX_4090) as host:
        fall_behind_the_kernel(host, "580-open")
        record = State(roles={"nvidia_driver": {"added_packages": sorted(driver_versions(host))}})
        host.write(STATE_FILE, json.dumps(record.to_json()))
        assert f"patch driver {EARLIER_DRIVER} to 580.142" in driver(host, "--check").succeeded().text
        driver(host).succeeded()
        assert loaded(host) == ("580.142", "open") and libraries(host) == "580.142"


@pytest.mark.slow
def test_a_rollback_brings_back_the_signatures_that_the_archive_has_replaced():
    signatures = f"linux-signatures-nvidia-{KERNEL_IN_PACKAGE_NAMES}"
    with small_host() as host:
        driver(host).succeeded()
        before = driver_versions(host)
        host.use_archive("new-driver")
        refusal = "if [ -e /usr/share/doc/nvidia-kernel-common-595-server ]; then exit 1; fi"
        host.run(f"sed -i '2i {refusal}' /usr/sbin/update-initramfs", root=True)
        driver(host, tfgpu_driver_branch=595).failed_with("the old one is back")
        assert f"upgrade {signatures}:amd64 {before[signatures]} " in host.run("cat /var/log/dpkg.log").stdout
        assert driver_versions(host) == before and host.run("dpkg --audit").stdout == ""
        assert module_of(host, RUNNING) == "580.126.20"
