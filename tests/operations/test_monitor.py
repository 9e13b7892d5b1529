"""The role monitor. systemd's own tools read the units here; no systemd runs, so the script is run by hand."""

import pytest

from tests.lab import fleets
from tests.lab.inspection import system_files
from tests.lab.playbooks import play, play_roles
from tests.lab.programs import promtool_complaints

DIRECTORY = "/srv/node's metrics; %n"
METRICS = f"{DIRECTORY}/tfgpu.prom"
OPTIONS = {"tfgpu_monitor_textfile_dir": DIRECTORY, "tfgpu_monitor_arguments": ["--timeout", "60"]}
EXAMPLE = "examples/monitoring.yml"


@pytest.fixture(scope="module")
def journey(with_driver):
    with fleets.clones(with_driver, ["host"]) as hosts:
        host = hosts["host"]
        host.run("apt-get update && apt-get install -y --no-install-recommends systemd", root=True)
        before = system_files(host)
        play(host, "--check", "--diff", playbook=EXAMPLE, **OPTIONS).succeeded()
        assert system_files(host) == before
        play(host, playbook=EXAMPLE, **OPTIONS).succeeded()
        yield host, before


@pytest.fixture
def host(journey):
    return journey[0]


def published(host):
    host.run("umask 077 && /usr/local/sbin/tfgpu-monitor", root=True)
    return host.run(f'cat "{METRICS}"').stdout


def test_systemd_accepts_the_units_and_has_the_timer_enabled(host):
    verified = host.run("systemd-analyze verify /etc/systemd/system/tfgpu-monitor.*", root=True)
    assert verified.stdout + verified.stderr == ""
    assert host.run("systemctl is-enabled tfgpu-monitor.timer").stdout == "enabled\n"
    assert "\nOnCalendar=*:0/15\n" in host.run("cat /etc/systemd/system/tfgpu-monitor.timer").stdout


def test_a_fault_is_published_like_any_other_result(host):
    assert 'tfgpu_verdict{verdict="unproven"} 1' in published(host)
    host.simulate(SIM_INIT_ERROR=999)
    metrics = published(host)
    host.simulate()
    assert 'tfgpu_root_cause_info{cause="cuda-init-failed"} 1' in metrics
    assert promtool_complaints(metrics) == ""


def test_a_gate_that_cannot_run_fails_the_unit_and_keeps_the_last_metrics(host):
    last = published(host)
    host.run("cp /etc/tfgpu/state.json /root && echo broken >/etc/tfgpu/state.json", root=True)
    failed = host.run("/usr/local/sbin/tfgpu-monitor", root=True, check=False)
    host.run("mv /root/state.json /etc/tfgpu", root=True)
    assert failed.returncode == 1 and "gave no metrics" in failed.stderr
    assert host.run(f'cat "{METRICS}"').stdout == last


def test_a_link_in_the_directory_is_replaced_and_not_followed(host):
    published(host)
    host.run(
        f'echo mine >/tmp/mine && ln -sf /tmp/mine "{METRICS}" && ln -s /tmp/mine "{METRICS}.part"', root=True
    )
    assert "tfgpu_verdict" in published(host)
    assert host.run("cat /tmp/mine").stdout == "mine\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"tfgpu_monitor_schedule": "hourly\nUnit=reboot.target"}, "is not valid; use a time such as hourly"),
        ({"tfgpu_monitor_textfile_dir": "metrics"}, "is not valid; use an absolute path"),
        ({"tfgpu_monitor_level": "fast"}, "must be one of: host, quick, full"),
        ({"tfgpu_monitor_arguments": "--no-gpu"}, "is not valid; use a list"),
        ({"tfgpu_monitor_arguments": ["--expect-gpu=8"]}, "unrecognized arguments: --expect-gpu=8"),
    ],
)
def test_a_bad_variable_changes_nothing(host, variables, message):
    assert play_roles(host, "monitor", **variables).failed_with(message).changed == 0


@pytest.mark.slow
def test_a_second_run_changes_nothing_and_absent_removes_the_rest(journey):
    host, before = journey
    published(host)
    assert play(host, playbook=EXAMPLE, **OPTIONS).succeeded().changed == 0
    play(host, playbook=EXAMPLE, **OPTIONS, tfgpu_monitor_state="absent").succeeded()
    left = {path for path, state in system_files(host).items() if before.get(path) != state}
    assert {path for path in left if "tfgpu" in path} == set()
    host.run("tfgpu-verify --version")  # The driver's role put it there, for kernel updates.
