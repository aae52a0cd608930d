"""How the checks say what they found."""

from dataclasses import dataclass

from ..system.terminal import show

SETUP = "run 'sudo mcp-admin setup'"


@dataclass
class Report:
    failures: int = 0
    skipped: int = 0

    def ok(self, text: str) -> None:
        show(f"ok    {text}")

    def note(self, text: str) -> None:
        show(f"note  {text}")

    def skip(self, topic: str, reason: str = "this needs sudo") -> None:
        self.skipped += 1
        self.note(f"{topic}: not checked; {reason}")

    def fail(self, cause: str, fix: str) -> None:
        self.failures += 1
        show(f"FAIL  {cause}")
        show(f"      fix: {fix}")

    def refusal(self, text: str, usual_fix: str = SETUP) -> None:
        """A failure in the words of one of our programs, which are mostly 'CAUSE; FIX'."""
        cause, _, fix = text.partition("; ")
        self.fail(cause, fix or usual_fix)

    def conclude(self) -> int:
        """Prints the last line, and returns the exit status."""
        summary = f"{self.failures} failed" if self.failures else "No fault found"
        if self.skipped:
            summary += f", {self.skipped} not checked"
        show(f"{summary}.")
        return 1 if self.failures else 0
