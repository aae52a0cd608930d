"""The system calls that Python 3.11 lacks."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

CLONE_NEWNS = 0x20000
CLONE_NEWNET = 0x40000000
MS_NOSUID, MS_NODEV, MS_BIND, MS_REC, MS_SLAVE = 2, 4, 0x1000, 0x4000, 0x80000
AT_FDCWD = -100
RENAME_EXCHANGE = 2
PR_SET_PDEATHSIG = 1

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int, subject: str | Path) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(subject))
    return result


def unshare(flags: int) -> None:
    checked(libc.unshare(flags), "a new namespace")


def mount(source: str | Path, target: str | Path, kind: str, flags: int, options: str = "") -> None:
    words = os.fsencode(source), os.fsencode(target), kind.encode()
    checked(libc.mount(*words, ctypes.c_ulong(flags), options.encode()), target)


def mount_tmpfs(target: Path, options: str) -> None:
    mount("mcp-add", target, "tmpfs", MS_NOSUID | MS_NODEV, options)


def bind(source: Path, target: Path) -> None:
    mount(source, target, "", MS_BIND | MS_REC)


def unshare_mounts() -> None:
    """From here on, no other process sees what we mount."""
    unshare(CLONE_NEWNS)
    mount("", "/", "", MS_REC | MS_SLAVE)


@contextlib.contextmanager
def private_mounts() -> Iterator[None]:
    """What the block mounts vanishes with it, even if we are killed."""
    namespace = os.open("/proc/self/ns/mnt", os.O_RDONLY)
    root, folder = os.open("/", os.O_PATH), os.open(".", os.O_PATH)
    try:
        unshare_mounts()
        try:
            yield
        finally:
            checked(libc.setns(namespace, CLONE_NEWNS), "our own namespace")
            os.fchdir(root)  # setns has left any chroot
            os.chroot(".")
            os.fchdir(folder)
    finally:
        for descriptor in namespace, root, folder:
            os.close(descriptor)


def exchange(one: Path, other: Path) -> None:
    """Swaps two names in one step, whatever kinds of file they are."""
    names = AT_FDCWD, os.fsencode(one), AT_FDCWD, os.fsencode(other)
    checked(libc.renameat2(*names, RENAME_EXCHANGE), other)


def sync_file_system(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        checked(libc.syncfs(descriptor), folder)
    finally:
        os.close(descriptor)


def set_parent_death_signal(number: int) -> None:
    checked(libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(number)), "prctl")


def replace_command_line(text: str) -> None:
    """Changes what every user can read in /proc/PID/cmdline."""
    fields = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    start, end = int(fields[45]), int(fields[46])
    ctypes.memset(start, 0, end - start)
    ctypes.memmove(start, text.encode(), min(len(text), end - start - 1))
