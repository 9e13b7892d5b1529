"""What is left to download, and the room that it needs."""

import os
from dataclasses import replace

import pytest

from tests.lab.plans import context, machine
from tfgpu_verify.host import access, apt_cache, system
from tfgpu_verify.host.apt import Transaction
from tfgpu_verify.work import prefetch, space, survey

CACHE = "/var/cache/apt/archives"
PLANNED = Transaction({"g++-11": "11.3.0-12", "zlib1g": "1:1.2.13+b1", "libcublas11": "11.11", "nvcc": "2"})


@pytest.fixture(autouse=True)
def apt_settings(files, tmp_path, monkeypatch):
    settings = tmp_path / "apt.conf"
    settings.write_text('Dir::Etc::main "/dev/null"; Dir::Etc::parts "/nonexistent";\n')
    monkeypatch.setenv("APT_CONFIG", str(settings))
    return settings


def test_only_what_the_cache_lacks_at_that_version_is_downloaded(files):
    megabytes = {
        "g++-11_11.3.0-11_amd64.deb": 1,
        "zlib1g_1%3a1.2.13+b1_amd64.deb": 2,
        "tfgpu/libcublas11_11.11_amd64.deb": 4,
        "someone-elses_2_all.deb": 8,
    }
    files({f"{CACHE}/{name}": "" for name in megabytes})
    for name, size in megabytes.items():
        os.truncate(access.at(f"{CACHE}/{name}"), size * 10**6)
    assert prefetch.steps(context(machine()), PLANNED) == {
        "to_download": ["g++-11=11.3.0-12", "libcublas11=11.11", "nvcc=2"],
        "downloaded_mb": 6,
    }


def test_nothing_is_downloaded_without_a_cache_or_with_a_bundle(files):
    assert prefetch.steps(context(machine()), PLANNED)["to_download"] == []
    files({f"{CACHE}/lock": ""})
    assert prefetch.steps(replace(context(machine()), bundle=object()), PLANNED)["to_download"] == []


@pytest.mark.skipif(not access.find("apt-config"), reason="needs apt")
def test_the_folder_follows_a_cache_that_has_been_moved(apt_settings):
    assert prefetch.folder() == f"{CACHE}/tfgpu"
    apt_settings.write_text(apt_settings.read_text() + 'Dir::Cache::archives "/srv/apt\'s debs";\n')
    assert apt_cache.folder() == "/srv/apt's debs"


def test_a_run_after_a_reboot_needs_no_room_for_what_it_has_downloaded(monkeypatch):
    monkeypatch.setattr(system, "free_space", lambda path: (1, 16000))
    debian = context(machine("debian-12"))
    work = survey.survey(debian)["work"]
    assert space.lack_of_space(debian, work).cause == "disk-full"
    work["cuda_toolkit"]["downloaded_mb"] = 1564
    assert space.lack_of_space(debian, work) is None
