"""What a plugin has reached and been denied, as helpers/relay/record.c writes it. The profile's account owns
that file, so no link is followed to it, and all that it holds is checked again."""

import contextlib
import errno
import ipaddress
import os
import re
import stat
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from ..system.config import PROFILES, STATE_DIR, UID_OF
from ..system.run import User
from ..system.user_paths import acting_as
from .manifest import Host

ENTRY = struct.Struct("=QqHH260s")
MAX_REACHED, MAX_ENTRIES = 1024, 1280
OUTCOMES = {1: "reached", 2: "failed", 3: "denied", 4: "forbidden"}
NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*")
LAST_PLAUSIBLE_TIME = 1 << 35
NOT_A_RECORD = errno.ENOENT, errno.ELOOP, errno.ENOTDIR, errno.ENXIO, errno.EISDIR, errno.EACCES


@dataclass(frozen=True)
class Entry:
    host: Host  # with no port if it was only looked up
    outcome: str
    count: int
    last: int


@contextlib.contextmanager
def folder_of(profile: str) -> Iterator[int]:
    folder = os.open(STATE_DIR / profile / ".hosts", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield folder
    finally:
        os.close(folder)


@contextlib.contextmanager
def unless_absent() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NOT_A_RECORD:
            raise


def read_bytes(name: str, profile: str) -> bytes:
    with unless_absent(), acting_as(User.with_uid(UID_OF[profile])), folder_of(profile) as folder:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with open(descriptor, "rb") as file:
            found = os.fstat(descriptor)
            if stat.S_ISREG(found.st_mode) and found.st_nlink == 1:
                return file.read(min(found.st_size // ENTRY.size, MAX_ENTRIES) * ENTRY.size)
    return b""


def is_sound(name: str) -> bool:
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(name)) == name and "%" not in name
    return bool(NAME.fullmatch(name))


def read(name: str) -> list[Entry]:
    """Under all profiles together."""
    merged: dict[tuple[Host, str], Entry] = {}
    for data in (read_bytes(name, profile) for profile in PROFILES):
        for count, last, port, outcome, raw in ENTRY.iter_unpack(data[: len(data) - len(data) % ENTRY.size]):
            host = Host(raw.partition(b"\0")[0].decode("latin-1"), port or None)
            if is_sound(host.name) and outcome in OUTCOMES and 0 <= last < LAST_PLAUSIBLE_TIME:
                key = host, OUTCOMES[outcome]
                earlier = merged.get(key, Entry(*key, 0, 0))
                merged[key] = Entry(*key, earlier.count + count, max(earlier.last, last))
    return sorted(merged.values(), key=lambda one: (one.outcome != "reached", one.host.name, one.host.port or 0))


def forget(name: str) -> None:
    for profile in PROFILES:
        with unless_absent(), folder_of(profile) as folder:
            os.unlink(name, dir_fd=folder)
