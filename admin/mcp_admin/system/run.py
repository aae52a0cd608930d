"""Every child process starts here: an argument list, an environment built from nothing, and
optionally another user."""

import contextlib
import functools
import os
import pwd
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from . import kernel

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
CODED_LINE = re.compile(r"^mcp-launcher: (?P<cause>.*) \[(?P<code>[a-z-]+)\]$")
Command = Sequence[str | Path]
Stream = int | IO[bytes] | None


@dataclass(frozen=True)
class User:
    uid: int
    gid: int
    groups: tuple[int, ...] = ()
    stands_for: frozenset[int] = field(default=frozenset(), compare=False)  # the uids that have these groups

    @classmethod
    def with_uid(cls, uid: int) -> "User":
        try:
            entry = pwd.getpwuid(uid)
        except KeyError:
            return cls(uid, NOBODY.gid)  # the gid of that number may be any group's
        return cls(uid, entry.pw_gid, tuple(sorted({*os.getgrouplist(entry.pw_name, entry.pw_gid)})), frozenset([uid]))


# No account has these ids, so they own nothing. Daemons do keep files as the account that is named nobody.
NOBODY = User(65535, 65535)


@functools.cache
def unless_root(uid: int | None) -> User | None:
    return User.with_uid(uid) if uid else None


def is_operator(user: User | None) -> bool:
    """Root, or the user who ran sudo."""
    return not user or str(user.uid) == os.environ.get("SUDO_UID")


def code_of(line: str) -> str:
    """Nothing, unless one of our programs has refused or ended something with that line."""
    coded = CODED_LINE.fullmatch(line)
    return coded["code"] if coded else ""


@dataclass(frozen=True)
class Result:
    status: int
    output: str
    errors: str

    @property
    def last_line(self) -> str:
        return self.errors.rstrip("\n").rpartition("\n")[2]

    @property
    def last_error(self) -> str:
        """The last line of stderr, without the launcher's name before it and its code after it."""
        coded = CODED_LINE.fullmatch(self.last_line)
        return coded["cause"] if coded else self.last_line

    @property
    def code(self) -> str:
        return code_of(self.last_line)


def enter_secure_mode() -> None:
    """With two different gids, libraries distrust the environment, as they do when a user starts the launcher."""
    os.setregid(NOBODY.gid, -1)


@contextlib.contextmanager
def started(
    command: Command,
    *,
    stdin: Stream = subprocess.PIPE,
    stdout: Stream = subprocess.PIPE,
    variables: Mapping[str, str] | None = None,
    user: User | None = None,
    cwd: str | None = None,
    keep_fds: Sequence[int] = (),
    prepare: Callable[[], None] | None = None,
) -> Iterator["subprocess.Popen[bytes]"]:
    """The child never has our terminal, and does not outlive the block. `prepare` runs in it just
    before the exec, and must not be used beside threads. `variables` are for the launcher to hand on."""
    child = subprocess.Popen(
        command,
        bufsize=0,
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env={"PATH": SYSTEM_PATH, "LC_ALL": "C", **(variables or {})},
        user=user.uid if user else None,
        group=user.gid if user else None,
        extra_groups=user.groups if user else None,
        cwd=cwd,
        pass_fds=keep_fds,
        preexec_fn=enter_secure_mode if variables and not user and os.geteuid() == 0 else prepare,  # noqa: PLW1509
        start_new_session=True,
    )
    try:
        yield child
    finally:
        end(child)


def end(child: "subprocess.Popen[bytes]") -> None:
    for pipe in child.stdin, child.stdout, child.stderr:
        if pipe:
            pipe.close()
    child.terminate()
    try:
        child.wait(0.5)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def die_with_parent() -> None:
    """For `prepare`, so that it does not go on, without the lock, after we are killed."""
    kernel.set_parent_death_signal(signal.SIGKILL)


def as_unseen(user: User, command: Command) -> Command:
    """A user can stop a child that has their uid, so it takes that only after an exec has closed our locks.
    With two different gids, the user can neither trace it nor, through /proc, enter its folder or our mounts.
    The real gid opens no file. setpriv executes env with root's rights, and env the command with the user's."""
    groups = "--groups=" + ",".join(map(str, user.groups)) if user.groups else "--clear-groups"
    ids = f"--reuid={user.uid}", f"--rgid={NOBODY.gid - (user.gid == NOBODY.gid)}", f"--egid={user.gid}"
    return ["setpriv", *ids, groups, "env", *command]


def run(
    command: Command,
    *,
    feed: bytes = b"",
    seconds: float | None = None,
    user: User | None = None,
    cwd: str | None = None,
    keep_fds: Sequence[int] = (),
    prepare: Callable[[], None] | None = None,
) -> Result:
    """Statuses are a shell's: 124 after the time limit, 126 or 127 if the command cannot run."""
    try:
        with started(command, user=user, cwd=cwd, keep_fds=keep_fds, prepare=prepare) as child:
            output, errors = child.communicate(feed, seconds)
    except subprocess.TimeoutExpired:
        return Result(124, "", f"{command[0]} took more than {seconds} seconds")
    except (FileNotFoundError, PermissionError) as error:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        return Result(status, "", f"cannot run {command[0]}: {error.strerror}")
    return Result(shell_status(child.returncode), output.decode(errors="replace"), errors.decode(errors="replace"))


def shell_status(returncode: int) -> int:
    return returncode if returncode >= 0 else 128 - returncode
