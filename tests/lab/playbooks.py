"""Running Ansible and the gate against a lab host, as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.lab.inspection import system_files
from tests.lab.remote import CHECKOUT

TOOLS = Path(sys.executable).parent
UPGRADE, UNINSTALL = "playbooks/upgrade.yml", "playbooks/uninstall.yml"
WITHOUT_TENSORFLOW = ("--skip-tags", "tensorflow,verify")
DRIVER_ONLY = ("--tags", "nvidia_driver")


@dataclass(frozen=True)
class Play:
    status: int
    output: str

    @property
    def text(self):
        """The output with Ansible's line wrapping and quoting undone."""
        return " ".join(self.output.replace("''", "'").split())

    @property
    def changed(self):
        return int(re.search(r"PLAY RECAP.*\n.* changed=(\d+)", self.output)[1])

    def succeeded(self):
        assert self.status == 0, self.output[-6000:]
        return self

    def failed_with(self, words):
        assert self.status != 0 and words in self.text, self.output[-6000:]
        return self


def run_tool(name, *arguments, tools=TOOLS, cwd=CHECKOUT, env=None):
    """`name` is a program in `tools`, or an absolute path."""
    # Files and not pipes, which the ssh to a hung host could hold open.
    with tempfile.TemporaryFile("w+") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        done = subprocess.run(
            [tools / name, *arguments], cwd=cwd, env=env, timeout=1800, check=False, **streams
        )
        output.seek(0)
        return Play(done.returncode, output.read())


def playbook_command(playbook, inventory, *arguments, **variables):
    return [TOOLS / "ansible-playbook", playbook, "-i", inventory, "-e", json.dumps(variables), *arguments]


def run_playbook(playbook, inventory, *arguments, **variables):
    return run_tool(*playbook_command(playbook, inventory, *arguments, **variables))


def play(host, *arguments, playbook="site.yml", **variables):
    return run_playbook(playbook, host.inventory, *arguments, **variables)


@contextmanager
def playing(host, *arguments, playbook="site.yml", **variables):
    """Yield a running playbook, and a function that gives its result so far. The block's end kills it."""
    command = playbook_command(playbook, host.inventory, *arguments, **variables)
    with tempfile.NamedTemporaryFile() as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        with subprocess.Popen(command, cwd=CHECKOUT, start_new_session=True, **streams) as process:
            try:
                yield process, lambda: Play(process.poll(), Path(log.name).read_text())
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)


def play_own(host, body, *arguments, **variables):
    """Run someone else's playbook, given as the keys of its one play."""
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        yaml.safe_dump([{"hosts": "all", "become": True, "gather_facts": False, **body}], file)
        file.flush()
        return play(host, *arguments, playbook=file.name, **variables)


def play_roles(host, *roles, **variables):
    return play_own(host, {"roles": [f"tfgpu.stack.{role}" for role in roles]}, **variables)


def driver(host, *arguments, **variables):
    return play(host, *DRIVER_ONLY, *arguments, **variables)


def upgrade_driver(host, **variables):
    return driver(host, playbook=UPGRADE, **variables)


def stops(host, words, *arguments, **variables):
    """The whole playbook stops with these words, and leaves every file as it was."""
    before = system_files(host)
    run = play(host, *arguments, **variables).failed_with(words)
    assert system_files(host) == before
    return run


def install(host, arguments=""):
    done = host.run(f"tfgpu/install.sh {arguments} 2>&1", check=False)
    return Play(done.returncode, done.stdout)


def gate(host, arguments="--level quick", environment=""):
    done = host.run(f"{environment} /usr/local/bin/tfgpu-verify --format json {arguments}", check=False)
    report = json.loads(done.stdout)
    assert done.returncode == (report["verdict"] == "fail")
    return report


def finding(report, check):
    return next(found for found in report["checks"] if found["id"] == check)
