"""What the operator should know about a folder that has just been granted."""

import contextlib
import glob
import os
import re
from pathlib import Path

from ..system.config import UID_OF
from ..system.run import User, as_unseen, run
from ..system.terminal import AS_BEFORE, Failure, say, sudo
from ..system.user_paths import acting_as
from ..system.users import user_name
from . import folder_search
from .edit import GIT_KEYS, SHARE_KEYS, ManifestEdit
from .folder_defaults import LIMITS_FOR_WRITING
from .folders import owner_of
from .manifest import Manifest, Mount, usual_profile
from .plugins import tree_path
from .versions import START

MAX_TOLD = 5


def some_of(items: list[Path]) -> str:
    more = len(items) - MAX_TOLD
    return ", ".join(map(str, items[:MAX_TOLD])) + f" and {more} more" * (more > 0)


def tell_of_secrets(folder: Path, reader: User) -> None:
    with acting_as(reader):
        secrets = [
            file
            for file in sorted(glob.glob(glob.escape(str(folder)) + "/.env*"))
            if not file.endswith((".example", ".sample"))
            and os.path.isfile(file)
            and os.access(file, os.R_OK, effective_ids=True)
        ]
    for file in secrets[:MAX_TOLD]:
        say(f"it can read {file}; move any secret that it should not have")


def tell_of_hooks(edit: ManifestEdit, workspace: Mount, reader: User) -> None:
    folder, git = Path(workspace.source or ""), f"{workspace.path}/.git"
    protected = protected_in(edit.parsed(), workspace)
    with acting_as(reader):
        has_git, can_protect = os.path.lexists(folder / ".git"), os.path.isdir(folder / ".git")
        can_protect &= not os.path.islink(folder / ".git")
    if has_git and folder / ".git" not in protected:
        fix = f"run {sudo('mcp-admin', 'set', edit.name, '--protect=' + git)}"
        say(
            f"it can write {folder}/.git, whose hooks run outside the jail; "
            + (f"to stop that, {fix}" if can_protect else "that is no folder, so it cannot be protected")
        )
    inner = [found.parent for found in folder_search.named(folder, [".git"], reader) or () if found.parent != folder]
    if inner := [one for one in inner if not any(map(one.is_relative_to, protected))]:
        say(
            f"it can write the .git of each repository further down ({some_of(inner)}), whose hooks run outside the "
            "jail; to protect those, share each by itself, or use --project and start it in one"
        )


def tell_of_repository(edit: ManifestEdit, workspace: Mount, reader: User) -> None:
    """Of a worktree or a submodule. A plugin may have written its .git, so the repository must point back."""
    folder, parsed = Path(workspace.source or ""), edit.parsed()

    def output(*command: str | Path) -> list[str]:
        return run(as_unseen(reader, command), seconds=folder_search.SECONDS).output.splitlines()

    with acting_as(reader):
        is_pointer = os.path.isfile(folder / ".git")
    asking = "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"
    if not is_pointer or len(answer := output("git", "-C", folder, *asking)) != 2:
        return
    own, common = map(Path, answer)
    if any(common.is_relative_to(one.source or "") for one in (*parsed.workspaces, *parsed.shares)):
        return
    back = [
        *output("head", "-c", "4096", own / "gitdir"),
        *output("git", "config", "-f", own / "config", "core.worktree"),
    ]
    if not {folder, folder / ".git"} & {Path(os.path.normpath(own / one)) for one in back}:
        say(f"git will fail in {folder}, whose .git points to {common}; share that too if it is the right one")
        return
    fix = sudo("mcp-admin", "set", edit.name, f"--ro-share={common}")
    also = "" if workspace.path == workspace.source else f", and share {folder} at its own path"
    say(f"git will fail in {folder} without {common}; to let it read that, run {fix}{also}; commits need --share")


def protected_in(parsed: Manifest, workspace: Mount) -> list[Path]:
    """As the host has them."""
    in_jail = [Path(one.path) for one in parsed.protect if os.path.dirname(one.path) == workspace.path]
    return [Path(workspace.source or "", one.name) for one in in_jail]


