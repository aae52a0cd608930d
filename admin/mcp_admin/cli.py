"""Finds the command, runs it, and turns whatever goes wrong into one line and an exit status."""

import argparse
import errno
import importlib
import os
import re
import signal
import sys
from typing import NoReturn

from .terminal import Failure, Misuse, say

# Each command's module in commands/.
MODULES = {
    "add": "add",
    "call": "call",
    "client-config": "client_config",
    "doctor": "doctor",
    "exec": "exec_command",
    "hosts": "hosts",
    "import": "import_configs",
    "list": "list_plugins",
    "remove": "remove",
    "rollback": "rollback",
    "serve": "serve",
    "set": "set_grants",
    "status": "status",
    "stop": "stop",
    "upgrade": "upgrade",
}
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str | None) -> None:
        super().__init__(
            usage="mcp-admin " + usage,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=False,
        )
        self.add_argument("--help", action="help", help=argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise Misuse(message)

    def read(self, words: list[str]) -> argparse.Namespace:
        """Options and other words may come in any order. An unknown option may hold a secret."""
        options, unknown = self.parse_known_intermixed_args(words)
        if unknown and unknown[0].startswith("-"):
            raise Misuse(f"unknown option '{unknown[0].partition('=')[0]}'")
        if unknown:
            raise Misuse(f"'{unknown[0]}' is one word too many")
        return options


def positive(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", word):
        raise argparse.ArgumentTypeError("it takes a whole number above 0")
    return int(word)


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str] | None]:
    """Our own words, and those after -- if there is one."""
    end = words.index("--") if "--" in words else None
    return words[:end], None if end is None else words[end + 1 :]


def interrupt(_number: int, _frame: object) -> None:
    ignore_stop_signals()  # so that a second one does not cut the cleaning up short
    raise KeyboardInterrupt


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def describe(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    fix = "; free some space there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    return f"{place}{error.strerror or error}{fix}"


def main(words: list[str]) -> int:
    os.umask(0o022)
    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
    if words[0] not in MODULES:
        say(f"no command '{words[0]}'; see mcp-admin --help")
        return 2
    try:
        status = importlib.import_module(f".commands.{MODULES[words[0]]}", __package__).main(words[1:])
        sys.stdout.flush()
        return int(status or 0)
    except Misuse as misuse:
        say(f"{misuse}; see mcp-admin {words[0]} --help")
        return 2
    except Failure as failure:
        say(str(failure))
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        say(describe(error))
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    return 1
