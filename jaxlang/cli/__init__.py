"""The `jaxlang` command. Each subcommand imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from jaxlang.cli import check, compare, complete, detect, evaluate, export, fill, serve, train
from jaxlang.cli.runtime import discard_output
from jaxlang.errors import JaxlangError

_COMMANDS = {
    "train": train,
    "eval": evaluate,
    "compare": compare,
    "detect": detect,
    "fill": fill,
    "complete": complete,
    "check": check,
    "serve": serve,
    "export": export,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise JaxlangError(f"{message}; see {self.prog} --help")


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="jaxlang", description="Fast character-level text models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments, rest = parser.parse_known_args(argv)
    if rest and "overrides" not in arguments:
        parser.error(f"unknown argument {rest[0]}")
    arguments.overrides = rest
    return arguments


def _report(line: str) -> None:
    try:
        print(line, file=sys.stderr)
    except BrokenPipeError:
        discard_output(sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (by default, the process's own) and return its exit status."""
    status = 0
    try:
        arguments = _parse(argv)
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output(sys.stdout)
    except (JaxlangError, OSError) as error:
        _report(f"error: {' '.join(str(error).splitlines())}")
        return 2
    except KeyboardInterrupt as stop:
        _report(f"stopped: {stop}" if stop.args else "stopped")
        return 130
    return status
