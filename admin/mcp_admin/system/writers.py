"""Who can change a file, and the ids that can read no more than all of them."""

import functools
import grp
import os
import pwd
from dataclasses import replace
from pathlib import Path

from .config import UID_OF
from .files import ACL
from .run import NOBODY, User, unless_root
from .users import user_name


def rights_of(uid: int) -> User | None:
    """A plugin has its profile's uid, but cannot reach all that the uid can, such as other plugins' homes."""
    return NOBODY if uid in UID_OF.values() else unless_root(uid)


def in_common(reader: User | None, other: User | None) -> User | None:
    """Ids that can read no more than either."""
    if not reader or not other:
        return reader or other
    groups = tuple(sorted(set(reader.groups) & set(other.groups)))
    base = reader if reader.uid == other.uid else NOBODY
    return replace(base, groups=groups, stands_for=reader.stands_for | other.stands_for)


def as_in_share(owner: User) -> User:
    """A plugin can rename files that only the owner's groups may read."""
    return replace(owner, gid=NOBODY.gid, groups=())


@functools.cache
def is_private_group(gid: int, uid: int) -> bool:
    """Its name counts too, as a directory service may not list its accounts."""
    name, members = user_name(uid), {one.pw_name for one in pwd.getpwall() if one.pw_gid == gid}
    try:
        group = grp.getgrgid(gid)
    except KeyError:
        return gid == uid and members <= {name}
    return group.gr_name == name and {*members, *group.gr_mem} <= {name}


def others_who_may(right: int, path: str | Path, reader: User | None) -> User | None:
    """Stands for all but its owner who have that right, such as os.W_OK. An ACL shows in the group's bits."""
    status = os.stat(path)
    group_may = status.st_mode & right << 3
    # As with a profile's uid, its group reaches more than any one plugin can.
    if status.st_mode & right or (group_may and (ACL in os.listxattr(path) or status.st_gid in UID_OF.values())):
        return NOBODY
    if not group_may or any(is_private_group(status.st_gid, uid) for uid in (0, reader.uid if reader else 0)):
        return None
    return replace(NOBODY, groups=(status.st_gid,))


def other_writers(path: str, reader: User | None) -> User | None:
    return others_who_may(os.W_OK, path, reader)
