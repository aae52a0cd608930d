"""Talking to a launch. Whatever it does, it can neither hold us up nor fill our memory."""

import os
import select
import subprocess
import time
from collections.abc import Callable

from .run import shell_status

TICK = 0.25
MAX_ERROR_LINE = 4096


class TooLong(Exception):
    pass


class Pipes:
    def __init__(
        self, child: "subprocess.Popen[bytes]", on_error: Callable[[str], None], on_tick: Callable[[], None]
    ) -> None:
        """`on_error` gets each line of stderr. `on_tick` runs a few times a second, and may raise."""
        assert child.stdin and child.stdout and child.stderr
        self.child, self.on_error, self.on_tick = child, on_error, on_tick
        self.stdin, self.stdout, self.stderr = child.stdin, child.stdout, child.stderr
        self.open = [self.stdout, self.stderr]
        self.unsent, self.output, self.errors = bytearray(), bytearray(), b""
        self.last_tick = time.monotonic()
        os.set_blocking(self.stdin.fileno(), False)

    def tick(self) -> None:
        if time.monotonic() - self.last_tick >= TICK:
            self.last_tick = time.monotonic()
            self.on_tick()

    def advance(self) -> None:
        self.tick()
        readable, writable, _ = select.select(self.open, [self.stdin] if self.unsent else [], [], TICK)
        if writable:
            try:
                del self.unsent[: os.write(self.stdin.fileno(), self.unsent)]
            except BrokenPipeError:
                self.unsent.clear()
        for pipe in readable:
            data = os.read(pipe.fileno(), 1 << 20)
            if not data:
                self.open.remove(pipe)
            if pipe is self.stdout:
                self.output += data
            else:
                self.take_errors(data or b"\n" * bool(self.errors))

    def take_errors(self, data: bytes) -> None:
        *lines, rest = (self.errors + data).split(b"\n")
        self.errors = rest[:MAX_ERROR_LINE]
        for line in lines:
            self.on_error(line[:MAX_ERROR_LINE].decode(errors="replace"))

    def send(self, data: bytes) -> None:
        self.unsent += data

    def close_input(self) -> None:
        while self.unsent:
            self.advance()
            self.output.clear()
        self.stdin.close()

    def read_line(self, limit: int) -> bytes | None:
        """None once stdout has ended."""
        self.tick()
        searched = 0
        while (end := self.output.find(b"\n", searched)) < 0 and self.stdout in self.open:
            searched = len(self.output)
            if searched > limit:
                raise TooLong
            self.advance()
        line = bytes(self.output[: end + 1] if end >= 0 else self.output)
        del self.output[: len(line)]
        return line or None

    def wait(self) -> int:
        """Hears stderr out, and returns the exit status."""
        while self.open:
            self.advance()
            self.output.clear()
        return shell_status(self.child.wait())
