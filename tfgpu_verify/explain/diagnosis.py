"""From what was seen in a log to its explanation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..causes import CAUSES, UNRECOGNISED
from . import roots
from .advice import fix_for
from .clues import Clue, clues_in
from .explanation import ErrorLine, Excerpts, Explanation, Harmless, LogFinding, LogPlacement
from .messages import NOISE, SYMPTOMS
from .messages.message import Weight
from .messages.signs import GPU_USABLE, TENSORFLOW_LOGGED
from .scan import MOST_CLOSE_READINGS, MOST_LINES, Scanned, Sightings
from .setting import Setting, setting_of
from .specifics import Facts, facts_in, specifics

_ON_GPU = (
    "This shows where TensorFlow meant to run each op, not that the GPU computed: an op on constants is "
    "worked out beforehand on the CPU and still logged on the GPU. Input and bookkeeping ops belong on the CPU."
)
_SILENT = (
    "TensorFlow names no GPU in this log. If it got as far as computing, it did so on the CPU: a build without "
    "CUDA says nothing of that, and neither does 2.22 when NVML fails."
)
_ON_CPU = "No op in this log was placed on a GPU."


def _merged(sightings: Iterable[Sightings]) -> Excerpts:
    excerpts = {line: text for each in sightings for line, text in each.excerpts.items()}
    return dict(sorted(excerpts.items())[:MOST_LINES])


def _findings(clues: Iterable[Clue], facts: Facts, setting: Setting) -> list[LogFinding]:
    """One for each cause, with the best attested and then the deepest first."""
    by_cause = defaultdict(list)
    for clue in sorted(clues, key=lambda clue: (clue.weight, roots.depth(clue.cause))):
        by_cause[clue.cause].append(clue)
    findings = []
    for cause, group in by_cause.items():
        # What a vaguer message says of itself no longer holds beside a clearer one.
        clearest = [clue for clue in group if clue.weight == group[0].weight]
        details = [clue.detail for clue in clearest if clue.detail]
        own_fix = next((clue.fix for clue in clearest if clue.fix), None)
        values = list(dict.fromkeys(value for clue in group for value in clue.sightings.values))
        findings.append(
            LogFinding(
                cause,
                _merged(clue.sightings for clue in group),
                CAUSES[cause].fix
                if group[0].weight == Weight.STATED
                else fix_for(cause, own_fix, setting, facts),
                tuple(dict.fromkeys([*specifics(cause, facts, values), *details])),
                certain=group[0].weight not in (Weight.INFERRED, Weight.LIKELY)
                or cause in roots.SELF_EVIDENT,
            )
        )
    return findings


def _with_consequences(findings: list[LogFinding]) -> Iterator[LogFinding]:
    for index, finding in enumerate(findings):
        under = (
            each.cause for each in findings[:index] if finding.cause in roots.CONSEQUENCES.get(each.cause, ())
        )
        yield replace(finding, follows=next(under, None))


def _errors(scanned: Scanned, findings: list[LogFinding]) -> tuple[list[ErrorLine], list[ErrorLine]]:
    """The errors that follow from a finding, and the rest."""
    causes = {finding.cause for finding in findings}
    taken = {line for finding in findings for line in finding.excerpts}
    symptoms: dict[int, ErrorLine] = {}
    unknown = {line: ErrorLine(line, text) for line, text in scanned.unknown.values()}
    for symptom in SYMPTOMS:
        if symptom in scanned.seen and scanned.seen.keys().isdisjoint(symptom.void_with):
            follows = causes.intersection(symptom.follows) if symptom.follows else causes
            wordings = {text: line for line, text in reversed(_merged([scanned.seen[symptom]]).items())}
            for text, line in wordings.items():
                if line not in taken:
                    error = ErrorLine(line, text, None if follows else symptom.hint)
                    (symptoms if follows else unknown).setdefault(line, error)
    if UNRECOGNISED in scanned.stated:
        unknown |= {
            line: ErrorLine(line, text) for line, text in scanned.stated[UNRECOGNISED].excerpts.items()
        }
    if scanned.traceback and not findings and not unknown:
        unknown[scanned.traceback[0]] = ErrorLine(*scanned.traceback)
    rest = [unknown[line] for line in sorted(unknown) if line not in symptoms]
    return [symptoms[line] for line in sorted(symptoms)], rest


def _harmless(scanned: Scanned) -> Iterator[Harmless]:
    groups = defaultdict(list)
    for noise in NOISE:
        if noise in scanned.seen:
            groups[noise.id, noise.why].append(scanned.seen[noise])
    yield from (Harmless(*key, _merged(group)) for key, group in groups.items())


def _placement(scanned: Scanned) -> LogPlacement | None:
    placements = scanned.placements
    ops = {device: sorted(names) for device, names in sorted(placements.ops.items())}
    return LogPlacement(ops, _ON_GPU if placements.uses_gpu else _ON_CPU) if ops else None


def _is_silent_on_the_gpu(scanned: Scanned, facts: Facts) -> bool:
    named = "gpu" in facts or scanned.placements.uses_gpu or any(sign in scanned.seen for sign in GPU_USABLE)
    return TENSORFLOW_LOGGED in scanned.seen and not named


def _notes(scanned: Scanned, facts: Facts, findings: list[LogFinding]) -> Iterator[str]:
    if not findings and _is_silent_on_the_gpu(scanned, facts):
        yield _SILENT
    if scanned.skimmed_from:
        yield (
            f"The log has over {MOST_CLOSE_READINGS:,} errors, or lines of one kind, so from line "
            f"{scanned.skimmed_from} on only a sample of those was examined. To examine the rest, split the log."
        )


def diagnose(scanned: Scanned) -> Explanation:
    facts = facts_in(scanned)
    setting = setting_of(scanned, facts)
    clues = clues_in(scanned, facts, setting)
    findings = _findings((clue for clue in clues if clue.weight != Weight.WARNING), facts, setting)
    failed = {finding.cause for finding in findings}
    warnings = _findings((clue for clue in clues if clue.cause not in failed), facts, setting)
    symptoms, unrecognised = _errors(scanned, findings)
    return Explanation(
        findings=tuple(_with_consequences(findings)),
        symptoms=tuple(symptoms),
        unrecognised=tuple(unrecognised),
        warnings=tuple(warnings),
        harmless=tuple(_harmless(scanned)),
        facts=facts,
        placement=_placement(scanned),
        notes=tuple(_notes(scanned, facts, findings)),
    )