def protected_places(parsed: Manifest, granted: Mount, reader: User) -> list[Path] | None:
    folder = Path(granted.source or "")
    if granted not in parsed.projects:
        return protected_in(parsed, granted)
    names = list(map(Path, parsed.protect_in_project))
    tops = folder_search.named(folder, {name.parts[0] for name in names}, reader) if names else []
    return tops and [top.parent / name for top in tops for name in names if name.parts[0] == top.name]


def tell_of_hard_links(parsed: Manifest, granted: Mount, reader: User) -> None:
    folder, places = Path(granted.source or ""), protected_places(parsed, granted, reader)
    found = None if places is None else folder_search.second_names(folder, places, reader)
    if found is None:
        say(f"{folder} is too large to search for hard links to what is protected; see mcp-manifest(5)")
        return
    for other, file in found[:MAX_TOLD]:
        say(f"it can still write {file} through the hard link {other}; delete that link, and check the file")
    if len(found) > MAX_TOLD:
        say(f"there are {len(found) - MAX_TOLD} more such links; 'find -links +1' lists them")


def tell_of_start(name: str) -> None:
    """An earlier release wrote start scripts that run `python -m`."""
    with contextlib.suppress(OSError):
        script = (tree_path(name) / Path(START).name).read_bytes()
        if re.search(rb"(?m)^exec '[^']*python3?' '-m' ", script):
            cause = "it looks for its modules in its working folder, and so would run a project's"
            say(f"{cause}; add it again, {AS_BEFORE}")


def tell_of_new_lines(edit: ManifestEdit, before: Manifest) -> None:
    parsed, new_keys = edit.parsed(), {line.key for line in edit.lines if line.is_new}
    if "callers" in new_keys and new_keys & {*SHARE_KEYS}:
        say(f"only {', '.join(map(user_name, parsed.callers))} may launch it")
    if parsed.projects and not before.projects:
        tell_of_start(edit.name)
    if parsed.values("project") and not before.values("project"):
        say(f"in each project these are protected: {', '.join(parsed.protect_in_project) or 'none'}")
        if ".git" in parsed.protect_in_project:
            fix = sudo("mcp-admin", "set", edit.name, "--unset=protect=.git")
            say(f"commits need .git unprotected, which lets it leave hooks; for that, run {fix}")
        say("it can still leave code there for you to run, and repositories further down are not protected")
    if not {*SHARE_KEYS, "bind"} & new_keys:
        return
    if limits := [f"{key} is {parsed.values(key)[0]}" for key in LIMITS_FOR_WRITING if key in new_keys]:
        say(f"for work on real files, {' and '.join(limits)}")
    if carried := [key for key in GIT_KEYS if key in new_keys]:
        say(f"so that git works as it does for the folder's owner, its manifest now has {', '.join(carried)}")
    elif any(map(before.values, GIT_KEYS)) and not any(map(edit.has, GIT_KEYS)):
        say("git in its jail has nobody's name or ignore list now, so a repository must set its own")


def point_out(edit: ManifestEdit, before: Manifest) -> None:
    """It sees what the plugin will. One `protect` line may have covered several folders."""
    parsed = edit.parsed()
    tell_of_new_lines(edit, before)
    has_lost_protection = bool({one.path for one in before.protect} - {one.path for one in parsed.protect})
    has_new_protection = any(line.is_new and line.key == "protect" for line in edit.lines)
    for granted in (*parsed.workspaces, *parsed.shares, *parsed.projects):
        is_tree, is_writable = granted in parsed.projects, granted.kind == "bind"
        is_new = ("tree" if is_tree else "place", granted.path) in edit.new_subjects
        if not (is_new or has_lost_protection or has_new_protection):
            continue
        with contextlib.suppress(Failure):  # it has just gone, but the change is made
            is_bind = granted in parsed.workspaces
            reader = User.with_uid(UID_OF[usual_profile(edit.name, parsed)] if is_bind else owner_of(granted.source))
            if is_writable and not is_tree and (is_new or has_lost_protection):
                tell_of_hooks(edit, granted, reader)
            if is_writable and (is_new or has_new_protection):
                tell_of_hard_links(parsed, granted, reader)
            if is_new or has_lost_protection:
                tell_of_secrets(Path(granted.source or ""), reader)
            if is_new and not is_bind:
                tell_of_repository(edit, granted, reader)
