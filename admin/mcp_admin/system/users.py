"""Look-ups of users and groups. Like getent, they take a name or a number."""

import grp
import os
import pwd
import re
from pathlib import Path

LOGIN_DEFS = Path("/etc/login.defs")
USUAL_FIRST_USER = 1000
RESERVED_UIDS = range(61184, 65536)  # nobody, and systemd's passing users


def find_user(word: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwuid(int(word)) if word.isdecimal() else pwd.getpwnam(word)
    except (KeyError, OverflowError):
        return None


def find_group(word: str) -> grp.struct_group | None:
    try:
        return grp.getgrgid(int(word)) if word.isdecimal() else grp.getgrnam(word)
    except (KeyError, OverflowError):
        return None


def user_name(uid: int) -> str:
    user = find_user(str(uid))
    return user.pw_name if user else str(uid)


def group_name(gid: int) -> str:
    group = find_group(str(gid))
    return group.gr_name if group else str(gid)


def own_name() -> str:
    return user_name(os.geteuid())


def groups_of(user: pwd.struct_passwd) -> tuple[int, ...]:
    return tuple(os.getgrouplist(user.pw_name, user.pw_gid))


def is_member(user: pwd.struct_passwd, group: str) -> bool:
    return group in map(group_name, groups_of(user))


def is_uid(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,10}", text)) and int(text) < 2**32 - 1


def is_system_account(uid: int) -> bool:
    settings = LOGIN_DEFS.read_text(errors="replace") if LOGIN_DEFS.exists() else ""
    first = re.search(r"(?m)^UID_MIN\s+(\d+)", settings)
    return uid < (int(first[1]) if first else USUAL_FIRST_USER) or uid in RESERVED_UIDS
