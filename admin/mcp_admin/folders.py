"""The folders that a plugin is granted. helpers/shares.c makes the mounts, and has the last word."""

import os
import shlex
from pathlib import Path

from .config import HELPER_DIR, UID_OF
from .draft import Draft
from .manifest import Mount, usual_profile
from .run import User, run
from .terminal import Failure, say


def in_full(value: str) -> str:
    """HOST[:JAIL] as typed. A shell leaves a ~ after --share= alone."""
    host, colon, jail = value.partition(":")
    if host == "~" or host.startswith("~/"):
        host = "~" + os.environ.get("SUDO_USER", "") + host[1:]
    return (os.path.abspath(os.path.expanduser(host)) if host else "") + colon + jail


def owner_of(value: str) -> int:
    """Of a link, if it is one, which is then refused."""
    host = value.partition(":")[0]
    try:
        return os.lstat(host).st_uid
    except OSError as error:
        raise Failure(f"cannot share '{host}': {error.strerror}; name a folder that is there") from None


def sync_shares(name: str) -> None:
    result = run([HELPER_DIR / "shares", "sync", name])
    if result.status != 0:
        raise Failure(result.last_error)


def is_readable(file: Path, profile: str) -> bool:
    return run(["test", "-r", file], user=User(UID_OF[profile], UID_OF[profile])).status == 0


def point_out_in(draft: Draft, workspace: Mount, is_share: bool) -> None:
    meaning, folder = draft.meaning(), Path(workspace.source or "")
    git = f"{workspace.path}/.git"
    if (
        workspace.kind == "bind"
        and os.path.lexists(folder / ".git")
        and git not in [one.path for one in meaning.protect]
    ):
        can_protect = (folder / ".git").is_dir() and not (folder / ".git").is_symlink()
        fix = f"run: sudo mcp-admin set {draft.name} {shlex.quote('--protect=' + git)}"
        say(
            f"it can write {folder}/.git, whose hooks run outside the jail; "
            + (f"to stop that, {fix}" if can_protect else "that is no folder, so it cannot be protected")
        )
    secrets = [
        one for one in sorted(folder.glob(".env*")) if one.suffix not in (".example", ".sample") and one.is_file()
    ]
    for file in secrets[:5]:
        if is_share or is_readable(file, usual_profile(draft.name, meaning)):
            say(f"it can read {file}; move any secret that it should not have")


def point_out(draft: Draft) -> None:
    """In each folder that has just been granted."""
    meaning = draft.meaning()
    new_places = {subject[1] for subject in draft.new_subjects if subject[0] == "place"}
    for workspace in (*meaning.workspaces, *meaning.shares):
        if workspace.path in new_places:
            point_out_in(draft, workspace, workspace in meaning.shares)
