"""What the gate reads from the system's own programs."""

import os

import pytest

from tfgpu_verify.host import access, kernel, upgrades


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Put scripts ahead of the system's programs."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name.replace("_", "-")).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name.replace("_", "-")).chmod(0o755)

    return install


def test_the_kernel_log_comes_from_the_journal_where_dmesg_is_closed(programs):
    programs(dmesg="exit 1", journalctl=r"printf 'usb 1: \377\nNVRM: Xid (PCI:0000:3b:00): 79, lost\n'")
    assert kernel.driver_messages() == "NVRM: Xid (PCI:0000:3b:00): 79, lost"
    programs(journalctl="true")
    assert kernel.driver_messages() is None


@pytest.mark.parametrize(
    ("setting", "selection", "exposed"),
    [
        ("", "install", ["libnvidia-compute-580"]),
        ("", "hold", []),
        ('Unattended-Upgrade::Package-Blacklist { "(bad"; "libnvidia-"; };', "install", []),
        ('APT::Periodic::Unattended-Upgrade "0";', "install", None),
    ],
)
def test_unattended_upgrades_are_read_as_apt_reads_them(files, programs, setting, selection, exposed):
    files(
        {
            "/usr/bin/unattended-upgrade": "",
            "apt.conf": f'APT::Periodic::Unattended-Upgrade "1";\n{setting}\n',
        }
    )
    programs(
        apt_config=f"echo 'Dir::Etc::parts \"/none\";' >>{access.at('apt.conf')}\n"
        f'APT_CONFIG={access.at("apt.conf")} exec /usr/bin/apt-config "$@"',
        dpkg_query=rf"printf 'installed\t{selection}\tlibnvidia-compute-580\tUbuntu Kernel Team\n'",
    )
    assert upgrades.exposed_driver_packages() == exposed
