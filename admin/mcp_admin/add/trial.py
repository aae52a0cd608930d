"""Starts a plugin that is not in place yet, as a client would, and lists its tools."""

import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import processes
from ..draft import Draft
from ..manifest import Manifest, usual_profile
from ..pipes import Pipes
from ..rehearsal import staged
from ..run import started
from ..session import BadAnswer, Ended, Json, Session
from ..terminal import Failure, quote, say
from . import advice
from .transcript import Transcript

IDLE_SECONDS = 10
BUSY_CPU_SECONDS = 0.2
MAX_NAMES_TOLD = 100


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


def client_variables(manifest: Manifest, given: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {name: given[name] for name in manifest.passed_env if name in given and name not in manifest.blocked_env}


def converse(pipes: Pipes) -> dict[str, Json]:
    """A failure's text is what happened, with a fix if that alone points to one."""
    session = Session(pipes)
    try:
        tools = session.list_tools()
    except TimeIsUp as waited:
        stray = f", and printed '{session.stray_line}' on stdout" if session.stray_line else ""
        raise TimeIsUp(f"it did not list its tools within {waited} seconds{stray}") from None
    except Ended:
        if session.stray_line:
            pipes.on_error(session.stray_line)
        with contextlib.suppress(TimeIsUp):
            raise BadAnswer(f"it ended with exit status {pipes.wait()} before it listed its tools") from None
        raise BadAnswer("it closed stdout before it listed its tools") from None
    if session.stray_line:
        say(f"it prints other things than messages on stdout, which some clients refuse: {session.stray_line}")
    return tools


def try_plugin(
    draft: Draft, files: Path, limit: int, is_patient: bool, given: Mapping[str, str] = os.environ
) -> dict[str, Json]:
    manifest = draft.meaning()
    profile = usual_profile(draft.name, manifest)
    variables = client_variables(manifest, given)
    # Many servers only check at start-up that their key is set.
    dummies = sorted(client_variables(manifest, dict.fromkeys(manifest.passed_env, "")).keys() - variables.keys())
    for name in dummies:
        say(f"{name} is not set here, so the trial gets a dummy value")
    say(f"starting it once, under {profile}")
    transcript = Transcript("waiting for its tools", streams=False)
    try:
        with (
            staged(draft, files) as command,
            started(command, variables=variables | dict.fromkeys(dummies, "dummy")) as child,
        ):
            patience = Patience(child.pid, transcript, limit, limit if is_patient else IDLE_SECONDS)
            tools = converse(Pipes(child, transcript.hear, patience.check))
    except (TimeIsUp, BadAnswer) as fault:
        transcript.show_last_lines()
        fix = advice.for_trial(f"{transcript.text}\n{fault}", manifest, files, dummies, profile != "disconnected")
        if not fix and isinstance(fault, TimeIsUp):
            fix = "if it is slow to start, raise --time-limit"
        raise Failure(f"the trial failed, so it was not installed: {fault}" + (f"; {fix}" if fix else "")) from None
    finally:
        transcript.wipe()
    for line in [line for line in transcript.lines if line.startswith("mcp-launcher: denied ")][:10]:
        quote(line)
    names = [name[:80] for name in tools][:MAX_NAMES_TOLD]
    more = f" and {len(tools) - len(names)} more" if len(tools) > len(names) else ""
    say(f"its tools: {', '.join(names) or 'none'}{more}")
    return tools
