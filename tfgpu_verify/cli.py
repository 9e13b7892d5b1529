"""tfgpu-verify."""

from __future__ import annotations

import argparse
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from . import commands
from .commands import BAD_USAGE, flag_for
from .model import InputError
from .version import VERSION

_COMMANDS = ("check", "explain", "plan", "report", "run")


def _parser(first_word: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfgpu-verify",
        description="Prove that TensorFlow computes on the GPU, or name the cause. The default command is check.",
        epilog="Exit status: 0 no fault, 1 a fault or a refusal, 2 bad usage or unreadable input.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    # Only the chosen command is imported, which keeps the gate's start short.
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        command = importlib.import_module(f"{commands.__name__}.{name}")
        # Without abbreviations, a new flag cannot break someone's script.
        subparser = subparsers.add_parser(
            name, help=command.HELP, description=command.HELP, allow_abbrev=False
        )
        subparser.add_argument("--format", choices=command.FORMATS, default="text")
        subparser.set_defaults(handler=command.run)
        command.add_arguments(subparser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "check")
    arguments = _parser(words[0]).parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # An exception, unlike the signal's default, lets the probes be ended first.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status: int = arguments.handler(arguments)
    except InputError as error:
        option = f"{flag_for(error.option)}: " if error.option else ""
        print(f"tfgpu-verify: {option}{error.problem}", file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status
