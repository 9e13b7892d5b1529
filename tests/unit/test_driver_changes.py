"""Recognising an installed driver, and the decisions about one that need no apt."""

import re
from dataclasses import replace

import pytest

from tests.lab.inspection import HELD_DRIVER
from tests.lab.plans import context, machine, plan
from tests.lab.role_files import content
from tfgpu_verify import InputError
from tfgpu_verify.host import apt_sources, boot, packages, system
from tfgpu_verify.host.access import Output
from tfgpu_verify.host.apt_sources import without_archive
from tfgpu_verify.host.driver_set import DriverSet
from tfgpu_verify.host.kernel import Kernels, Module
from tfgpu_verify.host.packages import DpkgStatus
from tfgpu_verify.host.state import State
from tfgpu_verify.install.apt import apt_changes
from tfgpu_verify.install.roles import nvidia_driver, nvidia_repo
from tfgpu_verify.install.settings import Settings, parse_settings
from tfgpu_verify.stack.planner import make_plan
from tfgpu_verify.stack.requested import parse_requested

pytestmark = pytest.mark.usefixtures("files")
UBUNTUS = {
    "libnvidia-compute-580-server": "580.126.20-0ubuntu1",
    "linux-modules-nvidia-580-server-open-aws": "6.8.0-1",
}
NVIDIAS = {
    "libnvidia-compute": "620.70.06-1ubuntu1",
    "nvidia-dkms-open": "620.70.06-1",
    "nvidia-persistenced": "620.70.06-1",
}
DEBIANS = {
    "libcuda1": "535.261.03-1",
    "nvidia-kernel-dkms": "535.261.03-1",
    "nvidia-persistenced": "535.171.04-1",
}
BYSTANDERS = {
    "nvidia-container-toolkit": "1.17.8-1",
    "libnvidia-container1": "1.17.8-1",
    "nvidia-cuda-toolkit": "11.8.89~11.8.0-5",
    "libnvidia-egl-wayland1": "1:1.1.13-1",
    "linux-image-nvidia": "6.8.0-1030.33",
    "libcudnn9-cuda-12": "9.10.2.21-1",
}


@pytest.mark.parametrize(
    ("members", "facts"),
    [
        (UBUNTUS, ("580.126.20", "distro", "prebuilt", "open")),
        (NVIDIAS, ("620.70.06", "nvidia", "dkms", "open")),
        (DEBIANS, ("535.261.03", "distro", "dkms", "proprietary")),
    ],
)
def test_the_driver_is_told_from_its_neighbours_and_kept_from_unattended_upgrades(members, facts):
    found = DriverSet.among(members | BYSTANDERS)
    assert (found.members, found.version, found.source, found.modules, found.flavor) == (members, *facts)
    patterns = re.findall(r'"(.+)";', content("nvidia_driver", "52tfgpu-driver"))
    assert {name for name in members | BYSTANDERS if any(re.match(each, name) for each in patterns)} == {
        *members
    }


@pytest.mark.parametrize(
    ("image", "modules"),
    [("generic-hwe-24.04", "generic-hwe-24.04"), ("virtual", "generic"), ("aws", "aws"), ("gcp", "gcp")],
)
def test_signed_modules_follow_the_kernels_flavour_and_are_held_with_it(image, modules):
    host = machine(packages={f"linux-image-{image}": "1", f"linux-{image}": "1"})
    planned = nvidia_driver.desired_state(context(host))
    meta = f"linux-modules-nvidia-580-server-open-{modules}"
    assert meta in planned.packages and set(planned.holds) == {meta, *host.packages, *HELD_DRIVER}


