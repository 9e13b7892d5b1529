"""NVIDIA's GPU generations by PCI device id. The id ranges come from the pci.ids database."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Json, dotted

Capability = tuple[int, int]
TURING: Capability = (7, 5)
BLACKWELL: Capability = (10, 0)
FIRST_BRANCH_FOR_BLACKWELL = 570
# The switches of these boards are not on the host's PCI bus.
HIDDEN_NVSWITCH_CAPABILITIES = ((10, 0), (10, 3))


class Generation(NamedTuple):
    name: str
    first_branch: int
    last_branch: int | None
    flavors: tuple[str, ...]


_CLOSED, _BOTH, _OPEN = ("proprietary",), ("open", "proprietary"), ("open",)
_BEFORE_FERMI = Generation("pre-Fermi", 0, 340, _CLOSED)
_FERMI = Generation("Fermi", 0, 390, _CLOSED)
_KEPLER = Generation("Kepler", 0, 470, _CLOSED)
_MAXWELL = Generation("Maxwell", 0, 580, _CLOSED)
_PASCAL = Generation("Pascal", 0, 580, _CLOSED)
_VOLTA = Generation("Volta", 0, 580, _CLOSED)
_TURING = Generation("Turing", 410, None, _BOTH)
_AMPERE = Generation("Ampere", 455, None, _BOTH)
_HOPPER = Generation("Hopper", 525, None, _BOTH)
_ADA = Generation("Ada", 525, None, _BOTH)
_BLACKWELL = Generation("Blackwell", FIRST_BRANCH_FOR_BLACKWELL, None, _OPEN)
_RUBIN = Generation("Rubin", FIRST_BRANCH_FOR_BLACKWELL, None, _OPEN)
_UNKNOWN = Generation("unknown", FIRST_BRANCH_FOR_BLACKWELL, None, _OPEN)

# First id, last id, generation, compute capability.
_RANGES: tuple[tuple[int, int, Generation, Capability | None], ...] = (
    (0x06C0, 0x06DF, _FERMI, (2, 0)),
    (0x0DC0, 0x0DFF, _FERMI, (2, 1)),
    (0x0E22, 0x0E3B, _FERMI, (2, 1)),
    (0x0F00, 0x0F06, _FERMI, (2, 1)),
    (0x0FC0, 0x0FFF, _KEPLER, (3, 0)),
    (0x1001, 0x102A, _KEPLER, (3, 5)),
    (0x102D, 0x102D, _KEPLER, (3, 7)),
    (0x102E, 0x103F, _KEPLER, (3, 5)),
    (0x1040, 0x107D, _FERMI, (2, 1)),
    (0x1080, 0x109B, _FERMI, (2, 0)),
    (0x1140, 0x1140, _FERMI, (2, 1)),
    (0x1180, 0x11FF, _KEPLER, (3, 0)),
    (0x1200, 0x1251, _FERMI, (2, 1)),
    (0x1280, 0x12BA, _KEPLER, (3, 5)),
    (0x1340, 0x13BF, _MAXWELL, (5, 0)),
    (0x13C0, 0x1436, _MAXWELL, (5, 2)),
    (0x15C2, 0x15FF, _PASCAL, (6, 0)),
    (0x1613, 0x1676, _MAXWELL, (5, 2)),
    (0x1725, 0x172F, _PASCAL, (6, 0)),
    (0x174D, 0x179C, _MAXWELL, (5, 0)),
    (0x17C2, 0x17FD, _MAXWELL, (5, 2)),
    (0x1B00, 0x1D56, _PASCAL, (6, 1)),
    (0x1D81, 0x1DF6, _VOLTA, (7, 0)),
    (0x1E02, 0x1FF9, _TURING, (7, 5)),
    (0x2080, 0x20FF, _AMPERE, (8, 0)),
    (0x2182, 0x21D1, _TURING, (7, 5)),
    (0x2200, 0x223F, _AMPERE, (8, 6)),
    (0x2302, 0x23F0, _HOPPER, (9, 0)),
    (0x2414, 0x25FB, _AMPERE, (8, 6)),
    (0x2681, 0x28F8, _ADA, (8, 9)),
    (0x2900, 0x29F1, _BLACKWELL, (10, 0)),
    (0x2B85, 0x2DF9, _BLACKWELL, (12, 0)),
    (0x2E02, 0x2E2A, _BLACKWELL, (12, 1)),
    (0x2F04, 0x2F58, _BLACKWELL, (12, 0)),
    (0x3000, 0x30FF, _RUBIN, None),
    (0x3180, 0x31FE, _BLACKWELL, (10, 3)),
    (0x3200, 0x323E, _BLACKWELL, None),
    (0x3340, 0x3340, _BLACKWELL, None),
)
# For ids between the ranges: the least that any GPU from that id on can do.
_FLOORS: tuple[tuple[int, Generation, Capability | None], ...] = (
    (0x2900, _UNKNOWN, None),
    (0x1E00, _TURING, (7, 5)),
    (0x1340, _MAXWELL, (5, 0)),
    (0x0000, _BEFORE_FERMI, (1, 0)),
)
# Chips that are made for data centres alone, and the data-centre cards of the other chips.
_DATA_CENTRE_CAPABILITIES = {(3, 7), (6, 0), (7, 0), (8, 0), (9, 0), (10, 0), (10, 3), None}
_DATA_CENTRE_IDS = {
    *range(0x101E, 0x102F),  # K20, K40
    *(0x13BD, 0x13F2, 0x13F3, 0x1431, 0x17FD),  # M10, M60, M6, M4, M40
    *(0x1B38, 0x1B39, 0x1BB3, 0x1BB4),  # P40, P10, P4, P6
    *(0x1E37, 0x1E38, 0x1EB4, 0x1EB8),  # T10, T40, T4G, T4
    *(0x2235, 0x2236, 0x2237, 0x2238, 0x25B6),  # A40, A10, A10G, A10M, A2 and A16
    *(0x26B5, 0x26B8, 0x26B9, 0x26BA, 0x27B6, 0x27B8),  # L40, L40G, L40S, L20, L2, L4
    0x2BB5,  # RTX PRO 6000 Server Edition
}


class Gpu(NamedTuple):
    id: str | None
    generation: Generation
    capability: Capability | None  # None: newer than these tables.
    data_centre: bool
    listed: bool = True

    @property
    def label(self) -> str:
        if self.id is None:
            return f"{self.generation.name} or later"
        capability = (
            f"compute capability {dotted(self.capability)}" if self.capability else "capability unknown"
        )
        return f"{self.id} ({self.generation.name}, {capability})"

    def is_before(self, capability: Capability) -> bool:
        return self.capability is not None and self.capability < capability

    def to_json(self) -> Json:
        capability = dotted(self.capability) if self.capability else None
        return {"id": self.id, "generation": self.generation.name, "capability": capability}


# What an image is planned for when no target is named.
TURING_OR_LATER = Gpu(None, _TURING, TURING, data_centre=True)


def identify(device_id: int) -> Gpu:
    exact = [row[2:] for row in _RANGES if row[0] <= device_id <= row[1]]
    generation, capability = exact[0] if exact else next(row[1:] for row in _FLOORS if device_id >= row[0])
    data_centre = capability in _DATA_CENTRE_CAPABILITIES or device_id in _DATA_CENTRE_IDS
    return Gpu(
        f"10de:{device_id:04x}", generation, capability, data_centre, listed=bool(exact and capability)
    )
