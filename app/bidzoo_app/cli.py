"""The `bidzoo` command."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from numba.core import event

import bidzoo
from bidzoo import BidzooError
from bidzoo.commands import importing
from bidzoo_app._flags import IMPORTS, add_flags, whole_number

_COMMANDS = {
    "train": "train a player by self-play",
    "arena": "compare policies head to head, or rate three or more",
    "compare": "compare ways to train, across their seeds",
    "exploit": "seek a best response to a policy, and report what it gains",
    "review": "grade each move of a policy, or of recorded games, beside a master's",
    "advise": "ask a master what to play in a position from a real game",
    "benchmark": "score a policy by a fixed protocol, for numbers that others can compare",
    "play": "take a seat, in the browser or the terminal",
    "replay": "show a recorded game",
    "check": "test a game of your own against the kit's contract",
    "list": "list the games, policies and recipes that are installed",
    "info": "describe a checkpoint",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, **settings)
        self.register("type", int, whole_number)

    def error(self, message: str) -> NoReturn:
        raise BidzooError(f"{message}. See {self.prog} --help.")


def _run(argv: Sequence[str]) -> int:
    """The user's modules come first, since the games that they register bring flags."""
    early = _Parser(prog="bidzoo", add_help=False, allow_abbrev=False)
    add_flags(early, [IMPORTS])
    given, others = early.parse_known_args(argv, argparse.Namespace(imports=[]))
    with importing(given.imports):
        flags = vars(_parse(others))
        return _module_of(flags.pop("command")).run(**flags) or 0


def _module_of(command: str) -> ModuleType:
    return importlib.import_module(f"bidzoo_app._commands.{command}")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="bidzoo", description=bidzoo.__doc__)
    parser.add_argument("--version", action="version", version=f"bidzoo {bidzoo.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:  # Only the chosen command pays for its imports.
            add_flags(command, [*_module_of(name).FLAGS, IMPORTS])
    return parser.parse_args(argv or ["--help"])


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    print(f"bidzoo: warning: {message}", file=sys.stderr)


class _CompileNotice(event.Listener):
    """Says once why nothing happens yet. Numba tells it only of code that is not in the cache."""

    has_spoken = False

    def on_start(self, _event: event.Event) -> None:
        if not self.has_spoken:
            print("bidzoo: compiling for this machine. Later runs start at once.", file=sys.stderr)
        self.has_spoken = True

    def on_end(self, _event: event.Event) -> None:
        pass


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, as the program `bidzoo` does.

    Args:
        argv: The words after `bidzoo`, by default those of `sys.argv`.

    Returns:
        The exit status: 0 for success, 1 for a failed seed or check, 2 for a user's mistake, and
        130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A character that the terminal's encoding lacks must not cost the user the result.
        sys.stdout.reconfigure(errors="replace")
    if argv is None:
        event.register("numba:compile", _CompileNotice())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _run(sys.argv[1:] if argv is None else argv)
    except BidzooError as error:
        print("bidzoo:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except BrokenPipeError:
        # Whoever read the output has had enough. Python would flush it again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"bidzoo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
