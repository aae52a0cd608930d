"""Gathers the facts about each plugin. The launcher's --dry-run judges it, so none of its code runs."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..plugin import manifest
from ..plugin.manifest import Manifest, Mount
from ..plugin.plugins import tree_path
from ..system.config import LAUNCHER, PROFILES
from ..system.run import run
from ..system.terminal import Failure, sudo
from . import program

MAX_THREADS = 8


@dataclass(frozen=True)
class DryRun:
    profile: str
    problem: str | None = None  # 'CAUSE; FIX'
    code: str = ""  # the launcher's for that
    command_hidden: bool = False  # we may not look where it should be
    found_no_folder: bool = False


@dataclass(frozen=True)
class Plugin:
    name: str
    manifest: Manifest | None  # None if we may not read it
    dry_runs: tuple[DryRun, ...]
    leads_nowhere: bool


def as_far_as_known(found: Manifest | Failure) -> Manifest | None:
    if isinstance(found, manifest.Refused):
        return Manifest()  # the dry run says why
    return None if isinstance(found, Failure) else found


def dry_run(name: str, profile: str, trees: tuple[Mount, ...]) -> DryRun:
    """A launch looks only at the tree that it starts in, so each has a dry run of its own."""
    command = [str(LAUNCHER), f"--profile={profile}", f"--plugin={name}", "--dry-run", "--json"]
    for tree in trees:
        if os.geteuid() == 0 and (not os.path.isdir(tree.path) or os.path.realpath(tree.path) != tree.path):
            key = "project" if tree.kind == "bind" else "ro-project"
            fix = sudo("mcp-admin", "set", name, f"--unset={key}={tree.path}")
            return DryRun(profile, f"its tree {tree.path} has gone, or is a link; put the folder back, or run {fix}")
    for folder in [tree.path for tree in trees if os.access(tree.path, os.X_OK)] or ["/"]:
        if (result := run(command, seconds=60, cwd=folder)).status != 0:
            break
    if result.status != 0:
        return DryRun(profile, result.last_error or "the launcher failed", result.code)
    plan = program.read_plan(result.output)
    try:
        return DryRun(profile, program.fault(plan), found_no_folder="/app" not in plan.binds)
    except PermissionError:
        return DryRun(profile, command_hidden=True, found_no_folder="/app" not in plan.binds)


def leads_nowhere(name: str, dry_runs: tuple[DryRun, ...]) -> bool:
    if not os.path.islink(tree_path(name)):
        return False
    try:
        tree_path(name).stat()
    except PermissionError:  # the profiles can follow it, though we cannot
        return any(one.found_no_folder for one in dry_runs)
    except OSError:
        return True
    return False


def examine(name: str, found: Manifest | None) -> Plugin:
    named, trees = (found.profiles, found.projects) if found else ((), ())
    dry_runs = tuple(dry_run(name, profile, trees) for profile in PROFILES if not named or profile in named)
    return Plugin(name, found, dry_runs, leads_nowhere(name, dry_runs))


def examine_all(names: list[str]) -> Iterator[Plugin]:
    """In order. The threads mostly wait for children, so there are more of them than of cores."""
    manifests = manifest.read_each(names)
    pool = ThreadPoolExecutor(min(2 * len(os.sched_getaffinity(0)), MAX_THREADS))
    try:
        yield from pool.map(lambda name: examine(name, as_far_as_known(manifests[name])), names)
    finally:
        pool.shutdown(cancel_futures=True)
