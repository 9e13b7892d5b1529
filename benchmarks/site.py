"""Time site.yml on a fresh Debian beside a plain script: python -m benchmarks.site [RUNS [RELEASE]]

It needs root, for the lab's hosts. Both download every package, and build the real module.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tfgpu_verify.stack.releases import UV_VERSION

from .timing import lab, print_beside_first

_TASKS_SHOWN = 8


def plain_script(host: Any) -> str:
    """The apt and uv commands that have provisioned this host, with none of the looking."""
    roles = json.loads(host.run("cat /etc/tfgpu/state.json").stdout)["roles"]
    files = [*roles["nvidia_repo"]["files"], "/opt/tfgpu/bin/uv"]
    uv = "sh /opt/tfgpu/bin/uv --cache-dir /opt/cache"
    return "\n".join(
        [
            "set -e; export DEBIAN_FRONTEND=noninteractive; mkdir -p /opt/tfgpu/bin",
            *(f"printf %s {shlex.quote(host.run(f'cat {path}').stdout)} >{path}" for path in files),
            "apt-get update",
            *(
                shlex.join(["apt-get", "install", "--yes", "--no-install-recommends", *role["packages"]])
                for role in (roles[name] for name in ("nvidia_driver", "gcc", "cuda_toolkit", "tensorflow"))
            ),
            "update-initramfs -u",
            f"python3 -m venv /opt/tfgpu/uv; /opt/tfgpu/uv/bin/pip install --no-cache-dir uv=={UV_VERSION}",
            f"{uv} venv --seed --python /usr/bin/python3 /opt/venv",
            f"{uv} pip install --compile-bytecode --python /opt/venv {shlex.join(roles['tensorflow']['requirements'])}",
            "rm -r /opt/cache",
        ]
    )


def run_playbook(host: Any, profile: str) -> None:
    options = ["-i", host.inventory, "--skip-tags=verify", "-e", "tfgpu_no_gpu=true"]
    variables = {**os.environ, "ANSIBLE_CALLBACKS_ENABLED": "junit", "JUNIT_OUTPUT_DIR": profile}
    lab("playbooks").run_tool("ansible-playbook", "site.yml", *options, env=variables).succeeded()


def print_profile(folder: Path, runs: int) -> None:
    seconds: dict[str, float] = {}
    calls: Counter[str] = Counter()
    for case in (case for file in folder.iterdir() for case in ElementTree.parse(file).iter("testcase")):
        task = re.sub(r" \w+=.*", "", case.attrib["name"].rpartition(" : ")[2], flags=re.DOTALL)
        seconds[task] = seconds.get(task, 0) + float(case.attrib["time"])
        calls[task] += 1
    print("| Task | Times | Seconds in all |\n|---|---|---|")
    for task in sorted(seconds, key=seconds.__getitem__, reverse=True)[:_TASKS_SHOWN]:
        print(f"| {task} | {calls[task] // runs} | {seconds[task] / runs:.0f} |")


def main(runs: str = "3", release: str = "12") -> None:
    timings: dict[str, list[float]] = {"a plain script": [], "site.yml": []}
    with tempfile.TemporaryDirectory() as profile:
        for _ in range(int(runs)):
            with lab("hosts").debian_host(release, share_debs=False) as host:
                started = time.perf_counter()
                run_playbook(host, profile)
                timings["site.yml"].append(time.perf_counter() - started)
                script = plain_script(host)
            with lab("hosts").debian_host(release, share_debs=False) as host:
                started = time.perf_counter()
                host.run(script, root=True)
                timings["a plain script"].append(time.perf_counter() - started)
        print_beside_first(timings)
        print_profile(Path(profile), int(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
