"""What is known about one cause."""

from __future__ import annotations

from dataclasses import dataclass

RERUN = "Run the playbook again (./install.sh)"
UNRECOGNISED = "unrecognised-error"


@dataclass(frozen=True)
class Cause:
    id: str
    meaning: str
    fix: str
