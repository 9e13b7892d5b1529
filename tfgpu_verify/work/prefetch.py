"""The packages of later roles, which site.yml downloads while the driver installs."""

from __future__ import annotations

from ..host import apt_cache
from ..host.access import exists
from ..host.apt import Transaction
from ..model import Json
from .blueprint import Context

_SUBFOLDER = "tfgpu"


def folder() -> str:
    """Inside apt's cache, so that handing it the files is a rename."""
    return f"{apt_cache.folder()}/{_SUBFOLDER}"


def steps(context: Context, transaction: Transaction) -> Json:
    """What a role's transaction has yet to download, and how much of it is on disk already."""
    # apt unpacks a bundle's packages from where they are.
    if context.bundle or not transaction.installs or not exists(cache := apt_cache.folder()):
        return {"to_download": [], "downloaded_mb": 0}
    cached = apt_cache.sizes_in(cache, transaction.installs)
    cut_short = apt_cache.sizes_in(f"{cache}/{_SUBFOLDER}", transaction.installs)
    return {
        "to_download": [
            f"{name}={version}" for name, version in transaction.installs.items() if name not in cached
        ],
        "downloaded_mb": sum((cut_short | cached).values()) // 10**6,
    }
