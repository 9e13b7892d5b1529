"""The record of what the roles installed. docs/provisioning.md describes it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from ..model import SCHEMA, InputError, Json, document
from .access import exists, read

STATE_FILE = "/etc/tfgpu/state.json"
# For downloads, builds and whatever else a run needs for a while.
CACHE = "/var/cache/tfgpu"


@dataclass(frozen=True)
class State:
    gpus: tuple[str, ...] = ()
    stack: dict[str, Json] = field(default_factory=dict)
    roles: dict[str, Json] = field(default_factory=dict)

    def part(self, name: str) -> Json:
        return self.stack.get(name, {})

    def role(self, name: str) -> Json:
        return self.roles.get(name, {})

    @property
    def added_packages(self) -> set[str]:
        return {name for role in self.roles.values() for name in role.get("added_packages", [])}

    @property
    def manages_driver(self) -> bool:
        return self.part("driver").get("source") in ("distro", "nvidia")

    def to_json(self) -> Json:
        return document(None, gpus=list(self.gpus), stack=self.stack, roles=self.roles)


def load() -> State:
    return parse(read(STATE_FILE)) if exists(STATE_FILE) else State()


def from_json(record: Json) -> State:
    stack = {name: dict(part) for name, part in record["stack"].items()}
    roles = {name: dict(role) for name, role in record["roles"].items()}
    return State(tuple(record["gpus"]), stack, roles)


def parse(text: str) -> State:
    try:
        record = json.loads(text.removeprefix("\ufeff"))
        schema = record["schema"]
        if schema == SCHEMA:
            return from_json(record)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{STATE_FILE} cannot be read ({error!r}): restore it, or move it away") from error
    raise InputError(f"{STATE_FILE} has schema {schema!r}, and this release reads {SCHEMA}: update tfgpu")
