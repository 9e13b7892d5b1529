"""Say where the tables disagree with an installed TensorFlow: python -m scripts.compare_tables SITE_PACKAGES

To get the newest wheel: pip install --no-deps --target SITE_PACKAGES tensorflow
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from tfgpu_verify.host import wheel
from tfgpu_verify.model import dotted, numbers, within
from tfgpu_verify.stack import cuda, releases


def differences(site_packages: Path) -> Iterator[str]:
    built = wheel.observe(str(site_packages / "tensorflow"))
    if not (built.version and built.cuda and built.capabilities):
        sys.exit(f"{site_packages} holds no CUDA build of TensorFlow 2.12 or later")
    (distribution,) = metadata.distributions(name="tensorflow", path=[str(site_packages)])
    release = releases.release_for(built.version)
    listed = releases.listed_release(built.version)
    if not listed or numbers(listed.version) < numbers(built.version):
        yield f"releases.py: TensorFlow {built.version} is not listed"
    if not within(built.cuda, release.cuda):
        yield f"releases.py: it is built on CUDA {built.cuda}, not {release.cuda}"
    if not cuda.cuda_release(built.cuda):
        yield f"cuda.py: CUDA {built.cuda} is not listed"
    if min(built.capabilities) != release.lowest_capability:
        yield f"releases.py: its lowest capability is {dotted(min(built.capabilities))}"
    cudnn = re.search(r"nvidia-cudnn-cu\d+.*?[>=]=(\d+\.\d+)", "\n".join(distribution.requires or []))
    if cudnn and cudnn[1] != release.cudnn:
        yield f"releases.py: it asks for cuDNN {cudnn[1]}, not {release.cudnn}"
    classifiers = "\n".join(distribution.metadata.get_all("Classifier") or [])
    pythons = sorted(re.findall(r"Python :: (3\.\d+)", classifiers), key=numbers)
    if unknown := [python for python in pythons if python not in release.python_versions]:
        yield f"releases.py: it also declares Python {', '.join(unknown)}"


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    found = list(differences(Path(sys.argv[1]).absolute()))
    print("\n".join(found) or "The tables agree with this wheel.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
