"""Starts a plugin that is not in place yet, as a client would, and lists what it offers."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..plugin.edit import ManifestEdit
from ..plugin.launch import client_variables
from ..plugin.listing import Listing, read_prompts, self_description
from ..plugin.manifest import usual_profile
from ..plugin.mcp_client import BadAnswer, Ended, Session
from ..plugin.staging import staged
from ..system import processes
from ..system.pipes import Pipes
from ..system.run import started
from ..system.terminal import Failure, quote, say
from . import advice
from .transcript import Transcript, as_for_trial
from .ungranted import without_instance_shares

IDLE_SECONDS = 10
BUSY_CPU_SECONDS = 0.2
MAX_NAMES_TOLD = 100
MAX_VALUES = 1_000_000  # later commands read them back from the record


class TimeIsUp(Exception):
    pass


@dataclass
class Patience:
    """Unless the operator sets a limit, we give up early on a server that is doing nothing."""

    pid: int
    transcript: Transcript
    limit: int
    idle_limit: int
    cpu: float = 0
    last_busy: float = 0

    def check(self) -> None:
        self.transcript.tick()
        if self.transcript.seconds >= self.limit:
            raise TimeIsUp(self.limit)
        if (cpu := processes.cpu_seconds_below(self.pid)) > self.cpu + BUSY_CPU_SECONDS:
            self.cpu, self.last_busy = cpu, time.monotonic()
        if time.monotonic() - max(self.last_busy, self.transcript.last_heard) >= self.idle_limit:
            raise TimeIsUp(self.idle_limit)


def converse(pipes: Pipes) -> Listing:
    """A failure's text is what happened, with a fix if that alone points to one."""
    session = Session(pipes)
    try:
        greeting = session.begin()
        listing = Listing(session.list_all("tools"), self_description(greeting))
    except TimeIsUp as waited:
        stray = ", and printed the last line above on stdout" if session.stray_line else ""
        if stray:
            pipes.on_error(session.stray_line)
        raise session.refusal or TimeIsUp(f"it did not list its tools within {waited} seconds{stray}") from None
    except Ended:
        if session.refusal:
            raise session.refusal from None
        if session.stray_line:
            pipes.on_error(session.stray_line)
        with contextlib.suppress(TimeIsUp):
            raise BadAnswer(f"it ended with exit status {pipes.wait()} before it listed its tools") from None
        raise BadAnswer("it closed stdout before it listed its tools") from None
    with contextlib.suppress(TimeIsUp, Ended, BadAnswer):  # its tools are of use even so
        listing.prompts = read_prompts(session, greeting)
    if session.values > MAX_VALUES:
        raise BadAnswer(f"what it lists has more than {MAX_VALUES} values")
    if session.stray_line:
        say("it prints other things than messages on stdout, which some clients refuse:")
        quote(session.stray_line)
    return listing


@dataclass(frozen=True)
class Trial:
    edit: ManifestEdit
    files: Path
    given: Mapping[str, str]  # the variables of a client
    limit: int
    is_patient: bool

    @property
    def dummies(self) -> list[str]:
        """Many servers only check at start-up that their key is set."""
        manifest = self.edit.parsed()
        return sorted(set(manifest.passed_env) - set(manifest.blocked_env) - self.given.keys())

    def run(self, transcript: Transcript) -> Listing:
        variables = client_variables(self.edit.parsed(), self.given) | dict.fromkeys(self.dummies, "dummy")
        edit = without_instance_shares(self.edit) if self.edit.parsed().instance_shares else self.edit
        try:
            with staged(edit, self.files) as command, started(command, variables=variables) as child:
                patience = Patience(child.pid, transcript, self.limit, self.limit if self.is_patient else IDLE_SECONDS)
                return converse(Pipes(child, transcript.hear, patience.check))
        finally:
            transcript.wipe()

    def run_quietly(self) -> Listing | None:
        with contextlib.suppress(TimeIsUp, BadAnswer, Failure):
            return self.run(Transcript("waiting for its tools", streams=False))
        return None

    def run_and_report(self, is_upgrade: bool) -> Listing:
        manifest = self.edit.parsed()
        profile = usual_profile(self.edit.name, manifest)
        for name in self.dummies:
            say(f"no value of {name} is lent to it, so the trial gets a dummy value")
        say(f"starting it once, under {profile}")
        transcript = Transcript("waiting for its tools", streams=False)
        try:
            listing = self.run(transcript)
        except (TimeIsUp, BadAnswer) as fault:
            transcript.show_last_lines()
            text = f"{transcript.text}\n{fault}"
            fix = advice.for_trial(text, manifest, self.files, self.dummies, profile != "disconnected", is_upgrade)
            if not fix and isinstance(fault, TimeIsUp):
                fix = "if it is slow to start, raise --time-limit"
            cause = fault.cause() if isinstance(fault, BadAnswer) else str(fault)
            text = f"the trial failed, so it was not installed: {cause}" + f"; {fix}" * bool(fix)
            raise Failure(text, advises_option="--" in fix) from None
        for line in [line for line in transcript.lines if line.startswith("mcp-launcher: denied ")][:10]:
            quote(as_for_trial(line))
        names = [str(tool["name"])[:80] for tool in listing.tools[:MAX_NAMES_TOLD]]
        more = len(listing.tools) - len(names)
        say(f"its tools: {', '.join(names) or 'none'}" + f" and {more} more" * (more > 0))
        return listing
