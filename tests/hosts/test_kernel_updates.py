"""With signed modules the kernel is held, and its updates go on all the same."""

import pytest

from tests.lab import kernel_updates
from tests.lab.hosts import GTX_1080, T4, small_host
from tests.lab.inspection import holds, module_of, packages, state, system_files
from tests.lab.kernel_updates import FIRST, SECOND, THIRD
from tests.lab.playbooks import UNINSTALL, UPGRADE, driver, gate, play
from tests.lab.ubuntu.editions import LATER_DRIVER

UNITS, ROLLING = "/etc/systemd/system", "playbooks/rolling.yml"


def go_to(host, day):
    kernel_updates.use_archive_at(host, host.serve(kernel_updates.archive_of(day)))


def night(host):
    """What systemd would start. No lab host runs it, so tests/vm has the timer itself."""
    host.run("unattended-upgrade", root=True)
    service = host.run(f"sed -n 's/^ExecStart=//p' {UNITS}/tfgpu-kernel-update.service").stdout
    host.run(service, root=True)


def modules(host):
    kernels = host.run("ls /boot | sed -n s/^vmlinuz-//p").stdout.split()
    return {kernel: module_of(host, kernel) for kernel in kernels}


def libraries(host):
    name = next(name for name in packages(host) if name.startswith("libnvidia-compute-"))
    return packages(host)[name].partition("-")[0]


def warnings(host):
    checks = gate(host, "--level host --only kernel-updates")["checks"]
    return {found["cause"]: found for found in checks if found["status"] != "pass"}


@pytest.mark.slow
@pytest.mark.parametrize("gpu", [T4, GTX_1080], ids=["open", "proprietary"])
def test_four_days_of_the_archive(gpu):
    with small_host(gpu) as host:
        kernel_updates.turn_on_unattended_upgrades(host)
        driver(host).succeeded()
        running, version, held = host.run("uname -r").stdout.strip(), libraries(host), holds(host)
        host.run(f"test -L {UNITS}/timers.target.wants/tfgpu-kernel-update.timer")
        assert warnings(host) == {}

        go_to(host, "first-kernel")  # A kernel with its module.
        waiting = warnings(host)["kernel-update-pending"]
        assert waiting["summary"] == f"kernel {FIRST} is waiting: the timer is not running"
        assert "a reboot is due" in host.run(*waiting["commands"]).stdout
        night(host)
        assert modules(host) == {running: version, FIRST: version} and holds(host) == held
        assert list(warnings(host)) == ["reboot-required"]

        go_to(host, "second-kernel-before-modules")
        night(host)
        assert modules(host) == {running: version, FIRST: version}
        waiting = warnings(host)["kernel-update-pending"]
        assert f"{SECOND} is waiting: Ubuntu has not yet" in waiting["summary"] and "commands" not in waiting

        go_to(host, "second-kernel")  # The module follows, and the kernel that is then spare is removed.
        night(host)
        night(host)
        assert modules(host) == {running: version, SECOND: version} and holds(host) == held

        go_to(host, "third-kernel-and-driver")
        night(host)
        assert modules(host) == {running: version, SECOND: version} and libraries(host) == version
        waiting = warnings(host)["kernel-update-pending"]
        assert f"needs driver {LATER_DRIVER}" in waiting["summary"]
        assert waiting["commands"] == ["./install.sh --upgrade"]
        metrics = host.run("tfgpu-verify --level host --only kernel-updates --format prometheus").stdout
        assert 'tfgpu_warning_info{cause="kernel-update-pending"} 1' in metrics

        run = play(host, playbook=UPGRADE).failed_with("reboot-required")
        assert f"kernel {SECOND} → {THIRD}" in run.text and f"driver {version} → {LATER_DRIVER}" in run.text
        # Ubuntu builds the new driver's module for no older kernel.
        assert modules(host) == {running: "", SECOND: "", THIRD: LATER_DRIVER}
        assert libraries(host) == LATER_DRIVER and holds(host) == held
        assert list(warnings(host)) == ["reboot-required"]


@pytest.mark.slow
def test_an_upgrade_patches_only_the_driver_of_a_host_that_has_no_more():
    with small_host() as host:
        driver(host).succeeded()
        assert not [path for path in system_files(host) if "tfgpu-kernel-update." in path]
        before = set(packages(host))
        go_to(host, "first-kernel")
        assert "takes no kernel unattended" in warnings(host)["kernel-update-pending"]["summary"]
        host.run("tfgpu-kernel-update --unattended", root=True)
        assert FIRST not in modules(host)

        run = play(host, playbook=UPGRADE).succeeded()
        assert (
            "left out of the upgrade: toolkit" in run.text
            and f"On hold in apt: {', '.join(sorted(holds(host)))}" in run.text
        )
        assert f"A reboot is due: kernel {FIRST}" in run.text and "reboot-required" in run.text
        assert all(name.endswith(FIRST) for name in set(packages(host)) - before)
        assert list(state(host)["roles"]) == ["nvidia_driver"]
        assert play(host, playbook=ROLLING).succeeded().changed == 0

        go_to(host, "second-kernel")
        driver(host, playbook=ROLLING).failed_with("--tags nvidia_driver,verify")
        assert play(host, "--check", "--tags=nvidia_driver,verify", playbook=ROLLING).succeeded().changed > 0
        host.run("tfgpu-kernel-update", root=True)
        play(host, playbook=UNINSTALL).succeeded()
        assert not [name for name in packages(host) if "nvidia" in name] and not holds(host)
        assert SECOND in modules(host) and not [path for path in system_files(host) if "tfgpu" in path]
