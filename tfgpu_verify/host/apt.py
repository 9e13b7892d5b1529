"""Questions for apt, about the host as it is or as it will be once its sources have changed."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import certificates
from .access import NOT_INSTALLED, at, names_in, read, run
from .apt_sources import without_login

# The roles run apt with the flags that it is asked with. Holds are judged from its answer.
FLAGS = (
    "--yes",
    "--no-install-recommends",
    "--allow-downgrades",
    "--ignore-hold",
    "--allow-change-held-packages",
    "--option=APT::Cmd::Pattern-Only=true",
    "--option=APT::Get::AutomaticRemove=false",
)
_APT_ERROR = 100
_NO_CACHE = ("--option=Dir::Cache::pkgcache=", "--option=Dir::Cache::srcpkgcache=")
# For apt-mark, which reads the sources although it needs none.
WITHOUT_SOURCES = (
    *_NO_CACHE,
    "--option=Dir::Etc::sourcelist=/dev/null",
    "--option=Dir::Etc::sourceparts=/dev/null",
    "--option=APT::Default-Release=",
)
_SOURCES_AND_PINS = ("/etc/apt/sources.list", "/etc/apt/preferences.d/")
_PRIVATE_SETTINGS = """\
#clear APT::Update;
Dir::Etc::sourcelist "{directory}/sources.list";
Dir::Etc::sourceparts "{directory}/sources.list.d";
Dir::State::lists "{directory}/lists";
Dir::Cache "{directory}/cache";
"""
_AUTOREMOVE_SETTINGS = """\
#clear APT::NeverAutoRemove;
APT::AutoRemove::RecommendsImportant "false";
APT::AutoRemove::SuggestsImportant "false";
APT::Install-Recommends "false";
APT::Protect-Kernels "false";
Dir::State::extended_states "{directory}/marks";
"""


@dataclass(frozen=True)
class Transaction:
    """The outcome of a simulated apt-get."""

    installs: dict[str, str] = field(default_factory=dict)
    upgrades: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()
    error: str | None = None
    # The labels of the archives that offer each version to be installed.
    origins: dict[str, frozenset[str]] = field(default_factory=dict)

    @property
    def additions(self) -> list[str]:
        return [name for name in self.installs if name not in self.upgrades]

    @property
    def touched(self) -> set[str]:
        return {*self.installs, *self.removes}

    def applied_to(self, installed: Mapping[str, str]) -> dict[str, str]:
        left = {name: version for name, version in installed.items() if name not in self.removes}
        return left | self.installs


@dataclass(frozen=True)
class Apt:
    options: tuple[str, ...] = _NO_CACHE
    # Whether the package lists were just updated. Only then is "not offered" a reason to stop.
    fresh: bool = False
    # What that update could not fetch.
    complaints: str = ""

    def simulate(self, *arguments: str) -> Transaction:
        answer = run("apt-get", *self.options, *FLAGS, "--simulate", *arguments, timeout=300)
        answer.checked("apt-get", _APT_ERROR)
        steps = re.findall(r"^Inst ([^\s:]+)\S* (\[\S+\] )?\((\S+) ?(.*?) ?\[", answer.stdout, re.MULTILINE)
        unmet = answer.stdout.partition("unmet dependencies:")[2]
        complaint = answer.stderr.partition("E: The following information")[0]  # apt 3 says it all again.
        return Transaction(
            installs={name: version for name, _, version, _ in steps},
            upgrades=tuple(name for name, old, _, _ in steps if old),
            removes=tuple(re.findall(r"^(?:Remv|Purg) ([^\s:]+)", answer.stdout, re.MULTILINE)),
            error=(" ".join(f"{unmet} {complaint}".split()) or "apt-get failed") if answer.status else None,
            origins={
                name: frozenset(origin.partition(":")[0] for origin in origins.split(", "))
                for name, _, _, origins in steps
            },
        )

    def without(self, hidden: Collection[str], specs: Iterable[str]) -> Transaction:
        """What installing `specs` would do if the host lacked the `hidden` packages."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as status:
            status.write(_status_of(lambda name: name not in hidden))
            status.flush()
            return self.simulate(
                f"--option=Dir::State::status={status.name}", _NO_CACHE[0], "install", *specs
            )

    def having_only(self, names: Collection[str], status: Path) -> Apt:
        """This apt, on a host that has only these of its packages. It needs the file `status`."""
        status.write_text(_status_of(names.__contains__), encoding="utf-8")
        return replace(self, options=(*self.options, f"--option=Dir::State::status={status}"))

    def unneeded(self, names: Iterable[str]) -> Transaction:
        """The removal of those among `names` that no other package depends on."""
        with tempfile.TemporaryDirectory() as directory:
            marks = (f"Package: {name}\nArchitecture: amd64\nAuto-Installed: 1\n\n" for name in names)
            Path(directory, "marks").write_text("".join(marks))
            Path(directory, "apt.conf").write_text(_AUTOREMOVE_SETTINGS.format(directory=directory))
            removing = "--option=APT::Get::AutomaticRemove=true"
            return self.simulate(f"--config-file={directory}/apt.conf", removing, "autoremove")

    def candidates(self, names: Iterable[str]) -> dict[str, str]:
        """The version that apt would choose, for each name that has one."""
        listing = self._ask("policy", names)
        return dict(re.findall(r"^(\S+):\n  Installed: .*\n  Candidate: ([^(\s]+)$", listing, re.MULTILINE))

    def offers(self, names: Iterable[str]) -> list[tuple[str, str, str]]:
        """Every name, version and archive, whatever its priority. A name's newest version comes first."""
        listing = without_login(self._ask("madison", names))
        return re.findall(r"^\s*(\S+) \|\s+(\S+) \| (\S+) .*Packages$", listing, re.MULTILINE)

    def depends(self, name: str, version: str) -> str:
        """The Depends field of a package that is installed or offered."""
        found = re.search(r"^Depends: (.*)", self._ask("show", [f"{name}={version}"]), re.MULTILINE)
        return found[1] if found else ""

    def _ask(self, question: str, names: Iterable[str]) -> str:
        if not (names := list(names)):
            return ""
        literal = "--option=APT::Cmd::Pattern-Only=true"
        answer = run("apt-cache", *self.options, literal, question, *names, timeout=300)
        # Sources that a role has yet to repair fail too. Nothing is concluded until the lists are fresh.
        is_conclusive = self.fresh and not self.complaints
        return answer.checked("apt-cache", *(() if is_conclusive else (_APT_ERROR, NOT_INSTALLED))).stdout


