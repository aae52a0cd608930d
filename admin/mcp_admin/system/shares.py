"""Which of the host's folders a plugin may be changing, as the mounts of shares show it."""

import contextlib
import os
import pwd
from pathlib import Path

from .config import PROFILES, STATE_DIR
from .files import Mounted, mount_table, paths_of


def shares_folder(profile: str) -> Path:
    """As the mount table names it: the profile's folder may be a link to another disk."""
    return (STATE_DIR / profile).resolve() / ".shares"


def is_in_dot_folder(path: Path, user: pwd.struct_passwd) -> bool:
    return str(path).startswith(os.path.realpath(user.pw_dir) + "/.")


def is_never_in_project(path: Path) -> bool:
    """Its owner's home itself, or a part of a dot-folder there."""
    with contextlib.suppress(KeyError, OSError):
        owner = pwd.getpwuid(path.lstat().st_uid)
        return str(path) == os.path.realpath(owner.pw_dir) or is_in_dot_folder(path, owner)
    return False


def shares_that_matter_to(path: Path, table: list[Mounted]) -> list[Path]:
    """Their mount points. One that is called ':' holds a tree of projects, or the folder of a single file."""
    places = [shares_folder(profile) for profile in PROFILES]
    shares = [one for one in table if any(map(one.point.is_relative_to, places))]
    trees = [] if is_never_in_project(path) else [one for one in shares if not one.is_read_only]
    return [one.point for one in shares if one.point.name != ":" or one in trees]


def is_in_share(path: Path) -> bool:
    """What a plugin makes in a share belongs to the folder's owner, so the owner tells nothing there."""
    table = mount_table()
    shares = shares_that_matter_to(path, table)
    return any(one.is_relative_to(share) for one in paths_of(path, table) for share in shares)