@pytest.mark.parametrize(
    ("asked", "held"),
    [
        ({}, "nvidia-headless-no-dkms-580-server-open nvidia-utils-580-server libnvidia-compute-580-server"),
        (
            {"driver_profile": "desktop"},
            "nvidia-driver-580-server-open nvidia-utils-580-server libnvidia-compute-580-server",
        ),
        ({"driver_modules": "dkms"}, ""),
        (
            {"driver_source": "distro", "driver_modules": "dkms", "driver_version": "580.126.20"},
            "nvidia-headless-no-dkms-580-server-open nvidia-utils-580-server libnvidia-compute-580-server "
            "nvidia-dkms-580-server-open",
        ),
    ],
)
def test_a_driver_is_held_whole_or_not_at_all(asked, held):
    host = machine(packages={"linux-image-generic": "1"})
    planned = nvidia_driver.desired_state(context(host, parse_settings(asked), **asked))
    assert {name for name in planned.holds if not name.startswith("linux-")} == set(held.split())


def test_our_own_driver_is_swapped_unasked_and_anyone_elses_with_consent():
    theirs = machine(
        kernels=Kernels("6.8", {"6.8": Module("580.126.20", "proprietary")}),
        packages=UBUNTUS,
    )
    ours = replace(theirs, state=State(roles={"nvidia_driver": {"added_packages": list(UBUNTUS)}}))
    asked = parse_requested({"driver_branch": 620})
    assert make_plan(theirs, asked).refusal.cause == "driver-conflict"
    for answer in (make_plan(theirs, asked, may_remove_driver=True), make_plan(ours, asked)):
        assert (answer.stack.driver.branch, answer.stack.driver.flavor) == ("620", "open")


def test_a_module_that_outlives_its_packages_is_no_driver_to_keep():
    kernels = Kernels("6.8", {"6.8": None}, Module("580.126.20", "open"))
    host = machine(kernels=kernels, has_libcuda=False)
    assert plan(host).stack.driver.source == "distro"


def test_an_interruption_is_ours_only_if_all_of_it_is(files):
    files({"/var/lib/dpkg/info/initramfs-tools.triggers": "interest update-initramfs\n"})
    state = State(roles={"gcc": {"transaction": {"words": ["gcc-14"], "packages": ["gcc-14", "cpp-14"]}}})
    for unfinished, is_ours in (({"cpp-14", "initramfs-tools"}, True), ({"cpp-14", "nginx"}, False)):
        host = machine(gpus=(), state=state, dpkg_status=DpkgStatus(unfinished=frozenset(unfinished)))
        assert (apt_changes.interruption(host) is None) == is_ours


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        (
            "a.list",
            "deb [arch=amd64] http://h/cuda/ /\ndeb http://h/b /\n",
            "# deb [arch=amd64] http://h/cuda/ /\ndeb http://h/b /\n",
        ),
        (
            "a.sources",
            "URIs: https://h/cuda\nSuites: /\n\nURIs: http://h/b\n",
            "# URIs: https://h/cuda\n# Suites: /\n\nURIs: http://h/b\n",
        ),
        ("a.sources", "URIs: https://me:pw@h/cuda http://h/b\nSuites: /\n", "URIs: http://h/b\nSuites: /\n"),
    ],
)
def test_only_the_one_archive_is_switched_off(file, text, expected):
    assert without_archive(file, text, "https://h/cuda") == expected


def test_dracut_alone_is_run_directly(files):
    files({"/usr/bin/dracut": ""})
    assert boot.initramfs_command("7.0") == ["dracut", "--force", "/boot/initrd.img-7.0", "7.0"]


@pytest.mark.parametrize(
    "bad",
    [
        {"nvidia_repo_url": "https://me:hunter2@mirror.example/cuda"},
        {"python_mirror": "https://hunter2@mirror.example"},
        {"extra_packages": ["tool @ git+https://me:hunter2@example.org/tool"]},
        {"driver_modules": "signed"},
        {"python_interpreter": "python3"},
        {"apt_lock_timeout": "10m"},
        {"gpu_wait_timeout": -1},
    ],
)
def test_a_bad_setting_is_named_and_a_login_is_not_repeated(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}: ") as raised:
        parse_settings(bad)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("version", [580.10, "580", "580.126.20-1"])
def test_an_exact_driver_version_is_whole_and_quoted(version):
    with pytest.raises(InputError, match=r"^driver_version: "):
        parse_requested({"driver_version": version})


