"""site.yml downloads the later roles' packages while the driver installs."""

import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.lab.hosts import small_host
from tests.lab.inspection import packages, state
from tests.lab.playbooks import UNINSTALL, WITHOUT_TENSORFLOW, play, playing
from tests.lab.ubuntu import repositories
from tests.lab.waiting import wait_until

CACHE = "/var/cache/apt/archives"
FOLDER = f"{CACHE}/tfgpu"
DRIVER, CUBLAS, CUDNN = "libnvidia-compute-580-server", "libcublas-12-9", "libcudnn9-cuda-12"


@pytest.fixture
def mirror(monkeypatch):
    """Counts the requests for each package. A spoiler runs first, and returns true if it has answered."""

    class Mirror:
        requests, spoilers = Counter(), {}

    def send(handler, source, _):
        name = Path(handler.path).name.partition("_")[0]
        Mirror.requests[name] += 1
        if not Mirror.spoilers.get(name, lambda *_: False)(handler, source):
            handler.connection.sendfile(source)

    monkeypatch.setattr(repositories.QuietHandler, "copyfile", send)
    return Mirror


def has_folder(host):
    return host.run(f"test -e {FOLDER}", check=False).returncode == 0


def test_the_toolkit_comes_once_beside_the_driver_and_a_skipped_role_gets_nothing(mirror):
    # The driver's download ends only after the toolkit's has begun.
    mirror.spoilers[DRIVER] = lambda *_: wait_until(lambda: mirror.requests[CUBLAS], 20)
    with small_host() as host:
        play(host, "--skip-tags", "cudnn,cuda_env,tensorflow,verify").succeeded()
        assert {DRIVER, CUBLAS} <= packages(host).keys() and not has_folder(host)
    assert [mirror.requests[name] for name in (DRIVER, CUBLAS, CUDNN)] == [1, 1, 0]


@pytest.mark.slow
def test_the_drivers_tag_downloads_nothing_else(mirror):
    with small_host() as host:
        play(host, "--tags", "preflight,nvidia_driver").succeeded()
    assert [mirror.requests[name] for name in (DRIVER, CUBLAS, CUDNN)] == [1, 0, 0]


@pytest.mark.slow
def test_a_forged_package_never_reaches_apts_cache(mirror):
    def forge(handler, source):
        if mirror.requests[CUBLAS] == 1:
            handler.connection.sendall(bytes(len(source.read())))
        return mirror.requests[CUBLAS] == 1

    mirror.spoilers[CUBLAS] = forge
    with small_host() as host:
        play(host, *WITHOUT_TENSORFLOW).succeeded()
        assert CUBLAS in packages(host) and not has_folder(host)
    assert mirror.requests[CUBLAS] == 2


@pytest.mark.slow
def test_a_failed_driver_still_fails_and_keeps_the_downloads(mirror):
    def break_off(handler, _):
        handler.close_connection = True
        return True

    mirror.spoilers[DRIVER] = break_off
    with small_host() as host:
        play(host, *WITHOUT_TENSORFLOW).failed_with("download-failed")
        assert CUBLAS not in packages(host) and not has_folder(host)
        mirror.spoilers.clear()
        play(host, *WITHOUT_TENSORFLOW).succeeded()
    assert [mirror.requests[name] for name in (CUBLAS, CUDNN)] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("playbook", ["site.yml", UNINSTALL])
def test_the_next_run_takes_over_the_downloads_of_an_interrupted_one(mirror, playbook):
    released = threading.Event()
    mirror.spoilers[CUBLAS] = lambda *_: not released.wait(300)
    with small_host() as host:
        with playing(host, *WITHOUT_TENSORFLOW) as (_, result):
            wait_until(lambda: "Finishing the downloads" in result().text, 90)
            time.sleep(2)
        assert has_folder(host) and not state(host)["roles"]["nvidia_driver"]["complete"]
        with playing(host, *WITHOUT_TENSORFLOW, playbook=playbook) as (run, result):
            if playbook == "site.yml":
                time.sleep(20)
                assert run.poll() is None and CUBLAS not in packages(host)
                released.set()
            run.wait(180)
            result().succeeded()
        released.set()
        assert not has_folder(host) and (CUBLAS in packages(host)) == (playbook == "site.yml")
    assert mirror.requests[CUBLAS] == 1
