"""What is known about one cause."""

from __future__ import annotations

from typing import NamedTuple

RERUN = "Run the playbook again (./install.sh)"
UNRECOGNISED = "unrecognised-error"


class Cause(NamedTuple):
    id: str
    meaning: str
    fix: str
