"""Hosts that start from a cloud image's kernel packages, with the archive's current kernel or the one before."""

import pytest

from tests.lab.hosts import small_host
from tests.lab.inspection import HELD_DRIVER, holds, loaded, module_of, packages
from tests.lab.playbooks import driver, upgrade_driver
from tests.lab.ubuntu.cloud_images import IMAGES
from tests.lab.ubuntu.editions import LATER_KERNEL
from tests.lab.untidy import SECURE_BOOT_ON

pytestmark = pytest.mark.slow
SIGNED = "linux-modules-nvidia-580-server-open-"
MODULES = {
    "generic": "generic",
    "hwe": "generic-hwe-24.04",
    "aws": "aws",
    "azure": "azure-lts-24.04",
    "gcp": "gcp",
}


def kernel_versions(host):
    names = [name for name in IMAGES[host.image].installed if name.endswith(IMAGES[host.image].flavour)]
    installed = packages(host)
    return {name: installed[name] for name in names}


@pytest.mark.parametrize("image", IMAGES)
def test_a_current_image_gets_the_signed_modules_of_its_flavour(image):
    with small_host() as host:
        host.start_from(image)
        driver(host).succeeded()
        assert loaded(host) == ("580.126.20", "open") and "nvidia-dkms-580-server-open" not in packages(host)
        assert holds(host) == {*kernel_versions(host), SIGNED + MODULES[image], *HELD_DRIVER}


@pytest.mark.parametrize("image", IMAGES)
def test_an_image_that_is_one_kernel_behind_keeps_that_kernel_and_builds_its_module(image):
    with small_host() as host:
        host.start_from(image)
        host.use_archive("new-kernel-beside-the-last")
        before = kernel_versions(host)
        driver(host).succeeded()
        assert loaded(host) == ("580.126.20", "open") and "nvidia-dkms-580-server-open" in packages(host)
        assert kernel_versions(host) == before and holds(host) == set()


def test_under_secure_boot_an_image_that_is_behind_gets_signed_modules_for_both_kernels():
    with small_host() as host:
        host.start_from("gcp")
        host.write(*SECURE_BOOT_ON)
        host.use_archive("new-kernel-beside-the-last")
        driver(host).succeeded()
        assert loaded(host)[0] == module_of(host, LATER_KERNEL) == "580.126.20"
        assert set(kernel_versions(host).values()) == {"6.8.0-95.95"} and "dkms" not in packages(host)


def test_azures_kernel_moves_with_the_tools_that_its_guest_daemons_need():
    with small_host() as host:
        host.start_from("azure")
        driver(host).succeeded()
        host.use_archive("new-kernel-beside-the-last")
        upgrade_driver(host)  # Its status says whether a reboot is due.
        assert f"linux-cloud-tools-{LATER_KERNEL}" in packages(host)
        assert module_of(host, LATER_KERNEL) == "580.126.20"
