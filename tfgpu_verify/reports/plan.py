"""Plans as plain text."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..model import tally
from ..stack.plan import OnThisHost, Part, Plan, Stack
from ..stack.platforms import PLATFORMS
from .terminal import plain

_SOURCES = {"distro": "distribution", "nvidia": "NVIDIA's repository"}
_NAMES = {
    **{name: name for name in ("kernel", "driver", "toolkit", "gcc")},
    **{name.lower(): name for name in ("CUDA", "cuDNN", "Python", "TensorFlow")},
}
_KERNEL_UPDATES = (
    "Kernel updates come by tfgpu-kernel-update, which a timer runs where unattended upgrades are on, "
    "or by the upgrade playbook"
)


def plan_text(plan: Plan) -> str:
    if plan.stack:
        gpus = tally([gpu.label for gpu in plan.gpus])
        host = plan.on_this_host
        table = _stack_lines(plan.stack, host.left_out if host else ())
        return "\n".join(
            [
                *(f"Plan for {plan.os} with {gpus}", "", *table, ""),
                *_environment_lines(plan),
                *(f"Change: {_name(each.part)} {each.installed} → {each.planned}" for each in plan.changes),
                *(_host_lines(host) if host else _fresh_host_lines(plan, plan.stack)),
                *(f"Note: {warning}" for warning in plan.warnings),
            ]
        )
    return "\n".join(map(plain, _refusal_lines(plan)))


def _name(part: str) -> str:
    name, _, venv = part.partition(":")
    return f"{_NAMES[name]} in {venv}" if venv else _NAMES[name]


def _environment_lines(plan: Plan) -> Iterator[str]:
    for number, (path, stack) in enumerate(plan.environments.items()):
        libraries = "NVIDIA's wheels" if stack.cuda.source == "wheels" else "the system's CUDA and cuDNN"
        versions = f"TensorFlow {stack.tensorflow.version}, Python {stack.python.version}"
        yield f"{'Environment' if number else 'Main environment'} {path}: {versions}, {libraries}"


def _host_lines(host: OnThisHost) -> Iterator[str]:
    if host.left_out:
        names = ", ".join(_NAMES[part] for part in host.left_out)
        yield f"Not installed, and so left out of the upgrade: {names}"
    if host.holds:
        yield f"On hold in apt: {', '.join(host.holds)}"
    if any(name.startswith("linux-") for name in host.holds):
        yield _KERNEL_UPDATES
    if host.needed_mb:
        needs = (f"{_size(megabytes)} on {path}" for path, megabytes in host.needed_mb.items())
        yield f"Free disk space needed: {', '.join(needs)}"
    if host.unbooted_kernel:
        yield f"A reboot is due for kernel {host.unbooted_kernel}"


def _fresh_host_lines(plan: Plan, stack: Stack) -> Iterator[str]:
    """Only the roles, which ask apt, know the packages' names and whether there are signed modules."""
    driver = stack.driver
    if driver.source == "distro" and PLATFORMS[plan.os].is_ubuntu:
        yield "On hold in apt, with Ubuntu's signed modules: the kernel, its modules and the driver"
    if driver.fabric_manager:
        yield "On hold in apt: Fabric Manager and the driver"
    elif driver.version and driver.source == "distro":
        yield "On hold in apt: the driver"
    peak, lasting = _size(stack.peak_disk_mb), _size(stack.disk_mb)
    yield f"Free disk space needed on a fresh host: {peak}, of which {lasting} stay in use"


def _size(megabytes: int) -> str:
    return f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{megabytes} MB"


def _refusal_lines(plan: Plan) -> Iterator[str]:
    if plan.refusal:
        yield f"Refused ({plan.refusal.cause}): {plan.refusal.summary}."
        yield f"Fix: {plan.refusal.fix}"
    if plan.needs:
        yield ""
        yield "It needs:"
        width = max(len(need.what) for need in plan.needs)
        for need in plan.needs:
            yield f"  {need.what:{width}}  {need.how}"
            yield from (f"  {'':{width}}    {name}: {value}" for name, value in need.variables.items())
    if nearest := plan.alternative:
        asked = ", ".join(f"tfgpu_{name}={value}" for name, value in nearest.wishes.items())
        place = "" if nearest.os == plan.os else f"on {nearest.os}, "
        yield ""
        yield f"The nearest stack that works, {place}with {f'{asked} and the rest' if asked else 'all'} at auto:"
        yield from _stack_lines(nearest.stack)


def _stack_lines(stack: Stack, left_out: Collection[str] = ()) -> list[str]:
    driver = stack.driver
    variant = [(driver.version or driver.branch) + ("-server" if driver.server else ""), driver.flavor]
    variant += [] if driver.source == "external" else [driver.profile]
    variant += ["+ Fabric Manager"] if driver.fabric_manager else []
    rows = [("driver", " ".join(variant), driver.source, driver.reason)]
    parts = {name: part for name, part in vars(stack).items() if isinstance(part, Part)}
    rows += [(name, part.version, part.source, part.reason) for name, part in parts.items()]
    rows = [
        (_NAMES[name], version, _SOURCES.get(source, source), reason)
        for name, version, source, reason in rows
        if name not in left_out
    ]
    widths = [max((len(row[column]) for row in rows), default=0) for column in range(3)]
    return ["  " + "  ".join([*map(str.ljust, row, widths), row[3]]) for row in rows]
