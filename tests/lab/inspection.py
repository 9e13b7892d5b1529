"""What a lab host holds: its files, packages, driver and record."""

import json

# What the default driver holds beside its signed modules and the kernel.
HELD_DRIVER = frozenset(
    {"libnvidia-compute-580-server", "nvidia-headless-no-dkms-580-server-open", "nvidia-utils-580-server"}
)


def system_files(host):
    """A snapshot without the user's home, where the checkout and its .venv are."""
    return {path: state for path, state in host.snapshot().items() if not path.startswith("/home/")}


def settings(host):
    """What an uninstall must leave as it was before the install."""
    listing = "dpkg-query --show; apt-mark showhold; update-alternatives --get-selections"
    ours = ("/etc/apt", "/etc/environment", "/etc/alternatives", "/opt", "/usr/local", "/usr/share/keyrings")
    files = {
        path: each for path, each in system_files(host).items() if path.startswith(ours) or "tfgpu" in path
    }
    return host.run(listing).stdout, files


def packages(host):
    listing = host.run("dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\\n'").stdout
    return {row[1]: row[2] for row in map(str.split, listing.splitlines()) if row[0] == "installed"}


def holds(host):
    return set(host.run("apt-mark showhold").stdout.split())


def driver_versions(host):
    return {name: version for name, version in packages(host).items() if "nvidia" in name}


def loaded(host):
    """The version and flavor of the module in memory."""
    banner = host.run("cat /proc/driver/nvidia/version").stdout
    return host.run(
        "cat /sys/module/nvidia/version"
    ).stdout.strip(), "open" if "Open" in banner else "proprietary"


def module_of(host, kernel):
    return host.run(f"modinfo -k {kernel} -F version nvidia", root=True, check=False).stdout.strip()


def state(host):
    return json.loads(host.run("cat /etc/tfgpu/state.json").stdout)
