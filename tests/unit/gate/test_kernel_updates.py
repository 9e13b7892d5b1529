"""Which kernel update waits behind the holds, and what the gate and the script's query say of it."""

import re
from dataclasses import replace

import pytest

from tests.lab.role_files import content
from tfgpu_verify import cli
from tfgpu_verify.gate.checks.evidence import Evidence
from tfgpu_verify.gate.checks.kernel_updates import kernel_updates as judge
from tfgpu_verify.host import apt, boot, kernel_updates, packages, state, system, upgrades
from tfgpu_verify.host.access import Output, at
from tfgpu_verify.host.apt import Apt, Transaction
from tfgpu_verify.host.kernel import Kernels
from tfgpu_verify.host.kernel_updates import HeldKernel, KernelUpdate
from tfgpu_verify.host.packages import DpkgStatus
from tfgpu_verify.host.state import State

pytestmark = pytest.mark.usefixtures("files")
IMAGE, MODULES = "linux-image-generic-hwe-22.04", "linux-modules-nvidia-535-generic-hwe-22.04"
OLD, NEW = "6.8.0-40-generic", "6.8.0-45-generic"
INSTALLED = {IMAGE: "40", MODULES: "40", "libnvidia-compute-535": "535.183.01-0ubuntu0.22.04.1"}
RECORD = {"complete": True, "holds": [IMAGE, MODULES, "libnvidia-compute-535"]}


@pytest.fixture
def archive(monkeypatch):
    """Has apt offer a new kernel, and the modules for some kernel and driver."""

    def offer(
        kernel=NEW, driver="535.183.01", trial=None, record=RECORD, blacklist=(), free_mb=500, successor=None
    ):
        depends = {
            IMAGE: f"linux-image-{NEW}, linux-modules-extra-{NEW}, linux-firmware",
            MODULES: f"linux-modules-nvidia-535-{kernel} (= 45), nvidia-kernel-common-535 (>= {driver})",
        }
        if successor:
            depends |= {successor: depends[MODULES], MODULES: f"{successor} (= 45)"}
        monkeypatch.setattr(packages, "installed", lambda: INSTALLED)
        monkeypatch.setattr(packages, "dpkg_status", lambda: DpkgStatus(held=frozenset(INSTALLED)))
        monkeypatch.setattr(system, "free_space", lambda _: (1, free_mb))
        monkeypatch.setattr(upgrades, "is_scheduled", lambda: True)
        monkeypatch.setattr(upgrades, "blacklist", lambda: blacklist)
        monkeypatch.setattr(state, "load", lambda: State(roles={"nvidia_driver": record}))
        monkeypatch.setattr(Apt, "offers", lambda *_: [(IMAGE, "45", "updates"), (IMAGE, "40", "security")])
        monkeypatch.setattr(Apt, "candidates", lambda _, names: dict.fromkeys(names, "45"))
        monkeypatch.setattr(Apt, "depends", lambda _, name, version: depends[name])
        plain = Transaction({IMAGE: "45", MODULES: "45"})
        monkeypatch.setattr(Apt, "simulate", lambda *_: trial or plain)
        return kernel_updates.waiting(state.load())

    return offer


@pytest.mark.parametrize(
    ("day", "obstacle"),
    [
        ({}, None),
        ({"kernel": OLD}, "no-module"),
        ({"kernel": f"{NEW}-64k"}, "no-module"),
        ({"kernel": OLD, "driver": "535.216.01"}, "no-module"),
        ({"driver": "535.216.01"}, "needs-driver"),
        ({"driver": "535.171.04"}, "no-module"),
        ({"trial": Transaction({"libnvidia-compute-535": "535.183.01-2"})}, "needs-driver"),
        ({"trial": Transaction(removes=("zfs-dkms",))}, "apt-conflict"),
        ({"trial": Transaction(error="unmet dependencies")}, "apt-conflict"),
        ({"record": RECORD | {"holds": [MODULES]}}, "held"),
        ({"record": RECORD | {"complete": False}}, "unfinished-run"),
        ({"free_mb": 10}, "boot-full"),
    ],
)
def test_only_a_kernel_that_brings_its_module_and_no_more_is_applied(archive, capsys, day, obstacle):
    update = archive(**day)
    assert (update.kernels, update.obstacle) == ((NEW,), obstacle)
    assert cli.main(["kernel-update", "--format", "apt"]) == 0
    assert capsys.readouterr().out == ("" if obstacle else f"{IMAGE}=45 {MODULES}=45\n")


@pytest.mark.parametrize(
    ("blacklist", "is_applied"),
    [
        (None, False),
        (["linux-"], False),
        ([r"linux-image-\d"], False),
        (re.findall(r'"(.+)";', content("nvidia_driver", "52tfgpu-driver")), True),
    ],
)
def test_the_timer_does_only_what_unattended_upgrades_would(archive, capsys, blacklist, is_applied):
    archive(blacklist=blacklist)
    cli.main(["kernel-update", "--format", "apt", "--unattended"])
    assert bool(capsys.readouterr().out) == is_applied


