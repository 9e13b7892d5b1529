"""The files that the roles list, and how they are compared with a host's."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.plans import context, machine
from tests.lab.role_files import ROLES as ROLE_DIRECTORY
from tests.lab.role_files import content, listed, rendered
from tfgpu_verify.host import boot
from tfgpu_verify.host.access import at
from tfgpu_verify.host.state import State
from tfgpu_verify.install import uv
from tfgpu_verify.install.desired_state import HEADER
from tfgpu_verify.install.driver import activation
from tfgpu_verify.install.driver.activation import PERSISTENCE_UNIT
from tfgpu_verify.install.owned import files as owned
from tfgpu_verify.install.owned import venvs
from tfgpu_verify.install.role_files import File, Link, compare, observe, problem_with
from tfgpu_verify.install.roles import ROLES, cuda_env, nvidia_driver, tensorflow
from tfgpu_verify.install.settings import Settings
from tfgpu_verify.install.source_build.build_recipe import Places, Recipe
from tfgpu_verify.install.source_build.build_script import script

pytestmark = pytest.mark.usefixtures("files")
PROFILE, UNIT = "/etc/profile.d/tfgpu-cuda.sh", f"/etc/systemd/system/{PERSISTENCE_UNIT}"
WANTS = f"/etc/systemd/system/multi-user.target.wants/{PERSISTENCE_UNIT}"


def default_files():
    planned = context(machine())
    return {
        path: text
        for role, desired in ROLES.items()
        for path, text in rendered(role, desired(planned)).items()
    }


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"dest": "/etc/sysctl.d/tfgpu.conf"}, "would not remove /etc/sysctl.d/tfgpu.conf"),
        ({"dest": "/etc/modprobe.d/nvidia.conf"}, "needs tfgpu in its name"),
        *(({"mode": mode}, "four digits in quotes") for mode in ("644", 0o644, "u=rw", None)),
        ({"block": True}, "a block goes only into /etc/environment"),
        ({"block": True, "dest": "/etc/environment", "mode": "0600"}, 'with the mode "0644"'),
    ],
)
def test_an_entry_that_could_not_converge_or_be_removed_is_refused(edit, words):
    entry = listed("nvidia_driver")[0]
    assert problem_with("nvidia_driver", entry, HEADER) is None
    assert words in problem_with("nvidia_driver", entry | edit, HEADER)


@pytest.mark.parametrize("text", ["", "blacklist nouveau\n", f"# Ours\n{HEADER}", f"\ufeff{HEADER}"])
def test_a_setting_that_has_lost_its_header_is_refused(text):
    problem = problem_with("nvidia_driver", listed("nvidia_driver")[0], text)
    assert "tfgpu-nouveau.conf must begin" in problem and problem.endswith(HEADER.strip())


def test_the_drivers_readme_names_what_else_it_touches():
    readme = (ROLE_DIRECTORY / "nvidia_driver/README.md").read_text()
    keys = [path for pair in boot.SIGNING_KEYS for path in pair]
    names = [
        *keys,
        activation.MOK_PASSWORD_FILE,
        activation.FABRIC_MANAGER_UNIT,
        nvidia_driver.FALLBACK_DIRECTORY,
        owned.COMMAND,
        owned.COMMAND_SOURCE,
    ]
    assert [name for name in names if f"`{name}`" not in readme] == []


def test_the_downloads_of_an_interrupted_first_release_are_cleared(files):
    files({"/var/cache/apt/archives/tfgpu/libcublas-12-9_12.9_amd64.deb": ""})
    interrupted = machine(state=State(roles={"nvidia_driver": {"complete": False}}))
    steps = nvidia_driver.desired_state(context(interrupted)).steps
    assert steps.leftover_downloads == "/var/cache/apt/archives/tfgpu"


@pytest.mark.parametrize("role", [role for role in ROLES if listed(role) and "tensorflow" not in role])
def test_the_uninstaller_knows_every_setting(role, files):
    for entry in listed(role):
        text = None
        if "link" in entry:
            at(entry["dest"]).parent.mkdir(parents=True)
            at(entry["dest"]).symlink_to(entry["link"])
        else:
            (source,) = (ROLE_DIRECTORY / role).glob(f"*/{entry['src']}")
            files({entry["dest"]: (text := source.read_text())})
        assert problem_with(role, entry, text) is None
        assert entry.get("block") or owned.is_our_setting(entry["dest"])


def test_the_names_that_python_relies_on_are_the_roles(files):
    written = default_files()
    files(written)
    assert UNIT in written and owned.has_header(uv.WRAPPER)
    markers = (f"/opt/tfgpu/venv/{venvs.REQUIREMENTS}", f"site-packages/{venvs.XLA_HOOK}")
    assert len([path for path in written if path.endswith(markers) and owned.has_header(path)]) == 2


def test_systemd_units_get_the_variables_and_a_path_with_nvcc():
    written = rendered("cuda_env", cuda_env.desired_state(context(machine())))
    assert written["/etc/systemd/system.conf.d/tfgpu-cuda.conf"].splitlines()[1:] == [
        "[Manager]",
        'DefaultEnvironment="CUDA_HOME=/usr/local/cuda-12.9"',
        'DefaultEnvironment="PATH=/usr/local/cuda-12.9/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin"',
    ]


def test_the_hook_holds_an_odd_path_as_text():
    planned = context(machine("debian-12"), Settings(venv="/srv/größe {{ a }}"))
    written = rendered("tensorflow", tensorflow.desired_state(planned))
    (hook,) = (text for path, text in written.items() if path.endswith(".pth"))
    program = f"{hook}print(ascii(os.environ['XLA_FLAGS']))"
    flags = subprocess.run(
        [sys.executable, "-c", program], env={}, capture_output=True, text=True, check=True
    )
    assert hook.isascii() and '="/srv/gr\\xf6\\xdfe {{ a }}/lib/' in flags.stdout


def test_the_rendered_scripts_pass_shellcheck():
    recipe = Recipe("2.14.1", "/srv/tf", "v2.14.1", "ubuntu-24.04", "3.11", "11.8", "8.7", "gcc-11", [], [])
    settings = script(recipe, Places("/w/venv", "/usr/bin/gcc", "/cuda", "/usr"), ["7.5"], 1, "/w", "/r")
    scripts = [("sh", text) for path, text in default_files().items() if path.endswith((".sh", "/uv"))]
    scripts.append(("bash", content("tensorflow_source", "build.sh.j2", __tfgpu_script=settings)))
    assert len(scripts) == 4
    for shell, text in scripts:
        command = [Path(sys.executable).with_name("shellcheck"), f"--shell={shell}", "-"]
        checked = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert checked.returncode == 0, checked.stdout


def test_a_file_is_written_if_its_text_or_mode_differs_or_it_is_not_on_record(files):
    files({PROFILE: HEADER})
    at(PROFILE).chmod(0o644)
    installed = {PROFILE: observe(PROFILE)}
    assert compare([File(PROFILE, HEADER)], [], installed).pending == []
    for wanted, found in (
        (File(PROFILE, "new"), installed),
        (File(PROFILE, HEADER, "0600"), installed),
        (File(PROFILE, HEADER), {}),
    ):
        changes = compare([wanted], [], found)
        assert (changes.write, changes.directories) == ([wanted], ["/etc/profile.d"])


def test_a_link_is_compared_without_reading_what_it_leads_to():
    at(WANTS).parent.mkdir(parents=True)
    at(WANTS).symlink_to("/dev/zero")
    installed = {WANTS: observe(WANTS)}
    assert compare([], [Link(WANTS, "/dev/zero")], installed).link == []
    assert compare([], [Link(WANTS, UNIT)], installed).pending == [f"write {WANTS}"]


def test_a_file_that_is_no_longer_listed_is_pending_even_if_it_is_gone():
    changes = compare([], [], {PROFILE: observe(PROFILE)})
    assert (changes.remove, changes.leave, changes.pending) == ([], [], [f"stop managing {PROFILE}"])


@pytest.mark.parametrize(
    ("wanted", "found", "written"),
    [("A=1\n", "A=1\n", None), ("A=1", "A=1\n", None), ("A=1\n", "", "A=1\n"), ("", "A=1\n", "")],
)
def test_the_block_in_etc_environment_follows_the_role(wanted, found, written):
    assert compare([], [], {}, wanted, found).environment_block == written
