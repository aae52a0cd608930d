"""The profiles' accounts and folders, and who may launch."""

import grp
import os
import pwd
import stat

from ..plugin.folders import run_mounter
from ..system.config import PLUGIN_DIR, PROFILES, STATE_DIR, UID_OF
from ..system.probes import is_root
from ..system.terminal import Failure
from ..system.users import find_group, find_user, is_member
from .permissions import Permissions
from .report import SETUP, Report

Ids = list[tuple[str, int]]  # each name with its number


def known_uids(profile: str) -> Ids:
    # A look-up by number finds only the first holder, and a directory service may not list at all.
    users = [find_user(f"mcp-{profile}"), find_user(str(UID_OF[profile])), *pwd.getpwall()]
    return [(user.pw_name, user.pw_uid) for user in users if user]


def known_gids(profile: str) -> Ids:
    groups = [find_group(f"mcp-{profile}"), find_group(str(UID_OF[profile])), *grp.getgrall()]
    return [(group.gr_name, group.gr_gid) for group in groups if group]


def check_id(report: Report, profile: str, database: str, kind: str, known: Ids) -> None:
    name, wanted, setting = f"mcp-{profile}", UID_OF[profile], f"UID_{profile.upper()}"
    found = next((number for holder, number in known if holder == name), None)
    others = sorted({holder for holder, number in known if number == wanted} - {name})
    if others:
        report.fail(
            f"accounts: {kind} {wanted}, meant for {name} alone, belongs to {', '.join(others)}",
            f"give that account another {kind}, or rebuild with 'make {setting}=N' and a free number",
        )
    elif found is None:
        report.fail(f"accounts: {name} is missing from {database}", SETUP)
    elif found != wanted:
        report.fail(
            f"accounts: {name} has {kind} {found}, not {wanted}",
            f"remove it and {SETUP}, or rebuild with 'make {setting}={found}'",
        )


def check_accounts(report: Report) -> None:
    before = report.failures
    for profile in PROFILES:
        check_id(report, profile, "passwd", "uid", known_uids(profile))
        check_id(report, profile, "group", "gid", known_gids(profile))
    if report.failures == before:
        report.ok("accounts: " + " ".join(f"mcp-{profile}" for profile in PROFILES))


def list_members(report: Report, launcher: Permissions, group: grp.struct_group) -> None:
    name = launcher.group
    members = group.gr_mem + [user.pw_name for user in pwd.getpwall() if user.pw_gid == group.gr_gid]
    if members:
        report.ok(f"group: {name} has {','.join(members)}")
    else:
        report.note(f"group: {name} has no members, so only root can launch; {launcher.how_to_admit('USER')}")


def check_group(report: Report, user: str, launcher: Permissions) -> None:
    name = launcher.group
    group, account = find_group(name), find_user(user)
    if launcher.everyone_may_launch:
        report.note("group: a dpkg-statoverride lets every user launch plugins")
    elif not group:
        report.fail(f"group: {name} is missing", SETUP)
    elif not user or (account and account.pw_uid == 0):
        list_members(report, launcher, group)
    elif launcher.is_kept_to_root:
        report.fail(f"group: a dpkg-statoverride keeps the launcher from {user}", launcher.how_to_admit(user))
    elif not account or not is_member(account, name):
        report.fail(f"group: {user} is not in {name}", launcher.how_to_admit(user))
    elif account.pw_uid == os.geteuid() and group.gr_gid not in (os.getegid(), *os.getgroups()):
        report.fail(f"group: {user} joined {name} after this login", "log in again, and restart the MCP client")
    else:
        report.ok(f"group: {user} is in {name}")


def has_private_folder(profile: str) -> bool:
    try:
        folder = (STATE_DIR / profile).stat()
    except OSError:
        return False
    return folder.st_uid == UID_OF[profile] and stat.S_IMODE(folder.st_mode) == 0o700


def check_folders(report: Report) -> None:
    """A dry run makes no home, so it would not notice these."""
    before = report.failures
    if not os.path.isdir(PLUGIN_DIR):
        report.fail(f"folders: {PLUGIN_DIR} is missing", SETUP)
    for profile in PROFILES:
        if not has_private_folder(profile):
            report.fail(f"folders: {STATE_DIR / profile} is missing, or is not mcp-{profile}'s alone", SETUP)
    if report.failures == before and is_root():
        try:
            run_mounter("check", "weather")
        except Failure as fault:
            report.refusal(f"folders: {fault}")
    if report.failures == before:
        report.ok(f"folders: {PLUGIN_DIR} and {STATE_DIR}")
