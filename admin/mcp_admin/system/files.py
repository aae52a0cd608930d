"""Changing files so that a crash, or a reader at that moment, finds them whole."""

import contextlib
import fcntl
import glob
import hashlib
import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .config import RUN_DIR
from .run import die_with_parent, run, started
from .terminal import Failure, sudo

ACL = "system.posix_acl_access"
UNFINISHED = ".unfinished"
PATHS_AT_ONCE = 500  # callers can make more homes than a command line holds


class Busy(Failure):
    """Another command holds the lock."""


def keep_acl(path: Path, draft: int, mode: int) -> None:
    """Without it, the group's bits would open the file to its group, and to whomever its folder's default names."""
    with contextlib.suppress(OSError):
        os.removexattr(draft, ACL)
    # A private file takes none, not even for a moment, as a stranger may have made what it replaces.
    if mode & stat.S_IRWXG and os.path.lexists(path) and ACL in os.listxattr(path, follow_symlinks=False):
        os.setxattr(draft, ACL, os.getxattr(path, ACL, follow_symlinks=False))


def replace_file(path: Path, content: bytes, mode: int, owners: tuple[int, int] = (-1, -1)) -> None:
    """A draft that a killed command left may hold secrets, so it goes too."""
    for stale in path.parent.glob(f".{glob.escape(path.name)}.????????{UNFINISHED}"):
        with contextlib.suppress(OSError):
            stale.unlink()
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=UNFINISHED)
    except OSError as error:
        error.filename = str(path.parent)
        raise
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchown(descriptor, *owners)
            keep_acl(path, descriptor, mode)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException as error:
        os.unlink(draft)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


@contextlib.contextmanager
def put_back_on_failure(path: Path) -> Iterator[None]:
    """For a file that is replaced whole. Putting it back needs no space."""
    kept = path.with_name(f".{path.name}.kept{UNFINISHED}")
    if kept.exists():
        kept.unlink()
    if path.exists():
        kept.hardlink_to(path)
    try:
        yield
    except BaseException:
        if kept.exists():
            kept.replace(path)
        elif path.exists():
            path.unlink()
        raise
    finally:
        if kept.exists():
            kept.unlink()


@contextlib.contextmanager
def lock(name: str, kind: int = fcntl.LOCK_EX) -> Iterator[int]:
    """A plugin's lock has its name, so any other has a dot in it."""
    RUN_DIR.mkdir(parents=True, exist_ok=True)
    with open(os.open(RUN_DIR / f"{name}.lock", os.O_RDONLY | os.O_CREAT, 0o600), "rb") as file:
        try:
            fcntl.flock(file, kind)
        except BlockingIOError:
            raise Busy(f"another mcp-admin is working on {name}; try again when it is done") from None
        yield file.fileno()


def others_can_read(path: Path) -> bool:
    """Of a file that root owns. An ACL shows in the group's bits."""
    file = path.stat()
    group_reads = file.st_mode & stat.S_IRGRP and (file.st_gid != 0 or ACL in os.listxattr(path))
    return bool(file.st_mode & stat.S_IROTH or group_reads)


class Mounted(NamedTuple):
    number: bytes
    parent: bytes
    device: bytes
    root: Path  # within its file system
    point: Path
    is_read_only: bool


def mount_table() -> list[Mounted]:
    def unescaped(field: bytes) -> Path:
        return Path(os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), field)))

    rows = (line.split(b" ") for line in Path("/proc/self/mountinfo").read_bytes().split(b"\n") if line)
    return [
        Mounted(row[0], row[1], row[2], unescaped(row[3]), unescaped(row[4]), row[5].startswith(b"ro")) for row in rows
    ]


def mount_points() -> list[Path]:
    return [one.point for one in mount_table()]


def mount_of(path: Path, table: list[Mounted]) -> Mounted | None:
    """It goes down as a look-up does, since a mount may be covered by one higher up."""
    above = sorted((one for one in table if path.is_relative_to(one.point)), key=lambda one: len(one.point.parts))
    mount = next(iter(above), None)
    while mount and (inner := [one for one in above if one.parent == mount.number and one != mount]):
        mount = inner[0]
    return mount


def paths_of(path: Path, table: list[Mounted]) -> list[Path]:
    """It, and wherever else a mount shows it, however it has been moved. The path has no link in it."""
    if not (mount := mount_of(path, table)):
        return [path]
    inner = mount.root / path.relative_to(mount.point)
    alike = [one for one in table if one.device == mount.device and inner.is_relative_to(one.root)]
    return [one.point / inner.relative_to(one.root) for one in alike]


def all_paths_in(folder: Path, mounts: list[Mounted]) -> list[Path]:
    """A copy and a jail both take in what is mounted below a folder."""
    tops = dict.fromkeys((folder, *(one.point for one in mounts if one.point.is_relative_to(folder))))
    return [path for top in tops for path in paths_of(top, mounts)]


def overlap(some: list[Path], others: list[Path]) -> bool:
    return any(one.is_relative_to(other) or other.is_relative_to(one) for one in some for other in others)


def mount_number(descriptor: int) -> bytes:
    return Path(f"/proc/self/fdinfo/{descriptor}").read_bytes().partition(b"mnt_id:")[2].split()[0]


def mounts_in(*folders: Path) -> list[Path]:
    """In the order for umount: each comes after those that are on it, and after one that covers it."""
    inside = [one for one in mount_table() if any(map(one.point.is_relative_to, folders))]
    inside.sort(key=lambda one: one.point)

    def with_those_on_it(mount: Mounted) -> list[Path]:
        on_it = [one for one in inside if one.parent == mount.number]
        return [point for one in on_it for point in with_those_on_it(one)] + [mount.point]

    numbers = {one.number for one in inside}
    return [point for one in inside if one.parent not in numbers for point in with_those_on_it(one)]


def refuse_mounts(*paths: Path) -> None:
    """rm cannot tell a bind mount of its own file system from a folder."""
    if points := mounts_in(*(path.parent.resolve() / path.name for path in paths)):
        raise Failure(f"something is mounted on {points[0]}; first run {sudo('umount', *points)}")


def remove_trees(*paths: Path) -> None:
    """Every deletion of a folder comes here. rm follows no link, and copes with any depth that a plugin has made."""
    if present := [path for path in paths if os.path.lexists(path)]:
        refuse_mounts(*present)
    for start in range(0, len(present), PATHS_AT_ONCE):
        some = present[start : start + PATHS_AT_ONCE]
        if (result := run(["rm", "-rf", "--one-file-system", "--", *some], prepare=die_with_parent)).status != 0:
            raise Failure(result.last_error)


def digest(path: Path) -> str:
    """Of a file or a tree: its names, modes, links and bytes, but not its owners or times."""
    fixed = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", "--sparse"]
    top, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    command = ["tar", "--create", "--warning=none", "--exclude=./.git", *fixed, f"--directory={top}", name]
    with started(command, stdin=subprocess.DEVNULL) as tar:
        found = hashlib.sha256()
        while tar.stdout and (block := tar.stdout.read(1 << 20)):
            found.update(block)
        if tar.wait() != 0:
            raise Failure(f"cannot read all of {path}")
    return found.hexdigest()
