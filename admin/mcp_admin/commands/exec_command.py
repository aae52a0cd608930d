"""Run a command in a plugin's jail, with its files, home, variables and network, to see
what the plugin sees. The command gets pipes, never your terminal."""

import codecs
import json
import os
import select
import sys
from collections.abc import Callable
from contextlib import ExitStack

from ..plugin import launch, plugins, staging, transaction, versions
from ..plugin.edit import ManifestEdit
from ..system.pipes import Pipes
from ..system.run import started
from ..system.terminal import Misuse, harmless, remark
from .arguments import Parser, split_at_dashes

# A manifest may name only a few commands, so Python starts this one. As JSON, any word fits on a line.
START = (
    "import json, os, signal, sys; words = json.loads(sys.argv[1]); "
    "[signal.signal(one, signal.SIG_DFL) for one in (signal.SIGPIPE, signal.SIGXFSZ)]; "
    "sys.excepthook = lambda _, error, __: (print(words[0] + ':', error, file=sys.stderr), os._exit(127)); "
    "os.execvp(words[0], words)"
)
MAX_UNSENT = 1 << 20


def writer() -> Callable[[bytes], None]:
    """Only a terminal needs protecting. A file or a pipe gets the very bytes."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def write(data: bytes) -> None:
        if sys.stdout.isatty():
            data = "\n".join(map(harmless, decoder.decode(data).split("\n"))).encode()
        sys.stdout.buffer.write(data)
        sys.stdout.flush()

    return write


def attend(pipes: Pipes) -> int:
    write, has_input = writer(), sys.stdin is not None
    while pipes.open:
        if has_input and len(pipes.unsent) < MAX_UNSENT and select.select([0], [], [], 0)[0]:
            data = os.read(0, MAX_UNSENT)
            pipes.send(data)
            has_input = bool(data)
        if not has_input and not pipes.unsent:
            pipes.close_input()
        pipes.advance()
        write(bytes(pipes.output))
        pipes.output.clear()
    return pipes.wait()


def main(words: list[str]) -> int:
    parser = Parser("exec NAME [--profile=P] [--instance=I] -- COMMAND...", __doc__)
    launch.add_options(parser)
    own_words, command = split_at_dashes(words)
    options = parser.read(own_words)
    if not command:
        raise Misuse("exec takes a command, after --")
    plugins.need_root()
    name = options.name
    with ExitStack() as stack:
        # The stand-in would hide from the launcher that the files are another manifest's.
        with transaction.unchanging(name):
            plan, edit = launch.plan(options), ManifestEdit.read(name)
            edit.put("command", "python3")
            edit.put_all("arg", ["-ISc", START, json.dumps(command)])
            stack.enter_context(staging.workshop())
            stack.enter_context(staging.stand_in(name, edit.text, versions.installed_files(name), has_homes=True))
        with started(plan.command, variables=plan.variables, user=plan.user) as child:
            status = attend(Pipes(child, remark, lambda: None))
    return status
