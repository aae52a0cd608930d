"""What a step or a server prints. A terminal gets one line of progress; a log gets the lines."""

import os
import re
import sys
import time
from collections import deque
from collections.abc import Sequence

from ..system.run import CODED_LINE
from ..system.terminal import harmless, quote
from .steps.order import NOTE

MAX_SHOWN, MAX_NOTES, HEAD, TAIL = 200, 40, 5, 15
LONG_LINE = 1000  # bytes; the logger splits a line at about 1024
WITHHELD = "(a long line is left out, as it may hold a credential)"
NOISE = re.compile(
    r"\s*($|at .*(:\d+\)?|\)) *\{?$|[\^~]+$|[{}\]],?$|Node\.js v|npm (notice|warn deprecated)"
    r"|npm (error|ERR!)\s*($|A complete log|Log files|at .*:\d+))"
)
# The launcher's advice names a manifest that the operator does not have.
LAUNCHERS_ADVICE = re.compile(r"(?<=.)(; (if that is why, )?raise [a-z-]+) in /.*\.conf$")


def as_for_trial(line: str) -> str:
    """`set` would change the manifest that is saved, which lacks the lines that were tried."""
    line = CODED_LINE.sub(r"mcp-launcher: \g<cause>", line)
    line = LAUNCHERS_ADVICE.sub("", line).removesuffix("; launch it as a user")
    return re.sub(r"; [^;]*run 'sudo mcp-admin set \S+ --\S+'$", "", line)


class Transcript:
    def __init__(self, activity: str, secrets: Sequence[str] = (), streams: bool = True) -> None:
        self.activity, self.secrets = activity, secrets
        self.on_terminal = sys.stderr.isatty()
        self.room = MAX_SHOWN if streams and not self.on_terminal else 0
        self.room_for_notes = MAX_NOTES if streams else 0
        self.lines: deque[str] = deque(maxlen=400)
        self.unshown: deque[str] = deque(maxlen=TAIL)
        # A server may give its reason for stopping above a long usage text.
        self.head: list[str] = []
        self.room_in_head = 0 if streams else HEAD
        self.left_out = 0
        self.may_go_on = False
        self.began = self.last_heard = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    @property
    def text(self) -> str:
        return "\n".join([*self.head, *self.lines])

    def hear(self, line: str) -> None:
        went_on, self.may_go_on = self.may_go_on, len(line.encode()) >= LONG_LINE
        for secret in self.secrets:
            line = line.replace(secret, "***")
        self.lines.append(line)
        self.last_heard = time.monotonic()
        # No piece of a line that was split need hold the whole of a secret.
        if self.secrets and went_on:
            return
        if self.secrets and self.may_go_on:
            line = WITHHELD
        line = as_for_trial(line)
        if line.startswith(NOTE) and self.room_for_notes > 0:
            self.room_for_notes -= 1
            self.wipe()
            quote(line.removeprefix(NOTE))
        elif self.room > 0:
            self.room -= 1
            quote(line)
        elif NOISE.match(line):
            return
        elif len(self.head) < self.room_in_head:
            self.head.append(line)
        else:
            self.left_out += len(self.unshown) == TAIL
            self.unshown.append(line)

    def tick(self) -> None:
        if self.on_terminal and self.seconds > 1:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            latest = self.unshown[-1].strip() if self.unshown else self.activity
            line = harmless(f"    {self.seconds:.0f} s  {latest}").encode("ascii", "replace").decode()
            print(f"\r{line[: width - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    def wipe(self) -> None:
        if self.on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def show_last_lines(self) -> None:
        self.wipe()
        for line in *self.head, *["..."] * bool(self.head and self.left_out):
            quote(line)
        while self.unshown:
            quote(self.unshown.popleft())
