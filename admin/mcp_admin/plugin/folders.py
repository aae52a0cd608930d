"""The folders that a plugin is granted. helpers/shares makes the mounts, and has the last word."""

import contextlib
import functools
import glob
import os
from pathlib import Path

from ..system.config import HELPER_DIR, STATE_DIR, UID_OF
from ..system.run import User, die_with_parent, run
from ..system.terminal import Failure, say, sudo
from ..system.user_paths import acting_as
from ..system.users import user_name
from .edit import ManifestEdit
from .manifest import Manifest, Mount, usual_profile

OWNERS = STATE_DIR / "share-owners"
MARK_OF_SETUP = STATE_DIR / "known-units"


def in_full(value: str) -> str:
    """HOST[:JAIL] as typed. A shell leaves a ~ after --share= alone."""
    host, colon, jail = value.partition(":")
    if host == "~" or host.startswith("~/"):
        host = "~" + os.environ.get("SUDO_USER", "") + host[1:]
    host = os.path.abspath(os.path.expanduser(host)) if host else ""
    if ":" in host:
        raise Failure(f"cannot share '{host}', as a manifest would end that path at its colon; rename it")
    return host + colon + jail


@functools.cache
def owner_of(value: str) -> int:
    """As it was at first, so that a folder that is swapped during a build is refused. So is a link."""
    host = value.partition(":")[0]
    try:
        return os.lstat(host).st_uid
    except OSError as error:
        raise Failure(f"cannot share '{host}': {error.strerror}; name a folder that is there") from None


def undisputed_owner(value: str) -> int:
    """Whoever owns a folder above it could have put anyone's there."""
    host, owner = Path(value.partition(":")[0]), owner_of(value)
    for above in host.parents:
        if (uid := above.lstat().st_uid) not in (0, owner):
            cause = f"{host} is uid {owner}'s, but lies in a folder of uid {uid}'s, who may have put it there"
            raise Failure(f"{cause}; say whose you mean with --callers")
    return owner


def run_mounter(*words: str) -> None:
    result = run([HELPER_DIR / "shares", *words], prepare=die_with_parent)
    if result.status != 0:
        others = len(set(result.errors.splitlines())) - 1
        raise Failure(result.last_error + f" ({others} more failed too, and one command must mend all)" * (others > 0))


def sync_shares(name: str) -> None:
    """After a teardown only the records are kept up, as the state may be about to be deleted."""
    try:
        run_mounter("sync", name)
    finally:
        if not MARK_OF_SETUP.exists():
            run_mounter("drop", name)


def point_out_in(edit: ManifestEdit, workspace: Mount, reader: User | None) -> None:
    """It sees what the plugin will."""
    folder, git = Path(workspace.source or ""), f"{workspace.path}/.git"
    with acting_as(reader):
        has_git, can_protect = os.path.lexists(folder / ".git"), os.path.isdir(folder / ".git")
        can_protect &= not os.path.islink(folder / ".git")
        secrets = [
            file
            for file in sorted(glob.glob(glob.escape(str(folder)) + "/.env*"))
            if not file.endswith((".example", ".sample"))
            and os.path.isfile(file)
            and os.access(file, os.R_OK, effective_ids=True)
        ]
    if workspace.kind == "bind" and has_git and git not in [one.path for one in edit.parsed().protect]:
        fix = f"run {sudo('mcp-admin', 'set', edit.name, '--protect=' + git)}"
        say(
            f"it can write {folder}/.git, whose hooks run outside the jail; "
            + (f"to stop that, {fix}" if can_protect else "that is no folder, so it cannot be protected")
        )
    for file in secrets[:5]:
        say(f"it can read {file}; move any secret that it should not have")


def point_out(edit: ManifestEdit, before: Manifest) -> None:
    """In each folder that has just been granted. One `protect` line may have covered several."""
    parsed = edit.parsed()
    has_lost_protection = bool({one.path for one in before.protect} - {one.path for one in parsed.protect})
    new_places = {subject[1] for subject in edit.new_subjects if subject[0] == "place"}
    if ("callers", "") in edit.new_subjects and any(share.path in new_places for share in parsed.shares):
        say(f"only {', '.join(map(user_name, parsed.callers))} may launch it")
    for workspace in (*parsed.workspaces, *parsed.shares):
        if workspace.path in new_places or has_lost_protection:
            is_share = workspace in parsed.shares
            with contextlib.suppress(Failure):  # it has just gone, but the change is made
                uid = owner_of(workspace.source or "") if is_share else UID_OF[usual_profile(edit.name, parsed)]
                point_out_in(edit, workspace, User.with_uid(uid))
