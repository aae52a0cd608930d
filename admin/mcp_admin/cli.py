"""Finds the command, runs it, and turns whatever goes wrong into one line and an exit status."""

import importlib
import os
import signal
import sys

from .system.passwords import without_password
from .system.run import STOP_SIGNALS
from .system.terminal import Failure, Misuse, describe, say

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


def interrupt(_number: int, _frame: object) -> None:
    ignore_stop_signals()  # so that a second one does not cut the cleaning up short
    raise KeyboardInterrupt


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def main(words: list[str]) -> int:
    os.umask(0o022)
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (our caller may have closed it)
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    if words[0] not in MODULES:
        say(f"no command '{without_password(words[0])}'; see mcp-admin --help")
        return 2
    try:
        status = importlib.import_module(f".commands.{MODULES[words[0]]}", __package__).main(words[1:])
        sys.stdout.flush()
        return int(status or 0)
    except Misuse as misuse:
        say(f"{without_password(str(misuse))}; see mcp-admin {words[0]} --help")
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
