"""A user's git name, address and ignore list. Other settings can hold credentials or name programs."""

import contextlib
import functools
import os
import re
from pathlib import Path

from ..system.run import User, as_unseen, run
from ..system.terminal import Failure, Misuse, describe, quote, say
from ..system.user_paths import read_file
from ..system.users import find_user
from . import folder_search, manifest
from .edit import written

WANTED = r"^(user\.name|user\.email|core\.excludesfile)$"
NOTHING_SET, NO_GIT = 1, 127
MAX_VALUE = 500
MAX_IGNORE_BYTES = 32 * 1024
MAX_REPOSITORIES_ASKED = 10


def ask_git(user: User, home: str, folder: Path) -> dict[str, str]:
    """In that folder, as `includeIf` may choose by it. The repository's own settings may be a plugin's work."""
    command = [f"HOME={home}", "git", "-C", str(folder), "config", "--show-scope", "--null", "--get-regexp", WANTED]
    result = run(as_unseen(user, command), seconds=folder_search.SECONDS)
    if result.status not in (0, NOTHING_SET, NO_GIT) and folder == Path("/"):
        say("git cannot read the settings of the folder's owner, so none is carried over:")
        quote(result.last_error)
    fields = result.output.split("\0")
    found = (
        setting for scope, setting in zip(fields[::2], fields[1::2], strict=False) if scope in ("system", "global")
    )
    return {key: value for key, _, value in (setting.partition("\n") for setting in found)}


def settings_for(user: User, home: str, folder: Path) -> dict[str, str]:
    """Those of its repositories, if they agree."""
    repositories = [found.parent for found in folder_search.named(folder, [".git"], user) or ()]
    asked = [folder] if folder in repositories else repositories[:MAX_REPOSITORIES_ASKED]
    answers = [ask_git(user, home, one) for one in asked]
    is_agreed = any(answers) and all(one == answers[0] for one in answers)
    return answers[0] if is_agreed else ask_git(user, home, Path("/"))


def as_pattern(line: str) -> str:
    """The same, in characters that a manifest can hold. macOS makes files called Icon\\r."""
    line = re.sub(r"(?<!\\) +$", "", line.removesuffix("\r"))
    line = re.sub(r"^ |\\ $", "[ ]", line)
    line = re.sub(r"\[\r+\]", "\r", line)
    return "".join(one if one.isprintable() else "[![:print:]]" * len(os.fsencode(one)) for one in line)


def ignore_list(user: User, home: str, named: str | None) -> list[str]:
    path = re.sub("^~(?=/)", lambda _: home, "~/.config/git/ignore" if named is None else named)
    try:
        data = read_file(path, MAX_IGNORE_BYTES, user, trusts_roots_links=True) if os.path.isabs(path) else b""
    except (Failure, OSError) as fault:
        say(f"git in the jail will not ignore what {path} lists: {describe(fault)}")
        return []
    patterns = map(as_pattern, data.decode("utf-8-sig", errors="surrogateescape").split("\n"))
    patterns_kept = [one for one in patterns if one and not one.startswith("#")]
    if sum(len(os.fsencode(written("git-ignore", one))) + 1 for one in patterns_kept) > MAX_IGNORE_BYTES:
        say(f"git in the jail will not ignore what {path} lists, as that is too much for a manifest; shorten it")
        return []
    return patterns_kept


def fits_manifest(key: str, value: str) -> bool:
    """A byte that is not UTF-8 has become U+FFFD."""
    with contextlib.suppress(Misuse, manifest.Refused):
        if (
            len(value) <= MAX_VALUE
            and "\ufffd" not in value
            and manifest.parse(os.fsencode(written(key, value)), "any")
        ):
            return True
    say(f"its owner's {key} is not carried over, as a manifest cannot hold it; give one with --{key}")
    return False


@functools.cache
def read(owner: int, folder: Path) -> dict[str, list[str]]:
    """As a manifest's keys and values."""
    account = find_user(str(owner))
    if not account or owner == 0:  # the mounter refuses root's folders
        return {}
    user, home = User.with_uid(owner), account.pw_dir
    found = settings_for(user, home, folder)
    texts = {"git-name": found.get("user.name", "").strip(), "git-email": found.get("user.email", "").strip()}
    lines = {key: [text] for key, text in texts.items() if text and fits_manifest(key, text)}
    return lines | {"git-ignore": ignore_list(user, home, found.get("core.excludesfile"))}
