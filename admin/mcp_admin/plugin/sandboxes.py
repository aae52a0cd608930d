"""The sandboxes that are running. Each is known by its supervisor, which has the launcher's pid."""

import argparse
import contextlib
import os
import re
import select
import signal
import time
from dataclasses import dataclass

from ..system import processes
from ..system.config import UID_OF
from ..system.processes import Status, read_proc

# The launcher's own grace is 2 seconds.
PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Sandbox:
    plugin: str
    version: str | None
    caller_uid: int
    instance: str
    profile: str
    pid: int
    age_seconds: int
    memory_bytes: int
    project: str | None


def request_of(pid: int) -> argparse.Namespace:
    """The launcher has accepted this command line, so it is well formed."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    for flag in "--plugin", "--profile", "--instance":
        parser.add_argument(flag)
    parser.add_argument("--dry-run", "--homes", "--erase", dest="starts_nothing", action="store_true")
    return parser.parse_known_args(read_proc(pid, "cmdline").split("\0")[1:-1])[0]


def age_of(pid: int) -> int:
    fields = processes.stat_fields(pid)
    started = int(fields[19]) / os.sysconf("SC_CLK_TCK") if fields else 0
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) - started)


def version_in(family: list[int], table: dict[int, Status]) -> str | None:
    inits = [pid for pid in family if table[pid]["NSpid"][-1] == "1"]
    code = processes.mounted_code(inits[0]) if inits else None
    found = re.search(r"/\d+-([^/]+)/(app|plugin\.so|adopted)$", code or "")
    return found[1] if found else None


def project_in(family: list[int], table: dict[int, Status]) -> str | None:
    """As bwrap was told. What is inside the jail can rewrite its own command line, so it is not asked."""
    outside = (pid for pid in family[1:] if len(table[pid]["NSpid"]) == len(table[family[0]]["NSpid"]))
    for words in (read_proc(pid, "cmdline").split("\0") for pid in outside):
        if "--chdir" in words:
            return words[words.index("--chdir") + 1]
    return None


def is_supervisor(pid: int, table: dict[int, Status], children: dict[int, list[int]]) -> bool:
    """A plugin can take our name, but has a profile's real uid and a pid namespace. A supervisor's fork has our
    name too, and no child. The parent alone says nothing, as a caller can become a launcher itself."""
    status = table[pid]
    may_be_plugin = len(status["NSpid"]) > 1 and int(status["Uid"][0]) in UID_OF.values()
    may_be_fork = int(status["PPid"][0]) in table and pid not in children
    return status["Name"] == ["mcp-launcher"] and not may_be_plugin and not may_be_fork


def running() -> list[Sandbox]:
    table = dict(processes.of_profiles())
    children = processes.children_in(table)
    supervisors = {pid for pid in table if is_supervisor(pid, table, children)}
    own_children = {pid: [one for one in listed if one not in supervisors] for pid, listed in children.items()}
    found = []
    for pid in supervisors:
        request, family, caller = request_of(pid), processes.family_of(pid, own_children), int(table[pid]["Uid"][0])
        if request.plugin and not request.starts_nothing:
            found.append(
                Sandbox(
                    plugin=request.plugin,
                    version=version_in(family, table),
                    caller_uid=0 if caller in UID_OF.values() else caller,
                    instance=request.instance or "default",
                    profile=request.profile,
                    pid=pid,
                    age_seconds=age_of(pid),
                    memory_bytes=1024 * sum(int(table[one].get("VmRSS", ["0"])[0]) for one in family),
                    project=project_in(family, table),
                )
            )
    return sorted(found, key=lambda one: (one.plugin, one.pid))


def send(handle: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(handle, number)


def has_ended(handle: int, deadline: float) -> bool:
    watch = select.poll()
    watch.register(handle)
    return bool(watch.poll(max(0, deadline - time.monotonic()) * 1000))


def stop(plugin: str, instance: str | None = None) -> int:
    """Returns how many there were. With a pidfd, no signal can reach a process that has since taken the pid."""

    def chosen() -> set[int]:
        return {one.pid for one in running() if one.plugin == plugin and instance in (None, one.instance)}

    with contextlib.ExitStack() as stack:
        handles = {}
        for pid in chosen():
            with contextlib.suppress(ProcessLookupError):
                handles[pid] = os.pidfd_open(pid)
                stack.callback(os.close, handles[pid])
        confirmed = [handles[pid] for pid in handles.keys() & chosen()] if handles else []
        for handle in confirmed:
            send(handle, signal.SIGTERM)
            send(handle, signal.SIGCONT)  # its caller may have stopped it
        deadline = time.monotonic() + PATIENCE_SECONDS
        for handle in confirmed:
            if not has_ended(handle, deadline):
                send(handle, signal.SIGKILL)
    return len(confirmed)


def counted(number: int) -> str:
    return f"{number} running sandbox{'es' if number != 1 else ''}"
