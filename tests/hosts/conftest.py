import pytest

from tests.lab.machine import unavailable_reason
from tests.lab.programs import skip_outside_ci


@pytest.fixture(scope="session", autouse=True)
def _lab():
    if reason := unavailable_reason():
        skip_outside_ci(reason)