def test_unattended_upgrades_may_remove_an_old_kernels_module():
    patterns = re.findall(r'"(.+)";', content("nvidia_driver", "52tfgpu-driver"))
    names = [MODULES, *(f"linux-{kind}-nvidia-535-server-open-{OLD}" for kind in ("modules", "objects"))]
    assert [name for name in names if any(re.match(each, name) for each in patterns)] == [MODULES]


def test_apt_is_not_asked_where_tfgpu_holds_no_kernel(monkeypatch):
    monkeypatch.delattr(Apt, "candidates")
    assert kernel_updates.observe(State(roles={"nvidia_driver": {"holds": ["libnvidia-compute"]}})) is None


def test_apt_chooses_no_candidate_while_the_kernel_is_the_newest(monkeypatch):
    monkeypatch.setattr(packages, "installed", lambda: INSTALLED)
    monkeypatch.setattr(Apt, "offers", lambda *_: [(IMAGE, "40", "updates"), (IMAGE, "31", "release")])
    monkeypatch.delattr(Apt, "candidates")
    assert kernel_updates.observe(State(roles={"nvidia_driver": RECORD})) == HeldKernel()


def test_an_apt_that_fails_is_not_read_as_no_update(monkeypatch):
    monkeypatch.setattr(packages, "installed", lambda: INSTALLED)
    monkeypatch.setattr(apt, "run", lambda *_, **__: Output(100, "", "E: Malformed entry 1"))
    assert "Malformed entry" in kernel_updates.observe(State(roles={"nvidia_driver": RECORD})).failure.summary


def test_a_half_installed_kernel_is_not_read_as_no_update_and_gets_no_reboot(monkeypatch):
    monkeypatch.setattr(packages, "dpkg_status", lambda: DpkgStatus(unfinished=frozenset({IMAGE})))
    held = kernel_updates.observe(State(roles={"nvidia_driver": RECORD}))
    (found,) = judge(Evidence("python3", held_kernel=held, unbooted_kernel=NEW))
    assert (found.cause, found.commands) == ("dpkg-interrupted", ("sudo dpkg --configure -a",))


def test_a_retired_branch_names_the_one_that_follows(archive):
    update = archive(driver="580.142", successor=MODULES.replace("535", "580"))
    (found,) = judge(Evidence("python3", held_kernel=HeldKernel(update)))
    assert found.commands == ("./install.sh --upgrade -e tfgpu_driver_branch=580",)
    assert archive(successor="linux-modules-nvidia-535-generic").obstacle is None


@pytest.mark.parametrize(
    ("links", "is_scheduled"),
    [
        ({"timers.target.wants/apt-daily-upgrade.timer": "/lib/unit"}, True),
        ({}, False),
        (
            {
                "timers.target.wants/apt-daily-upgrade.timer": "/lib/unit",
                "apt-daily-upgrade.timer": "/dev/null",
            },
            False,
        ),
        (
            {
                "timers.target.wants/apt-daily-upgrade.timer": "/lib/unit",
                "apt-daily-upgrade.service": "/dev/null",
            },
            False,
        ),
    ],
)
def test_unattended_upgrades_are_off_when_their_timer_is(monkeypatch, links, is_scheduled):
    monkeypatch.setattr(upgrades, "blacklist", list)
    at("/etc/systemd/system/timers.target.wants").mkdir(parents=True)
    for name, target in links.items():
        at(f"/etc/systemd/system/{name}").symlink_to(target)
    assert upgrades.would_upgrade(IMAGE) == is_scheduled


READY = KernelUpdate((NEW,), (), may_be_unattended=True)
APPLY, UPGRADE = "sudo /usr/local/sbin/tfgpu-kernel-update", "./install.sh --upgrade"


@pytest.mark.parametrize(
    ("held", "status", "commands"),
    [
        (HeldKernel(None), "pass", ()),
        (HeldKernel(READY, True, "running"), "pass", ()),
        (HeldKernel(READY, True, "failed"), "warn", (APPLY,)),
        (HeldKernel(READY, True, "stopped"), "warn", (APPLY,)),
        (HeldKernel(READY, False, "stopped"), "warn", (UPGRADE,)),
        (HeldKernel(replace(READY, may_be_unattended=False), True, "running"), "warn", (APPLY,)),
        (HeldKernel(replace(READY, obstacle="needs-driver"), True, "running"), "warn", (UPGRADE,)),
        (HeldKernel(replace(READY, obstacle="no-module"), True, "running"), "warn", ()),
    ],
)
def test_the_gate_warns_unless_the_timer_will_apply_it(held, status, commands):
    (found,) = judge(Evidence("python3", held_kernel=held))
    assert (found.status, found.commands) == (status, commands)


@pytest.mark.parametrize(
    ("running", "booted_at", "due"),
    [(OLD, 1, NEW), (OLD, 2**40, None), (NEW, 1, None), ("5.15-builder", 1, None)],
)
def test_a_reboot_is_due_only_for_a_kernel_that_came_since_the_boot(files, running, booted_at, due):
    files({"/proc/stat": f"btime {booted_at}\n", f"/boot/vmlinuz-{NEW}": ""})
    assert boot.unbooted_kernel(Kernels(running, {OLD: None, NEW: None})) == due
