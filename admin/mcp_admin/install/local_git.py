"""Gathers the parts of a repository on this host into one folder, which a step can clone."""

import contextlib
import itertools
import os
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..system.config import UID_OF
from ..system.terminal import Failure
from ..system.user_paths import Opened, acting_as, opened, read_limited
from . import copying
from .step_runner import REPOSITORY, Steps

MAX_POINTER = 1 << 16
MAX_PARTS = 32
MAX_DEPTH = 5  # as in git


def pointers(folder: Opened, name: str) -> list[tuple[Path, Opened]]:
    """The paths in one of git's files. Like links, they are followed from the top, as whoever could write them."""
    with contextlib.suppress(FileNotFoundError), opened(name, folder) as file:
        text = read_limited(file, MAX_POINTER, file.path) if stat.S_ISREG(file.status.st_mode) else b""
        origin = replace(folder, reader=file.writer, way=(*file.way, file.path))
        lines = [line for line in os.fsdecode(text).splitlines() if line and not line.startswith("#")]
        return [(folder.path / line.removeprefix("gitdir: "), origin) for line in lines]
    return []


def followed(folder: Opened, name: str, otherwise: str) -> contextlib.AbstractContextManager[Opened]:
    """Opens what that file points to. If it points nowhere, opens `otherwise` in the same folder."""
    found = pointers(folder, name)
    return opened(*found[0]) if found else opened(otherwise, folder)


def copy_borrowed(steps: Steps, objects: Opened, parts: Iterator[int], depth: int = 0) -> None:
    """A folder counts each time that it is listed, as a path may be slow to follow."""
    for pointer in pointers(objects, "info/alternates") if depth < MAX_DEPTH else ():
        if next(parts) > MAX_PARTS:
            raise Failure(f"it lies in more than {MAX_PARTS} folders; find out who listed those as its alternates")
        with opened(*pointer) as lender:
            if lender.path in steps.copied or not stat.S_ISDIR(lender.status.st_mode):
                continue
            copying.copy_folder(steps, lender, REPOSITORY, [r"--transform=s,^\.,./objects,", "--exclude=./info"], ["."])
            copy_borrowed(steps, lender, parts, depth + 1)


def copy_repository(steps: Steps, top: Opened) -> str:
    """Returns its path in the jail. A worktree or a submodule keeps most of itself in another repository."""
    REPOSITORY.mkdir()
    if not stat.S_ISDIR(top.status.st_mode):
        steps.note_copy(top)
        copying.copy_file(top, REPOSITORY / "bundle", 0o644, steps.size_limit)
        os.chown(REPOSITORY, UID_OF["disconnected"], -1)
        return "/mcp-source/bundle"
    with acting_as(top.reader):
        has_inner, is_bare = os.path.lexists(f"{top.handle}/.git"), os.path.isfile(f"{top.handle}/HEAD")
    if not has_inner and not is_bare:
        fix = "if the plugin may have all of that, name it as git:TOP#subdirectory=PATH; "
        fix += "if it may have all in this folder, even what git ignores, leave out git:"
        if steps.order.is_upgrade:
            fix = "if it was, find out who took its .git, and put that back"
        raise Failure(f"{top.path} is not the top of a repository; {fix}")
    with (
        followed(top, ".git", ".git" if has_inner else ".") as own,
        followed(own, "commondir", ".") as common,
        opened("objects", common) as objects,
    ):
        copying.copy_folder(
            steps, common, REPOSITORY, ["--exclude=objects/info/alternates", "--exclude=./hooks"], ["."]
        )
        with acting_as(own.reader):
            has_submodules = own.path != common.path and os.path.lexists(f"{own.handle}/modules")
        copying.copy_folder(steps, own, REPOSITORY, [], ["./HEAD", *["./modules"] * has_submodules])
        copy_borrowed(steps, objects, itertools.count(len(steps.copied) + 1))
    return "/mcp-source"
