"""Lines that are errors by their form, whatever they say."""

from __future__ import annotations

import bisect
import re

from ..causes import CAUSES
from .messages.translated import APT_ERROR_WORDS
from .phrases import letters_of
from .window import Place, Window

_ERROR_LINE = re.compile(
    r"""\n(?!\n|[ ]{0,9}\d{1,9}[/ .%])   # Leaves progress lines at once.
    [ \t"'`-]{0,20}(?:\d{1,4}:[ ])?(
        # TensorFlow, and Python's logging
        \d{4}-\d\d-\d\d[ ][\d:.,]{8,20}:?[ ](?:[EF][ :]|(?:-[ ]|\[)?(?:ERROR|CRITICAL|FATAL)[ :\]])
        | [EF](?:\d{4}[ ]\d|[ ](?:tensorflow|external)/|:[ ]|[ ]{3}\w{1,40}Error)        # absl, apt, pytest
        | \[?(?:ERROR|FATAL)[\]:] | (?:error|fatal|Exception):[ ] | Error(?:!|:[ ][^\d\s])
        # R names the call that failed, and Bazel's Starlark has `fail`.
        | Error[ ]in[ ](?:fail|\S{1,80}[ ]|[^\n(]{0,80}\w\([^\n]{0,300}[ )`]):(?=[ ]{0,2}(?:\n|\Z)|[ ][^-+.\d\[])
        | Execution[ ]halted(?=\n|\Z)
        | (?:ERRO|FATA)\[\d{4}                                                           # Go's logrus
        # TensorFlow's statuses, as its C API and other languages give them
        | (?:INTERNAL|NOT_FOUND|UNIMPLEMENTED|FAILED_PRECONDITION|INVALID_ARGUMENT|RESOURCE_EXHAUSTED):[ ][A-Za-z]
        | FAIL(?:ED)?[ :!] | Refused[ ]\( | fail:[ ] | failed:[ ]\[
        | (?=[\w./])(?=[^\s:]{1,200}:)(?:
            [\w.]{1,80}(?:Error|Exception)(?::[ ]|:(?=\n))                               # Python
            | [^\s:]{1,200}(?::\d{1,7}){0,2}:[ ](?:fatal[ ])?(?:error|ERROR|FATAL):      # compilers, modprobe
            | [^\s:]{1,200}:[ ]line[ ]\d{1,6}:[ ]{1,8}\d{1,9}[ ](?:Killed|Aborted|Bus[ ]error)   # bash
        )
        # dpkg and apt, by what no translation changes
        | dpkg[ ]?:[ ][^\n]{1,200}\(--(?:configure|unpack|install|remove|purge)\)
        | (?:Err|Fehl|Błąd|Ошб|Hata|错误|錯誤|エラー|오류)[ ]?:\d{1,4}[ ]
        | (?:APT_ERROR_WORDS)(?:(?:\xc2\xa0|[ ])?:[ ]|\xef\xbc\x9a[ ]?)[^\d\s]   # French and Chinese colons too
        | Error[ ]\d{1,4}:[ ] | Call[ ]Trace:
        # Healthy installs say so of a bus or a terminal.
        | (?:Failed[ ]to|Unable[ ]to|Could[ ]not)[ ](?=[^\n]{0,80}(?i:cuda|cudnn|nccl|nvidia|gpu|tensorflow))
        | (?:nvcc|ptxas|nvlink)[ ](?:fatal|error) | LLVM[ ]ERROR: | CMake[ ]Error[ :] | BUG:[ ]
        | (?:Killed|Aborted|Bus[ ]error|(?:Assertion|Memory|NotImplemented)Error)(?=\n|\Z)   # These say no more.
    )""".replace("APT_ERROR_WORDS", "|".join(APT_ERROR_WORDS)).encode(),
    re.VERBOSE,
)
_TRACEBACK = b"Traceback (most recent call last)"
_OWN_FAILURES = (b"FAIL", b"fail", b"fatal: ", b"Refused", b"[ERROR]", b"E   ")
_STATED_CAUSE = re.compile(rb"""[\s("']([a-z]{2,20}(?:-[a-z]{2,20}){1,4})\)?:\s""")
_FAILURE_REACH = 1500
_ALSO_MID_MESSAGE = (b"error: ", b"Failed to", b"Unable to", b"Could not")
_TAIL = 2000
_WORDING = 300
_NEXT_TASK = re.compile(rb"\n(?:TASK|PLAY|ok:|changed:|Fix:)|\.\.\.ignoring")


def error_lines(window: Window) -> list[re.Match[bytes]]:
    low, high = window.own
    lines = list(_ERROR_LINE.finditer(window.text, low))
    return lines[: bisect.bisect_left(lines, high, key=re.Match.start)]


def last_error_line(window: Window) -> list[re.Match[bytes]]:
    """Looks at the window's end first, since this is asked of logs that are full of errors."""
    low, high = window.own
    tail = [line for line in _ERROR_LINE.finditer(window.text, max(low, high - _TAIL)) if line.start() < high]
    return (tail or error_lines(window))[-1:]


def place_of(line: re.Match[bytes], window: Window) -> Place:
    return Place(window, *line.span(1))


def wording_of(line: re.Match[bytes]) -> bytes:
    start = line.start(1)
    return letters_of(line.string[start : start + _WORDING].partition(b"\n")[0])


def start_of(error: Place) -> int:
    """Where its line starts, or its message if the line may be the rest of a wrapped one."""
    text = error.window.text
    line = max(text.rfind(b"\n", error.message_start, error.start), error.message_start)
    own = _ERROR_LINE.match(text, line)
    if own and not text.startswith(_ALSO_MID_MESSAGE, own.start(1)):
        return line
    return line if text.endswith((b".", b")", b"!"), 0, line) else error.message_start


def traceback_in(window: Window) -> Place | None:
    """A traceback that was cut before its last line still shows that something failed."""
    start = window.text.find(_TRACEBACK, window.own[0], window.own[1] + len(_TRACEBACK) - 1)
    return Place(window, start, start + len(_TRACEBACK)) if start >= 0 else None


def _failure_end(error: Place) -> re.Match[bytes] | None:
    return _NEXT_TASK.search(error.window.text, error.start, error.start + _FAILURE_REACH)


def is_ignored(error: Place) -> bool:
    """Whether this is a task that Ansible was told may fail."""
    end = (
        _failure_end(error)
        if error.window.text.startswith((b"fatal: [", b"failed: [", b"[ERROR]"), error.start)
        else None
    )
    return bool(end and end[0].startswith(b"..."))


def stated_cause(error: Place) -> tuple[str, Place] | None:
    """The cause that the playbook, the planner or the gate gave for this failure."""
    text = error.window.text
    if not text.startswith(_OWN_FAILURES, error.start):
        return None
    end = _failure_end(error)
    for found in _STATED_CAUSE.finditer(
        text, error.start, end.start() if end else error.start + _FAILURE_REACH
    ):
        if (cause := found[1].decode()) in CAUSES:
            return cause, Place(error.window, found.start(1), found.end(1))
    return None
