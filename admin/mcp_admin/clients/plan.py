"""One entry of a config becomes a request to `add`, or a reason to leave it."""

import contextlib
import itertools
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..install import known, source
from ..install.request import Options, Request
from ..plugin import manifest, plugins, versions
from ..plugin.edit import GIT_KEYS
from ..plugin.folder_defaults import LIMITS_FOR_WRITING
from ..plugin.grants import Grants
from ..system.config import LAUNCHER
from ..system.passwords import without_password
from ..system.run import User, unless_root
from ..system.terminal import Failure, Misuse, describe
from ..system.user_paths import acting_as, opened
from . import command_lines, minimal_grants
from .command_lines import Stays

MAX_COMMAND_LINE = 64 * 1024
# The ways in which clients let an entry name the user's home.
HOME = re.compile(r"(?:^~|\$HOME|\$\{(?:HOME|env:HOME|userHome)\})(?=/|$)")
# Every jail has /usr and the like, and the folder above a file may be a whole home.
ADD_BY_HAND = "use 'mcp-admin add', which needs a folder for that only if the jail lacks it"


@dataclass(frozen=True)
class Candidate:
    request: Request
    grants: minimal_grants.MinimalGrants
    risks: list[str]  # each needs a yes of its own
    obstacle: str  # why it cannot be added, if that is known already

    def __str__(self) -> str:
        grants, variables = self.grants, self.request.grants.values("env")
        parts = [f"{self.request.source.origin} as {self.request.name}", grants.profile]
        parts += [f"host {host}" for host in grants.hosts] + [f"share {folder}" for folder in grants.shares]
        if self.request.source.kind == source.Kind.FOLDER and not self.request.options.as_is:
            parts.append("with the packages that it names")
        return ", ".join(parts + [f"env {name}" for name in variables])


def is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def forwarded_names(listed: Any) -> Any:
    """Codex gives each as its name, or as a table that has it."""
    if not isinstance(listed, list):
        return listed
    return [one.get("name") if isinstance(one, dict) else one for one in listed]


def read_entry(entry: dict[str, Any], home: Path) -> tuple[str, list[str], dict[str, str]]:
    """The command, its arguments, and its variables."""
    command, arguments, variables = entry.get("command"), entry.get("args", []), entry.get("env") or {}
    if not command:
        raise Stays("it is a remote server" if any("url" in key.lower() for key in entry) else "it has no command")
    if command == str(LAUNCHER):
        raise Stays("it is sandboxed already")
    named = forwarded_names(entry.get("env_vars", []))
    if (
        not isinstance(command, str)
        or not is_words(arguments)
        or not isinstance(variables, dict)
        or not is_words(named)
    ):
        raise Stays("its command, args or env are not in the usual form")
    if entry.get("disabled") is True or entry.get("enabled") is False:
        raise Stays("it is turned off")
    if "envFile" in entry:
        raise Stays("the names in its envFile are not known; use 'mcp-admin add'")
    if sum(len(word) + 1 for word in (command, *arguments)) > MAX_COMMAND_LINE:
        raise Stays("its command line is longer than a manifest can hold")
    command, *arguments = (HOME.sub(lambda _: str(home), word) for word in (command, *arguments))
    if any(re.search(r"\$[{A-Z_]|[\r\n\0]", word) for word in (command, *arguments)):
        raise Stays("its command line has a variable or a line break in it, which a manifest cannot hold")
    try:
        variables = dict.fromkeys(named, "dummy") | {name: str(value) for name, value in variables.items()}
        cwd = str(entry.get("cwd"))
    except (ValueError, RecursionError):
        raise Stays("its env or cwd is not in the usual form") from None
    if re.search("[\ud800-\udfff]", "".join([command, *arguments, *variables.values(), cwd])):
        raise Stays("it has half of a surrogate pair, which is no text")
    return command, arguments, variables


def passed_names(variables: dict[str, str]) -> list[str]:
    """The launcher never passes on PATH and its like, so they are not asked for."""
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in variables) or "\0" in "".join(
        variables.values()
    ):
        raise Stays("one of its variables has a name or a value that cannot be passed")
    try:
        blocked = manifest.blocked_among(variables)
    except manifest.Refused:
        raise Stays("its variables are more than a manifest can name") from None
    return [name for name in variables if name not in blocked]


def has_only_planned_lines(found: manifest.Manifest, request: Request) -> bool:
    usual = [line.split(" = ", 1) for line in ("env = PWD", *known.look_up(request.source).settings)]
    planned = {*request.grants.settings, *((key, value.partition("=")[0]) for key, value in usual)}
    planned |= set(LIMITS_FOR_WRITING.items())
    any_value = "command", "state", "arg", *GIT_KEYS
    return all((one.key, one.value) in planned for one in found.settings if one.key not in any_value)


