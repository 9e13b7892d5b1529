# SPDX-License-Identifier: MIT
from __future__ import annotations

DOCUMENTATION = r"""
name: file_changes
short_description: Compare a role's files with what the host has
description:
  - For the roles' own use. It runs no module, and needs the observation in C(__tfgpu).
  - A role lists its files in C(__tfgpu_ROLE_files), each with C(dest), C(mode), and either C(link) or C(src).
    A C(src) that ends in C(.j2) is in C(templates/), and any other in C(files/), of that role or of common.
  - An entry counts unless its C(wanted) is false. With C(block), it is the role's block in /etc/environment.
author: The tfgpu maintainers
options:
  _terms:
    description: The roles. A further environment is C(tensorflow:PATH).
    required: true
"""

EXAMPLES = r"""
changes: "{{ lookup('tfgpu.stack.file_changes', 'cuda_env') }}"
"""

RETURN = r"""
_raw:
  description: For each role, the files to write, link and remove, and the same in words.
  type: list
  elements: dict
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible import template
from ansible.errors import AnsibleLookupError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import lookup_loader
from ansible.plugins.lookup import LookupBase
from ansible_collections.tfgpu.stack.plugins.module_utils.tfgpu_verify.install import role_files
from ansible_collections.tfgpu.stack.plugins.module_utils.tfgpu_verify.install.role_files import (
    File,
    InstalledFile,
    Link,
)

_ROLES = Path(__file__).resolve().parents[2] / "roles"
# From ansible-core 2.19, only what is loaded as trusted is templated.
_TRUSTED = {"trusted_as_template": True} if hasattr(template, "trust_as_template") else {}


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[dict[str, Any]]:
        return [self._changes(role, variables) for role in terms]

    def _changes(self, name: str, variables: Any) -> dict[str, Any]:
        role, observed = name.partition(":")[0], variables["__tfgpu"]["roles"][name]
        # Preflight asks about roles that the play has not loaded.
        variables = {
            **self._loader.load_from_file(str(_ROLES / role / "vars/main.yml"), **_TRUSTED),
            **variables,
            **({"__tfgpu_tensorflow": observed["steps"]} if role == "tensorflow" else {}),
        }
        templar = self._templar.copy_with_new_env(available_variables=variables)
        files = [File(**file) for file in observed["generated_files"]]
        links = [Link(**link) for link in observed["generated_links"]]
        block = ""
        for listed in variables.get(f"__tfgpu_{role}_files", []):
            if not boolean(templar.template(listed.get("wanted", True))):
                continue
            entry = templar.template(listed)
            content = None if "link" in entry else self._content(role, entry["src"], variables)
            if problem := role_files.problem_with(role, entry, content):
                raise AnsibleLookupError(f"roles/{role}/vars/main.yml: {problem}")
            if content is None:
                links.append(Link(entry["dest"], entry["link"]))
            elif entry.get("block"):
                block = content
            else:
                files.append(File(entry["dest"], content, entry["mode"]))
        installed = {path: InstalledFile(**found) for path, found in observed["installed_files"].items()}
        return asdict(role_files.compare(files, links, installed, block, observed["environment_block"]))

    def _content(self, role: str, name: str, variables: Any) -> str:
        is_template = name.endswith(".j2")
        places = [
            _ROLES / owner / ("templates" if is_template else "files") / name for owner in (role, "common")
        ]
        if not (source := next(filter(Path.is_file, places), None)):
            raise AnsibleLookupError(f"roles/{role}/vars/main.yml: there is no {places[0]}")
        if not is_template:
            return source.read_text(encoding="utf-8")
        stock = lookup_loader.get("ansible.builtin.template", loader=self._loader, templar=self._templar)
        return str(stock.run([str(source)], variables)[0])
