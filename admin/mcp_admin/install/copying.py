"""Root's own part of a build: it only copies, into the tree and out of it."""

import functools
import hashlib
import os
import re
import select
import stat
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import IO

from ..system import bounds
from ..system.files import remove_trees
from ..system.run import NOBODY, Stream, User, as_unseen, code_of, die_with_parent, run, started
from ..system.terminal import Failure, say
from ..system.user_paths import Closed, ClosedBehindLink, Opened, acting_as, opened, read_limited, reader_of_all_in
from .advice import NO_SPACE
from .step_runner import TREE, Steps
from .steps import npmrc

# What is private to the operator stays behind.
PRIVATE = ".git", ".env*", ".npmrc", ".netrc", ".pypirc"
MAX_TOLD = 10
MAX_NPMRC = 1 << 20
MAX_ERROR = 4096
GRACE = 10  # seconds
STOPPED = "the tar that reads the files has been stopped; try again"

Unpacking = Callable[[Stream], AbstractContextManager["subprocess.Popen[bytes]"]]


class NoRoom(Failure):
    pass


def first_error(packers: IO[bytes] | None, unpackers: IO[bytes] | None) -> tuple[IO[bytes], str] | None:
    """Which of the two stderrs has a line first, and that line. None if both end without one.
    The user can stop their packer at any point, and only the unpacker has a time limit."""
    said = {pipe: b"" for pipe in (packers, unpackers) if pipe}
    while said:
        ready = select.select(said, [], [], None if unpackers in said else GRACE)[0]
        if not ready:
            raise Failure(STOPPED)
        pipe = ready[0]
        more = os.read(pipe.fileno(), MAX_ERROR - len(said[pipe]))
        said[pipe] += more
        if not more or b"\n" in more or len(said[pipe]) == MAX_ERROR:
            line = said.pop(pipe).partition(b"\n")[0].decode(errors="replace")
            if error := line.removeprefix("tar: ").strip():
                return pipe, error
    return None


def copy_with_tar(
    source: str, options: list[str], names: list[str], user: User | None, unpacking: Unpacking, target: Path
) -> None:
    """tar follows no link, and leaves ACLs and attributes behind. Its first error ends the copy."""
    packing = ["tar", "--create", "--sparse", "--warning=none", "--no-unquote", *options, "--", *names]
    command = as_unseen(user, packing) if user else packing
    with (
        started(command, stdin=subprocess.DEVNULL, cwd=source, prepare=die_with_parent) as packer,
        unpacking(packer.stdout) as unpacker,
    ):
        if complaint := first_error(packer.stderr, unpacker.stderr):
            pipe, error = complaint
            if code_of(error) == "time-limit" and pipe is unpacker.stderr:
                raise Failure("the copy took too long; raise --time-limit", advises_option=True)
            if re.search(f"{NO_SPACE}|quota exceeded|Wrote only", error) and pipe is unpacker.stderr:
                raise NoRoom(f"{target.parent} is full; free some space there")
            whose = f"; it is read as uid {user.uid}" if user and pipe is packer.stderr else ""
            why = ", for all who can change it or its path" if whose and user and user.uid == NOBODY.uid else ""
            raise Failure(f"cannot copy {error}{whose}{why}")
        try:
            if packer.wait(GRACE) != 0 or unpacker.wait() != 0:
                raise Failure("the files changed while they were copied; try again")
        except subprocess.TimeoutExpired:
            raise Failure(STOPPED) from None


def copy_folder(steps: Steps, folder: Opened, target: Path, options: list[str], names: list[str]) -> None:
    """Its reader decides what is in the archive, so that is unpacked in the jail."""
    folder = replace(folder, reader=reader_of_all_in(folder))
    steps.note_copy(folder)
    copy_with_tar(folder.handle, options, names, folder.reader, functools.partial(steps.unpacking, target), target)


