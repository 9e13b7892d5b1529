"""What the plan says of a host: the change, the holds and the disk; and what an upgrade leaves out."""

from dataclasses import replace

import pytest

from tests.lab.plans import GTX_1080, T4, context, machine, plan
from tfgpu_verify.host import system
from tfgpu_verify.host.state import State
from tfgpu_verify.install import scope, state_updates
from tfgpu_verify.install.changes import pending_changes
from tfgpu_verify.install.settings import Settings
from tfgpu_verify.reports.plan import plan_text

pytestmark = pytest.mark.usefixtures("files")
UPGRADING = Settings(upgrading=True)
TOOLKIT = ["gcc", "cuda_toolkit", "cuda_env"]


def provisioned(*roles, **requested):
    stack = plan(machine(), **requested).stack.parts()
    return machine(state=State(stack=stack, roles={role: {"complete": True} for role in roles}))


def test_the_plan_shows_each_version_that_moves_and_no_other():
    host = provisioned(tensorflow_version="2.22.0")
    assert plan(host).changes == []
    moved = plan(host, tensorflow_version="2.20", driver_source="nvidia", driver_branch="620")
    assert [line for line in plan_text(moved).splitlines() if "→" in line] == [
        "Change: driver 580-server open (distro) → 620 open (nvidia)",
        "Change: TensorFlow 2.22.0 → 2.20.0",
    ]
    assert {"part": "tensorflow", "installed": "2.22.0", "planned": "2.20.0"} in moved.to_json()["changes"]


@pytest.mark.parametrize("os", ["ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04", "debian-12", "debian-13"])
@pytest.mark.parametrize("gpu", [T4, GTX_1080])
def test_the_space_in_the_plan_is_the_least_that_a_fresh_host_is_accepted_with(monkeypatch, os, gpu):
    fresh = context(machine(os, (gpu,)))
    needed = fresh.stack.peak_disk_mb
    assert f"{needed / 1000:.1f} GB" in plan_text(plan(fresh.machine))
    for free, is_refused in ((needed, False), (needed - 1, True)):
        monkeypatch.setattr(system, "free_space", lambda _, free=free: (1, free))
        changes = pending_changes(fresh)
        assert str(changes.stop).startswith("disk-full") == is_refused
        assert changes.on_this_host.needed_mb == {"/": needed}


def test_the_plan_names_every_hold():
    host = machine(gpus=(GTX_1080,), packages={"linux-image-aws": "1", "linux-aws": "1"})
    changes = pending_changes(context(host))
    text = plan_text(replace(plan(host), on_this_host=changes.on_this_host))
    held = changes.roles["nvidia_driver"].state_update.holds
    assert len(held) == 6 and f"On hold in apt: {', '.join(held)}\n" in text
    assert "the kernel, its modules and the driver" in plan_text(plan(host))


@pytest.mark.parametrize(
    ("roles", "requested", "running"),
    [
        (["nvidia_driver"], {}, ["nvidia_driver"]),
        (["nvidia_driver"], {"driver_source": "nvidia"}, ["nvidia_repo", "nvidia_driver"]),
        (TOOLKIT, {}, ["nvidia_repo", *TOOLKIT]),
        (
            ["tensorflow"],
            {"cuda_libraries": "wheels"},
            ["nvidia_repo", "cudnn", "tensorflow_source", "tensorflow"],
        ),
    ],
)
def test_an_upgrade_keeps_to_the_roles_that_are_on_record(roles, requested, running):
    changes = pending_changes(context(provisioned(*roles, **requested), UPGRADING))
    assert [role for role in changes.roles if role not in changes.left_out] == running
    assert not [role for role in changes.left_out if changes.roles[role].pending]
    assert pending_changes(context(provisioned(*roles, **requested))).left_out == []


def test_an_upgrade_that_names_an_engine_sets_it_up():
    host = provisioned("nvidia_driver")
    assert "container_toolkit" not in scope.roles_left_out(
        context(host, replace(UPGRADING, container_engine="docker"))
    )


def test_an_upgrade_that_began_on_a_fresh_host_installs_everything_also_after_a_stop():
    update = pending_changes(context(machine(), UPGRADING)).roles["nvidia_driver"].state_update
    begun = state_updates.begin(State(), update, [])
    later = pending_changes(context(machine(state=begun), UPGRADING))
    done = state_updates.commit(begun, later.roles["nvidia_driver"].state_update, [])
    assert later.left_out == pending_changes(context(machine(state=done), UPGRADING)).left_out == []
