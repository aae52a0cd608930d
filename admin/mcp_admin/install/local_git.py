"""Gathers the parts of a repository on this host into one folder, which a step can clone."""

import os
import stat

from ..system.config import UID_OF
from ..system.terminal import Failure
from ..system.user_paths import Opened, acting_as, opened, read_file
from . import copying
from .step_runner import REPOSITORY, Steps

MAX_POINTER = 1 << 16
MAX_DEPTH = 5  # as in git


def pointers(folder: Opened, name: str) -> list[str]:
    """The paths in one of git's files that lead elsewhere."""
    lines = os.fsdecode(read_file(name, MAX_POINTER, folder)).splitlines()
    return [line.removeprefix("gitdir: ") for line in lines if line and not line.startswith("#")]


def copy_borrowed(steps: Steps, objects: Opened, depth: int = 0) -> None:
    for path in pointers(objects, "info/alternates") if depth < MAX_DEPTH else ():
        with opened(path, objects) as lender:
            copying.copy_folder(steps, lender, REPOSITORY, [r"--transform=s,^\.,./objects,", "--exclude=./info", "."])
            copy_borrowed(steps, lender, depth + 1)


def copy_repository(steps: Steps, top: Opened) -> str:
    """Returns its path in the jail. A worktree or a submodule keeps most of itself in another repository."""
    REPOSITORY.mkdir()
    if not stat.S_ISDIR(top.status.st_mode):
        copying.copy_file(top, REPOSITORY / "bundle", 0o644)
        os.chown(REPOSITORY, UID_OF["disconnected"], -1)
        return "/mcp-source/bundle"
    with acting_as(top.reader):
        has_inner, is_bare = os.path.exists(f"{top.handle}/.git"), os.path.isfile(f"{top.handle}/HEAD")
    if not has_inner and not is_bare:
        raise Failure(f"{top.path} is not the top of a repository; name that, or leave out git:")
    with (
        opened([*pointers(top, ".git"), ".git" if has_inner else "."][0], top) as own,
        opened([*pointers(own, "commondir"), "."][0], own) as common,
        opened("objects", common) as objects,
    ):
        copying.copy_folder(steps, common, REPOSITORY, ["--exclude=objects/info/alternates", "--exclude=./hooks", "."])
        copying.copy_folder(steps, own, REPOSITORY, ["./HEAD"])
        copy_borrowed(steps, objects)
    return "/mcp-source"
