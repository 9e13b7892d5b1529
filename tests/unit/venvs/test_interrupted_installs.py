"""What a killed uv leaves of a wheel, which uv itself would fail on or take as installed."""

import pytest

from tests.unit.venvs.conftest import put_package
from tfgpu_verify.host import venv
from tfgpu_verify.host.access import at
from tfgpu_verify.model import DEFAULT_VENV

WHOLE = {"INSTALLER": "uv", "RECORD": "dependency.py,,\n"}


@pytest.fixture
def site(host):
    host.converge()
    site = venv.site_packages(DEFAULT_VENV)
    for name, version in venv.distributions(site).items():
        put_package(site, name, version, **WHOLE)
    return site


def reinstalled(host):
    steps = host.changes().roles["tensorflow"].steps
    assert steps.needs_wheels == bool(steps.reinstall_flags)
    return steps.reinstall_flags


@pytest.mark.parametrize("left", [{}, {"RECORD": WHOLE["RECORD"]}, {"INSTALLER": "uv", "RECORD": ""}])
def test_a_dependency_that_was_cut_short_is_installed_again(host, site, left):
    at(f"{DEFAULT_VENV}/.uv-cache").mkdir()
    assert reinstalled(host) == []
    put_package(site, "a-dependency", "1.0", **left)
    assert reinstalled(host) == ["--reinstall-package=a-dependency"]


def test_after_a_finished_run_a_package_from_another_installer_is_left_alone(host, site):
    put_package(site, "by-hand", "1.0")
    assert reinstalled(host) == []
