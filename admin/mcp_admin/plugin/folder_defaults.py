"""The lines that come with a folder when it is granted, and those that go when it does."""

import contextlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from ..system.shares import is_in_dot_folder
from ..system.terminal import Failure
from ..system.users import find_user
from . import folders, git_settings, manifest
from .edit import GIT_KEYS, INSTANCE_KEYS, PROJECT_KEYS, SHARE_KEYS, Line, ManifestEdit

# Through git's hooks, or a client's settings, a plugin could take itself out of the jail.
PROTECTED = ".git", ".mcp.json", ".claude", ".vscode", ".cursor", ".gemini", ".zed", ".codex"
# An instance is not its tree's owner, and must not commit as that.
PERSONAL_KEYS = {*SHARE_KEYS} - {*INSTANCE_KEYS}
# The launcher's own defaults suit a plugin that has only its tmpfs.
LIMITS_FOR_READING = {"open-files": "16384"}
LIMITS_FOR_WRITING = LIMITS_FOR_READING | {"file-size-mb": "65536"}


def folder_in(value: str) -> Path | None:
    """None for a single file, or for a folder that has gone."""
    host = value.partition(":")[0]
    with contextlib.suppress(OSError):
        return Path(host) if stat.S_ISDIR(os.lstat(host).st_mode) else None
    return None


def has_share(lines: Iterable[Line]) -> bool:
    return any(line.key in PERSONAL_KEYS for line in lines)


def owners_among(lines: Iterable[Line]) -> set[int]:
    return {folders.owner_of(line.value) for line in lines if line.key in PERSONAL_KEYS and folder_in(line.value)}


def refuse_dot_folder(tree: str) -> None:
    owner = find_user(str(folders.owner_of(tree)))
    if owner and is_in_dot_folder(Path(tree), owner):
        raise Failure(f"{tree} lies in a dot-folder of a home, and so is never a project; use --share for it")


def refuse_protected(edit: ManifestEdit, tree: Path) -> None:
    for name in tree.parts:
        if name.startswith(".") and edit.matching("protect", name):
            raise Failure(f"{tree} lies in {name}, which is protected, and so is never a project; name another")


def fit_protection(edit: ManifestEdit) -> None:
    if edit.has("project") and not any(line.key == "project" for line in edit.lines_as_read):
        for name in PROTECTED:
            edit.put_unless_there("protect", name)
    if not any(map(edit.has, PROJECT_KEYS)):
        old = [line for line in edit.lines if line.key == "protect" and not line.is_new]
        edit.replace([line for line in old if not line.value.startswith("/")], "protect", [])


def fit_git_settings(edit: ManifestEdit, granted: list[Path]) -> None:
    """A manifest has room for one user's, and nobody should commit under another's name."""
    before, after = owners_among(edit.lines_as_read), owners_among(edit.lines)
    has_lost_all = has_share(edit.lines_as_read) and not has_share(edit.lines)
    if has_lost_all or (before and after - before):
        edit.lines = [line for line in edit.lines if line.key not in GIT_KEYS or line.is_new]
    if granted and len(after) == 1 and not all(map(edit.has, GIT_KEYS)):
        for key, values in git_settings.read(*after, granted[0]).items():
            if not edit.has(key):
                edit.put_all(key, values)


def apply(edit: ManifestEdit, settings: list[tuple[str, str]]) -> None:
    """`settings` are what the operator has just put in. What the manifest says already comes first."""
    granted = [
        (key, folder) for key, value in settings if key in (*SHARE_KEYS, "bind") and (folder := folder_in(value))
    ]
    fit_protection(edit)
    for key, folder in granted:
        if key in PROJECT_KEYS:
            refuse_dot_folder(str(folder))
            refuse_protected(edit, folder)
        for limit, number in (LIMITS_FOR_READING if key.startswith("ro-") else LIMITS_FOR_WRITING).items():
            if not manifest.site_limits().values(limit):
                edit.put_unless_there(limit, number)
    fit_git_settings(edit, [folder for key, folder in granted if key in PERSONAL_KEYS])