def is_same_plugin(name: str, request: Request) -> bool:
    """As after --undo, or when two clients have one server."""
    try:
        found = manifest.read(name)
    except Failure:
        return False
    grants, record = request.grants, versions.installed_record(name)
    if (versions.link_path(name) and not versions.current(name)) or record.origin != request.source.origin:
        return False
    # An import that was killed may have left the manifest with no files, and new code is then put under it.
    is_whole = versions.is_whole(name)
    if not is_whole and not has_only_planned_lines(found, request):
        return False
    options = record.options if is_whole else {"entry": request.options.entry}
    is_same_program = options.get("entry") == request.options.entry
    has_arguments = found.values("arg") == grants.arguments
    if [options.get("imported_for")] == grants.values("callers"):  # the operator has chosen the rest
        may_launch = not found.callers or request.importer in (0, *found.callers)
        return may_launch and has_arguments and (is_same_program or not request.options.entry)
    has_settings = all(value in found.values(key) for key, value in grants.settings if key != "host")
    has_hosts = grants.values("host") in (["*"], found.values("host"))  # a * may have been narrowed since
    has_variables = set(found.passed_env) == set(grants.values("env"))
    other_folders = found.workspaces + found.projects + found.instance_shares
    has_no_other_folder = len(found.shares) == len(grants.values("share")) and not other_folders
    return all((is_same_program, has_arguments, has_settings, has_hosts, has_variables, has_no_other_folder))


def named(request: Request, title: str, taken: dict[str, Request]) -> Request:
    """It never takes the name of another plugin, nor of one whose homes are still there."""
    base = re.sub(r"[^a-z0-9_-]+", "-", title.lower()).strip("-_")[:40] or "server"
    for name in itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2))):
        candidate = replace(request, name=name)
        if name in taken:
            is_free = replace(taken[name], variables=candidate.variables) == candidate
        else:
            is_free = is_same_plugin(name, candidate) if plugins.exists(name) else not plugins.homes(name)
        if is_free:
            taken[name] = candidate
            break
    return candidate


def obstacle_to_sharing(folder: Path, named: str, user: User) -> str:
    for path in str(folder), named:
        if ":" in path:
            return f"cannot share '{path}', as a manifest would end that path at its colon; rename it"
    with contextlib.suppress(OSError):
        if folder.lstat().st_uid == user.uid:
            return ""
    return f"{folder} is not that user's to share; {ADD_BY_HAND}"


def doubt_about_link(named: str, folder: Path, user: User) -> str | None:
    """Anyone else's link could lead to a folder that only this user can read or write."""
    reader = unless_root(user.uid)
    with contextlib.suppress(Failure, OSError), opened(named, reader, trusts_roots_links=True) as found:
        if found.path == folder and found.reader == reader:
            return None
    return None if named == str(folder) else f"{named} leads to, by a path that others can change"


def candidate_for(entry: dict[str, Any], user: User, home: Path, configs: list[Path]) -> Candidate:
    """Its request has no name yet."""
    command, words, variables = read_entry(entry, home)
    cwd = Path(entry["cwd"]) if isinstance(entry.get("cwd"), str) and os.path.isabs(entry["cwd"]) else None
    with acting_as(user):
        server = command_lines.understand(command, words, cwd, home)
    try:
        origin = source.parse(server.source, unless_root(user.uid))
    except (Misuse, Failure, OSError) as fault:
        raise Stays(f"add does not take it ({without_password(describe(fault))})") from None
    table = known.table().get(origin.identity)
    with acting_as(user):
        if origin.path and command_lines.is_open_to_additions(origin.path):
            raise Stays(f"others can add files to {origin.path}; move the server to a folder of its own")
        grants = minimal_grants.choose(table, server.arguments, variables)
        folders = [("share", folder) for folder in grants.shares]
        folders += [("copy", Path(origin.origin))] if origin.kind == source.Kind.FOLDER else []
        # A dot-folder may be a link to one with an innocent name, and the other way round.
        reasons = {
            folder: minimal_grants.way_out(folder, home, configs)
            or minimal_grants.way_out(Path(grants.shares.get(folder, folder)), home, configs)
            for _, folder in folders
        }
        obstacle = next(filter(None, (obstacle_to_sharing(*share, user) for share in grants.shares.items())), "")
        if lost := minimal_grants.path_out_of_reach(grants, server.arguments, variables):
            raise Stays(f"it names {lost}, which is in no folder that it would get; {ADD_BY_HAND}")
    for folder, place in grants.shares.items():
        reasons[folder] = reasons[folder] or doubt_about_link(place, folder, user)
    settings = [("profiles", grants.profile), ("callers", str(user.uid))]
    settings += [("host", host) for host in grants.hosts]
    settings += [("share", f"{folder}:{place}") for folder, place in grants.shares.items()]
    settings += [("env", name) for name in passed_names(variables)]
    options = Options(entry=server.entry, as_is=server.as_is)
    risks = [f"{verb} {folder}, which {reasons[folder]}" for verb, folder in folders if reasons[folder]]
    wanted = Grants(settings, server.arguments)
    request = Request("", origin, options, wanted, variables=variables, importer=user.uid)
    return Candidate(request, grants, risks, obstacle)
