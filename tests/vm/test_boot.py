"""What needs a kernel: Secure Boot, a reboot and systemd. The tests share one machine, in this order."""

import pytest

from tests.lab import fleets
from tests.lab.playbooks import driver, play, play_roles
from tests.lab.programs import promtool_complaints
from tests.lab.virtual_machine import unavailable_reason, virtual_machine
from tests.lab.waiting import wait_until

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
# No module can stay loaded without a GPU, so the banner of an older one stands in until the next boot.
OLD_MODULE = """
mount -t tmpfs none /proc/driver && mkdir /proc/driver/nvidia
echo 'NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.183.01  Sun May 12' >/proc/driver/nvidia/version
"""


@pytest.fixture(scope="module")
def guest():
    if reason := unavailable_reason():
        pytest.fail(reason)
    with virtual_machine() as guest:
        yield guest


def once_written(guest, path):
    wait_until(lambda: guest.run(f"test -e {path}", check=False).returncode == 0, 300, every=5)
    return guest.run(f"cat {path}").stdout


def test_secure_boot_refuses_the_real_module_and_the_key_is_queued(guest):
    assert "Key was rejected by service" in guest.run("modprobe nvidia", root=True, check=False).stderr
    driver(guest, tfgpu_allow_reboot=True).failed_with("secure-boot-rejected").failed_with("Enroll MOK")
    assert "CN=lab" in guest.run("mokutil --list-new", root=True).stdout


def test_a_systemd_unit_and_a_cron_job_see_the_environment(guest):
    play(guest, "--tags", "cuda_env").succeeded()
    assert guest.run("systemd-run --quiet --pipe printenv CUDA_HOME", root=True).stdout == "/usr/lib/cuda\n"
    guest.write(
        "/etc/cron.d/show", "* * * * * ops printenv CUDA_HOME >/tmp/part && mv /tmp/part /tmp/from-cron\n"
    )
    assert once_written(guest, "/tmp/from-cron") == "/usr/lib/cuda\n"


def test_the_timer_runs_the_gate_for_this_boot_without_waiting_for_its_schedule(guest):
    play_roles(guest, "monitor", tfgpu_monitor_schedule="yearly").succeeded()
    metrics = once_written(guest, "/var/lib/prometheus/node-exporter/tfgpu.prom")
    assert 'tfgpu_root_cause_info{cause="secure-boot-rejected"} 1' in metrics
    assert promtool_complaints(metrics) == ""
    assert guest.run("systemctl is-failed tfgpu-monitor.service", check=False).stdout != "failed\n"


def test_the_suite_sees_a_service_that_was_disabled(guest):
    services = (guest.inventory, "--tfgpu-level=host", "-k", "test_services")
    assert "1 passed" in fleets.run_suite(*services).succeeded().output
    guest.run("systemctl disable tfgpu-persistence.service", root=True)
    fleets.run_suite(*services).failed_with("tfgpu-persistence.service is disabled")


def test_with_the_key_enrolled_a_reboot_waits_for_consent_and_the_module_looks_for_a_gpu(guest):
    guest.enrol_the_signing_key()
    guest.run(OLD_MODULE, root=True)
    first_boot = guest.run(BOOT_ID).stdout
    driver(guest).failed_with("reboot-required")
    assert guest.run(BOOT_ID).stdout == first_boot

    driver(guest, tfgpu_allow_reboot=True).failed_with("No such device")
    assert guest.run(BOOT_ID).stdout != first_boot
    assert "NVRM: No NVIDIA GPU found" in guest.run("dmesg", root=True).stdout
    assert guest.run("systemctl is-enabled tfgpu-persistence").stdout == "enabled\n"