def test_the_way_back_is_prepared_before_a_new_pin_lets_the_driver_move():
    installed = NVIDIAS | {"nvidia-driver-pinning-620.70.06": "620.70.06-1"}
    state = State(roles={"nvidia_driver": {"added_packages": list(installed)}})
    host = machine(packages=installed, state=state)
    planned = nvidia_driver.desired_state(context(host, Settings(upgrading=True), driver_branch=620))
    assert planned.prerequisites == ("dpkg-repack", "nvidia-driver-pinning-620")


def test_the_clone_of_an_image_builds_its_module_anew_for_secure_boot(files):
    kernels = Kernels("6.1", {"6.1": Module("535.261.03", "proprietary")})
    state = State(roles={"nvidia_driver": {"added_packages": list(DEBIANS)}})
    installed = DEBIANS | {"nvidia-smi": "535.261.03-1", "mokutil": "0.6"}
    clone = context(machine("debian-12", kernels=kernels, packages=installed, state=state, secure_boot=True))
    assert nvidia_driver.desired_state(clone).reinstall == ("nvidia-kernel-dkms",)
    files({"/var/lib/dkms/mok.pub": ""})
    assert nvidia_driver.desired_state(clone).reinstall == ()


@pytest.mark.parametrize(("is_active", "pending"), [(False, ("start Fabric Manager",)), (True, ())])
def test_someone_elses_fabric_manager_is_started(monkeypatch, is_active, pending):
    monkeypatch.setattr(system, "runs_systemd", lambda: True)
    monkeypatch.setattr(system, "run", lambda *_: Output(int(not is_active), "", ""))
    module = Module("580.126.20", "open")
    installed = UBUNTUS | {"nvidia-fabricmanager-580": "580.126.20-0ubuntu1"}
    host = machine(nvswitch=True, kernels=Kernels("6.8", {"6.8": module}, module), packages=installed)
    planned = nvidia_driver.desired_state(context(host))
    assert (planned.steps.managed, planned.pending) == (False, pending)
    assert planned.steps.start.fabric_manager_unit == "nvidia-fabricmanager.service"


def test_another_releases_key_at_the_usual_path_is_not_overwritten(files, monkeypatch):
    usual = "/usr/share/keyrings/cuda-archive-keyring.gpg"
    fresh = context(machine("ubuntu-26.04"))
    assert nvidia_repo.desired_state(fresh).steps.key.path == usual
    files({usual: ""})
    monkeypatch.setattr(apt_sources, "key_fingerprints", lambda path: ["EB693B30"] if path == usual else [])
    assert nvidia_repo.desired_state(fresh).steps.key.path != usual


def test_a_flavor_that_is_kept_is_not_called_the_default():
    old = Kernels("6.8.0-1", {"6.8.0-1": Module("535.1.1", "proprietary")})
    theirs = machine(
        kernels=old, packages={"libnvidia-compute-535": "535.1.1-1", "nvidia-dkms-535": "535.1.1-1"}
    )
    requested = parse_requested({"driver_branch": "580", "driver_source": "distro"})
    assert make_plan(theirs, requested, False, (), True).stack.driver.reason.endswith(
        "proprietary modules as installed"
    )
    assert make_plan(machine(), requested).stack.driver.reason.endswith("open modules are its default")


def test_a_rollback_has_the_signatures_that_the_signed_modules_depend_on(monkeypatch):
    monkeypatch.setattr(packages, "with_architectures", list)
    installed = UBUNTUS | {"linux-signatures-nvidia-6.8.0-1-aws": "6.8.0-1", "linux-image-aws": "6.8.0-1"}
    host = machine(
        packages=installed, state=State(roles={"nvidia_driver": {"added_packages": list(installed)}})
    )
    planned = nvidia_driver.desired_state(context(host, driver_branch=620))
    assert planned.steps.fallback == [*UBUNTUS, "linux-signatures-nvidia-6.8.0-1-aws"]
