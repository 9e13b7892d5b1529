"""Run site.yml against a disposable host. Arguments not listed here go to ansible-playbook."""

import argparse
import shlex
import signal
import subprocess
import sys

from tests.lab.hosts import debian_host, ubuntu_host
from tests.lab.machine import unavailable_reason
from tests.lab.playbooks import playbook_command
from tests.lab.remote import CHECKOUT


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__, allow_abbrev=False)
    parser.add_argument("--debian", action="store_true", help="use a real Debian 12 with no GPU")
    parser.add_argument("--keep", action="store_true", help="keep the host until Enter or SIGTERM")
    parser.add_argument("--no-run", action="store_true", help="skip the playbook")
    return parser.parse_known_args()


def play_on_terminal(host, arguments):
    command = playbook_command("site.yml", host.inventory, *arguments)
    return subprocess.run(command, cwd=CHECKOUT, check=False).returncode


def wait_for_user(host):
    print(f"ssh:       {shlex.join(host.ssh_command)}")
    print(f"inventory: {host.inventory}")
    print("Press Enter, or send SIGTERM, to remove the host.", flush=True)
    if not sys.stdin.readline():
        # There is no input, as in a background job, so only a signal can end the wait.
        signal.pause()


def main():
    options, playbook_arguments = parse_arguments()
    if reason := unavailable_reason():
        sys.exit(reason)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = 128 + signal.SIGINT
    print("Starting a disposable host. The first start builds its image and packages.", flush=True)
    try:
        with debian_host() if options.debian else ubuntu_host() as host:
            if options.debian:
                host.variables["tfgpu_no_gpu"] = True
            status = 0 if options.no_run else play_on_terminal(host, playbook_arguments)
            if options.keep:
                wait_for_user(host)
    except KeyboardInterrupt:
        pass
    return status


if __name__ == "__main__":
    sys.exit(main())
