"""What is running under the profiles, as /proc tells it."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .config import UID_OF

Status = dict[str, list[str]]


def read_proc(pid: int, name: str) -> str:
    """Nothing, if the process has gone. In text mode a carriage return in a name would start a line."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes().decode(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def status_of(pid: int) -> Status:
    pairs = (line.partition(":") for line in read_proc(pid, "status").split("\n"))
    return {key: value.split() for key, _, value in pairs if key}


def of_profiles() -> Iterator[tuple[int, Status]]:
    """The live processes whose effective uid is a profile's."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        status = status_of(pid)
        if status and int(status["Uid"][1]) in UID_OF.values() and status["State"][0] != "Z":
            yield pid, status


def mounted_code(pid: int, place: str = "/app") -> str | None:
    """What a jail has at that place, as a path from the top of its file system."""
    with contextlib.suppress(OSError):  # the process is on its way out
        found = re.search(rf"(?m)^(?:\S+ ){{3}}(\S+) {place}(?:/plugin\.so)? ", read_proc(pid, "mountinfo"))
        return found[1] if found else None
    return None


def code_in_use(place: str = "/app") -> set[str]:
    inits = (pid for pid, status in of_profiles() if status["NSpid"][-1] == "1")
    return set(filter(None, (mounted_code(pid, place) for pid in inits)))


def children_in(table: dict[int, Status]) -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for pid, status in table.items():
        children.setdefault(int(status["PPid"][0]), []).append(pid)
    return children


def family_of(ancestor: int, children: dict[int, list[int]]) -> list[int]:
    family = [ancestor]
    for member in family:
        family += children.get(member, [])
    return family


def stat_fields(pid: int) -> list[str]:
    """Those after its name, which may hold any character."""
    return read_proc(pid, "stat").rpartition(")")[2].split()


def cpu_seconds_below(ancestor: int) -> float:
    """Of a launcher's sandbox, with the children that have ended."""
    family = family_of(ancestor, children_in(dict(of_profiles())))
    ticks = sum(int(field) for pid in family for field in stat_fields(pid)[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")
