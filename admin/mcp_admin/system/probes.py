"""Ways to question this host that several checks share."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import kernel
from .config import UID_OF
from .run import SYSTEM_PATH, Result, User, run

T = TypeVar("T")
NO_NAMESPACE = "root cannot make a network namespace here"


@dataclass(frozen=True)
class Family:
    name: str
    tool: str
    loopback: str
    print_command: str  # of the firewall helper


IPV4 = Family("IPv4", "iptables", "127.0.0.1", "print-v4")
IPV6 = Family("IPv6", "ip6tables", "::1", "print-v6")


def is_root() -> bool:
    return os.geteuid() == 0


def is_installed(program: str) -> bool:
    return shutil.which(program, path=SYSTEM_PATH) is not None


def text_of(path: str) -> str:
    """Empty if it cannot be read."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def on_own_thread(job: Callable[[], T]) -> T:
    """For a job that enters a new namespace. Only its thread and that thread's children are in
    there, so we need no way back, which root in a container may not have."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(job).result()


def in_empty_network(job: Callable[[], T]) -> T:
    def enter_and_run() -> T:
        kernel.unshare(kernel.CLONE_NEWNET)
        return job()

    return on_own_thread(enter_and_run)


def can_make_network() -> bool:
    try:
        return in_empty_network(lambda: True)
    except OSError:
        return False


def send_packet(profile: str, address: str, port: int) -> Result:
    """One UDP packet, from a process of that profile."""
    command = ["bash", "--norc", "-c", 'echo >"/dev/udp/$1/$2"', "bash", address, str(port)]
    try:
        return run(command, user=User(UID_OF[profile], UID_OF[profile]))
    except OSError as error:  # a container may have no such uid
        return Result(126, "", f"cannot become mcp-{profile}: {error.strerror}")


def was_refused(packet: Result) -> bool:
    return "write error: Operation not permitted" in packet.errors