def copy_safe_npmrc(steps: Steps, folder: Opened) -> None:
    """It may hold a token, but without it a private package would be sought in the public registry."""
    text = ""
    try:
        with opened(".npmrc", folder) as found:
            steps.way += (*found.way, found.path)  # it may be a link, to whatever it finds
            if stat.S_ISREG(found.status.st_mode):
                steps.note_copy(found)
                text = read_limited(found, MAX_NPMRC, found.path).decode("utf-8-sig", errors="replace")
    except ClosedBehindLink:
        fix = "have the project's owner put a plain file in its place"
        raise Failure(f"{folder.path}/.npmrc is a link to something private; {fix}") from None
    except Closed as fault:
        fix = "have the project's owner put in its place one that they can read, with its registries and no secret"
        raise Failure(f"in {folder.path}, {fault.cause}; {fix}") from None
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(f"{folder.handle}/.npmrc"):
            raise Failure(f"{folder.path}/.npmrc is a link that leads nowhere; mend it, or remove it") from None
    with bounds.parsing(folder.path / ".npmrc"):
        safe, lost = npmrc.safe_part(text)
        has_credential = re.search(r"(?m)^[ \t]*(//.*:)?_(auth|password)", text)
    if lost:
        raise Failure(
            f"{folder.path}/.npmrc:{lost[0]}: this registry has a password or a variable in it; "
            "write a plain URL, and see Registries in mcp-admin(8) for its credential"
        )
    if has_credential:
        say(f"the credential in {folder.path}/.npmrc is not used; see Registries in mcp-admin(8)")
    if safe:
        with (TREE / ".npmrc").open("x") as file:
            file.write(safe)


def copy_file(file: Opened, target: Path, mode: int, limit_mb: int) -> str:
    """Returns what stands for its version."""
    if not stat.S_ISREG(file.status.st_mode):
        raise Failure(f"{file.path} is not a plain file; name one")
    digest = hashlib.sha256()
    try:
        with open(file.descriptor, "rb", closefd=False) as source, target.open("xb") as copy, acting_as(file.reader):
            while block := source.read(1 << 20):
                if source.tell() > limit_mb << 20:
                    raise NoRoom(
                        f"{file.path} is too large; raise --size-limit from {limit_mb} MB", advises_option=True
                    )
                digest.update(block)
                copy.write(block)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target.parent)) from None
    target.chmod(mode)
    return f"sha256:{digest.hexdigest()[:16]}"


def stays_inside(link: str, target: str) -> bool:
    """A .. after a name might follow another link, so it could lead anywhere."""
    if target.startswith("/") and not re.match(r"/(app|usr|bin|runtime)(/|$)", target):
        return False
    steps = target.split("/")
    climbs = next((number for number, step in enumerate(steps) if step != ".."), len(steps))
    return climbs <= link.count("/") and ".." not in steps[climbs:]


def remove_stray_links(files: Path) -> None:
    """It goes by path, so it works on root's copy, of which no step can have handed on a descriptor."""
    with started(["find", files, "-type", "l", "-printf", r"%P\0%l\0"]) as finder:
        words = [os.fsdecode(word) for word in finder.communicate()[0].split(b"\0")[:-1]]
    if finder.returncode != 0:
        raise Failure("its folders are too deep to examine, so nothing was changed")
    stray = [link for link, target in zip(words[::2], words[1::2], strict=True) if not stays_inside(link, target)]
    for link in stray:
        (files / link).unlink()
    for link in stray[:MAX_TOLD]:
        say(f"removed the link {link}, which leads out of the plugin")
    if len(stray) > MAX_TOLD:
        say(f"removed {len(stray) - MAX_TOLD} more such links")


def take_ownership(target: Path, keeps_times: bool = False) -> None:
    """No process of the build is left, and nothing here follows a link."""
    remove_trees(TREE / ".mcp-step", TREE / ".mcp-build", TREE / ".git")
    target.mkdir()
    unpack = ["tar", "--extract", "--warning=none", "--no-same-owner", f"--directory={target}"]
    unpack += [] if keeps_times else ["--touch"]
    copy_with_tar(
        str(TREE),
        ["--owner=0", "--group=0", "--mode=u+rwX,go+rX,go-w,a-st"],
        ["."],
        None,
        lambda archive: started(unpack, stdin=archive, stdout=subprocess.DEVNULL, prepare=die_with_parent),
        target,
    )
    # In root's copy, as a step may have handed on a descriptor of the tree.
    result = run(["find", target, "!", "-type", "f", "!", "-type", "d", "!", "-type", "l", "-delete"])
    if result.status != 0:
        raise Failure(result.last_error)
    remove_stray_links(target)
