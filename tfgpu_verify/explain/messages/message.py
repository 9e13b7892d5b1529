"""The kinds of message that explain knows."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from ..phrases import Phrase, Span
from ..window import Place, Window

VERSION = r"\d{1,4}(?:\.\d{1,4}){1,3}"
_VALUE_REACH = 120

_phrase = cache(Phrase)


def xid_among(numbers: Iterable[int]) -> str:
    """What follows the word Xid: the GPU's address, any MIG instance, and one of these numbers."""
    return rf"(?:PCI:)?[0-9a-fA-F:.]{{7,16}}[^)]{{0,30}}\): (?:{'|'.join(map(str, numbers))})(?!\d)"


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    """A wrapped line may have lost any of its spaces."""
    return re.compile(pattern.replace(" ", r"\s{0,40}"))


def _just_before(place: Place, pattern: str) -> re.Match[str] | None:
    return _pattern(rf"(?:{pattern})\W{{0,9}}\Z").search(place.before[-_VALUE_REACH:])


@dataclass(frozen=True, eq=False, kw_only=True)
class Message:
    """Something that a program prints, in any of several wordings. phrases.py says how they match."""

    says: tuple[str, ...]
    # Phrases of which the same message must hold one, and may hold none.
    beside: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    # Patterns for the text that touches the wording, digits included. They may skip punctuation to
    # get there, unless `after` starts with ^. The first group is the value.
    before: str | None = None
    after: str | None = None
    # The same as `before`, for what rules the wording out.
    unless_before: str | None = None

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [_phrase(text) for text in self.says]

    @property
    def is_conditional(self) -> bool:
        return bool(self.before or self.after or self.beside or self.unless or self.unless_before)

    def _value_at(self, place: Place) -> str | None:
        found = None
        if self.before:
            found = _just_before(place, self.before)
        elif self.after:
            found = _pattern(rf"\W{{0,60}}?(?:{self.after})").match(place.after)
        if (self.before or self.after) and not found:
            return None
        if self.unless_before and _just_before(place, self.unless_before):
            return None
        if self.beside or self.unless:
            letters = place.message_letters
            if any(_phrase(text).is_in(letters) for text in self.unless):
                return None
            if self.beside and not any(_phrase(text).is_in(letters) for text in self.beside):
                return None
        return found[1] if found and found.lastindex else ""

    def found(self, window: Window, spans: Iterable[Span]) -> Iterator[tuple[Place, str]]:
        """Each of a wording's spans that meets the conditions, with its value."""
        for span in spans:
            place = window.place_of(span)
            if (value := self._value_at(place)) is not None:
                yield place, value


@dataclass(frozen=True, eq=False, kw_only=True)
class Sign(Message):
    """Says nothing alone, and changes how other messages are read."""


class Weight(enum.IntEnum):
    STATED = 0  # tfgpu itself named the cause.
    CERTAIN = 1
    INFERRED = 2  # A warning, and a failure that fits it.
    LIKELY = 3  # Other causes print it too, so it counts only when nothing says more.
    WARNING = 4


@dataclass(frozen=True, eq=False)
class Rule(Message):
    cause: str
    weight: Weight = Weight.CERTAIN
    # What this message adds to the cause's meaning.
    detail: str | None = None
    # What to do about this message, where the cause's own advice would not help.
    fix: str | None = None
    # Later in the log, any of these turns a fault into a warning.
    mended_by: tuple[Sign, ...] = ()
    # Anywhere in the log, any of these turns a warning into a fault, until it too is mended.
    fatal_with: tuple[Message, ...] = ()
    # Anywhere in the log, one of the first is needed for the rule to count, and none of the second.
    only_with: tuple[Message, ...] = ()
    void_with: tuple[Message, ...] = ()


@dataclass(frozen=True, eq=False)
class Symptom(Message):
    """An error that names no cause. It is a known consequence of `follows`, or if that is empty, of anything."""

    follows: tuple[str, ...] = ()
    hint: str | None = None
    # Anywhere in the log, any of these shows that it was only a delay.
    void_with: tuple[Sign, ...] = ()


@dataclass(frozen=True, eq=False)
class Noise(Message):
    id: str
    why: str


@dataclass(frozen=True, eq=False)
class Fact(Message):
    name: str
