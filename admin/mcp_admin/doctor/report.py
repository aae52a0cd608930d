"""How the checks say what they found."""

import json
from dataclasses import dataclass, field

from ..system.terminal import show

SETUP = "run 'sudo mcp-admin setup'"


@dataclass
class Report:
    as_json: bool = False
    failures: int = 0
    skipped: int = 0
    findings: list[dict[str, str | None]] = field(default_factory=list)

    def tell(self, result: str, text: str, fix: str | None = None) -> None:
        self.findings.append({"result": result.lower(), "text": text, "fix": fix})
        if not self.as_json:
            show(f"{result:5} {text}")
        if fix and not self.as_json:
            show(f"      fix: {fix}")

    def ok(self, text: str) -> None:
        self.tell("ok", text)

    def note(self, text: str) -> None:
        self.tell("note", text)

    def skip(self, topic: str, reason: str = "this needs sudo") -> None:
        self.skipped += 1
        self.note(f"{topic}: not checked; {reason}")

    def fail(self, cause: str, fix: str) -> None:
        self.failures += 1
        self.tell("FAIL", cause, fix)

    def refusal(self, text: str, usual_fix: str = SETUP) -> None:
        """A failure in the words of one of our programs, which are mostly 'CAUSE; FIX'."""
        cause, _, fix = text.partition("; ")
        self.fail(cause, fix or usual_fix)

    def conclude(self) -> int:
        """Prints the last line, or the JSON, and returns the exit status."""
        summary = f"{self.failures} failed" if self.failures else "No fault found"
        if self.skipped:
            summary += f", {self.skipped} not checked"
        if self.as_json:
            print(json.dumps(self.findings, indent=2))
        else:
            show(f"{summary}.")
        return 1 if self.failures else 0
