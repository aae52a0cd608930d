"""The folders that a plugin is granted. helpers/shares makes the mounts, and has the last word."""

import functools
import os
from pathlib import Path

from ..system.config import GROUP, HELPER_DIR, STATE_DIR, UID_OF
from ..system.run import die_with_parent, run
from ..system.terminal import Failure
from ..system.users import find_user, is_member, is_system_account, user_name
from .edit import PROJECT_KEYS

OWNERS = STATE_DIR / "share-owners"
MARK_OF_SETUP = STATE_DIR / "known-units"


def in_full(key: str, value: str) -> str:
    """HOST[:JAIL] or TREE as typed. A shell leaves a ~ after --share= alone."""
    host, colon, jail = (value, "", "") if key in PROJECT_KEYS else value.partition(":")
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


def is_service_that_cannot_launch(uid: int) -> bool:
    """Its folder, such as a database's, is granted only on purpose. The mounter refuses root's and a profile's."""
    user = find_user(str(uid))
    return is_system_account(uid) and uid not in (0, *UID_OF.values()) and not (user and is_member(user, GROUP))


def undisputed_owner(value: str) -> int:
    """Whoever owns a folder above it could have put anyone's there."""
    host, owner = Path(value.partition(":")[0]), owner_of(value)
    for above in host.parents:
        if (uid := above.lstat().st_uid) not in (0, owner):
            cause = f"{host} is uid {owner}'s, but lies in a folder of uid {uid}'s, who may have put it there"
            raise Failure(f"{cause}; say whose you mean with --callers")
    if is_service_that_cannot_launch(owner):
        cause = f"{host} belongs to the system account {user_name(owner)}, which is not in {GROUP}"
        raise Failure(f"{cause}; if the plugin may act as that account there, name it in --callers")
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
