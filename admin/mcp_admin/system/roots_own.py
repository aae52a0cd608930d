"""Whether a file that root keeps for itself is still only root's to change."""

import itertools
import os
import shlex
from pathlib import Path

from .files import mount_points
from .run import run
from .terminal import AS_BEFORE, Failure, sudo
from .user_paths import Closed, opened, way_to

# For find, as in boot/setup.
FIRST_CHANGEABLE = shlex.split("! -type l ( ! -user root -o -perm /022 ) -print -quit")
UNLESS_CLOSED = shlex.split("-o ! -perm -001 -prune")


def is_only_roots(path: Path) -> bool:
    """Whether nobody else can change it or its path, or make it if it is not there."""
    try:
        with opened(path, trusts_roots_links=True) as found:
            return not found.writer
    except Closed:
        return False
    except FileNotFoundError:
        is_users_link = os.path.lexists(path) and path.lstat().st_uid != 0
        return not is_users_link and all(is_only_roots(step.parent) for step in way_to(path))


def is_wholly_roots(tree: Path) -> bool:
    return is_only_roots(tree) and not run(["find", "-H", tree, *FIRST_CHANGEABLE]).output


def need_only_roots(folder: Path, *patterns: str) -> None:
    """Root writes, deletes and obeys by path in there. A careless restore or chown may have given it to a user."""
    for path in itertools.chain([folder], *map(folder.glob, patterns)):
        if not is_only_roots(path):
            fix = sudo("mv", "-T", folder, f"{folder}.untrusted-{folder.lstat().st_ino}")
            if folder.parent.resolve() / folder.name in mount_points():  # umount would follow a link
                fix = sudo("umount", folder)
            again = f"add again what used it, {AS_BEFORE}"
            raise Failure(f"a user other than root can change {path}; run {fix}, and {again}")