@contextmanager
def for_dry_run(files: Mapping[str, str], index: str | None = None) -> Iterator[Apt]:
    """Yield an apt with lists of its own, that reads the sources and pins in `files` in place of the host's.

    Given the `index` of a bundle, it has that as its only source.
    """
    # /tmp may be memory, and the lists take hundreds of megabytes.
    with tempfile.TemporaryDirectory(prefix="tfgpu-", dir="/var/tmp") as name:
        yield with_own_lists(Path(name), files, index)


def with_own_lists(directory: Path, files: Mapping[str, str], index: str | None = None) -> Apt:
    _make_directories(directory)
    (directory / "preferences.d").mkdir()
    _copy_files("/etc/apt/preferences.d", directory / "preferences.d")
    if index is None:
        _copy_files("/etc/apt/sources.list.d", directory / "sources.list.d")
        _copy_files("/var/lib/apt/lists", directory / "lists")
        if at("/etc/apt/sources.list").is_file():
            shutil.copy2(at("/etc/apt/sources.list"), directory)
        (directory / "apt.conf").write_text(_PRIVATE_SETTINGS.format(directory=directory))
    else:
        (directory / "Packages").write_text(index, encoding="utf-8")
        (directory / "Packages").chmod(0o644)
        set_up_offline(directory, debs=directory)
    with (directory / "apt.conf").open("a") as settings:
        settings.write(f'Dir::Etc::preferencesparts "{directory}/preferences.d";\n')
    for path, text in files.items():
        if path.startswith(_SOURCES_AND_PINS):
            (directory / Path(path).relative_to("/etc/apt")).write_text(text, encoding="utf-8")
    options = options_for(directory)
    complaints = _update(directory)
    lacks_certificates = certificates.are_blamed_in(complaints) and certificates.are_missing()
    if lacks_certificates and (bundle := certificates.borrow(directory, options)):
        with (directory / "apt.conf").open("a") as settings:
            settings.write(f'Acquire::https::CaInfo "{bundle}";\n')
        complaints = _update(directory)
    return Apt(options, fresh=True, complaints=complaints)


def _update(directory: Path) -> str:
    """What it could not fetch."""
    options = options_for(directory)
    update = run("apt-get", *options, "--option=Acquire::Retries=2", "--error-on=any", "update", timeout=900)
    errors = re.findall(r"^E: (.*)", update.stderr, re.MULTILINE) or [
        update.stderr or "apt-get update failed"
    ]
    return without_login(" ".join(errors)).replace(str(directory), "/etc/apt") if update.status else ""


def set_up_offline(directory: Path, debs: Path) -> None:
    """Make `directory` the home of an apt whose only source is `debs`. A manifest vouches for those."""
    _make_directories(directory)
    (directory / "sources.list").write_text(f"deb [trusted=yes] file:{debs} ./\n")
    # apt stops at a default release that no source has.
    (directory / "apt.conf").write_text(
        _PRIVATE_SETTINGS.format(directory=directory) + 'APT::Default-Release "";\n'
    )


def options_for(directory: str | Path) -> tuple[str, ...]:
    return (f"--config-file={directory}/apt.conf",)


def _make_directories(directory: Path) -> None:
    for part in ("sources.list.d", "lists/partial", "cache/archives/partial"):
        (directory / part).mkdir(parents=True, exist_ok=True)
    directory.chmod(0o755)  # apt downloads as a user of its own.


def _copy_files(source: str, directory: Path) -> None:
    for entry in names_in(source):
        if entry != "lock" and at(f"{source}/{entry}").is_file():
            shutil.copy2(at(f"{source}/{entry}"), directory)


def _status_of(is_kept: Callable[[str], bool]) -> str:
    stanzas = read("/var/lib/dpkg/status").split("\n\n")
    kept = (stanza for stanza in stanzas if is_kept(stanza.partition("\n")[0].removeprefix("Package: ")))
    # apt would refuse to start from packages that depend on the others.
    return re.sub(r"(?m)^(Pre-)?Depends:.*\n", "", "\n\n".join(kept))
