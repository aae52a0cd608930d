"""Serve a plugin on a Unix socket, for a client that cannot use setuid, such as one in a
container. Each connection is one launch as USER, and only USER can connect.
It prints the client's entry. The plugin's stderr goes to the journal."""

import argparse
import contextlib
import json
import os
import re
from pathlib import Path

from ..plugin import env_file, grants, manifest, plugins, serving, transaction
from ..plugin.manifest import Manifest
from ..plugin.serving import Served
from ..plugin.staging import launch_command
from ..system.run import User, as_unseen, is_operator, run
from ..system.terminal import Failure, Misuse, say, sudo
from ..system.user_paths import opened, read_file_or_pipe
from ..system.users import find_user
from .arguments import Parser

REFUSED = 125


def is_fit_for_systemd(path: str, data: bytes) -> bool:
    """systemd reads it as root at each connection, so nobody else may be able to replace it."""
    if not os.path.isfile(path) or not env_file.PLAIN_FILE.fullmatch(data):
        return False
    # A descriptor that we have inherited may have no name that we can open.
    with contextlib.suppress(Failure, OSError), opened(path, trusts_roots_links=True) as file:
        is_private = not file.reader and not file.status.st_mode & 0o077
        is_fixed = not any(folder.stat().st_mode & 0o022 for folder in file.path.parents)
        return is_private and is_fixed and bool(re.fullmatch(r"[\w./+-]+", str(file.path)))
    return False


def read_variables(what: Served, path: str) -> tuple[bytes, User | None]:
    data, writer = read_file_or_pipe(path, env_file.MAX_BYTES, trusts_roots_links=True)
    if what.uid == 0 and writer:
        raise Failure(f"a user can change {path}, and root's launcher would obey it; serve another user")
    return data, writer


def variables_file(what: Served, path: str, data: bytes, writer: User | None, found: Manifest) -> Path | bytes:
    """That very file, or else the text for a copy, which has only what the plugin will get."""
    variables = {variable.partition("=")[0]: variable for variable in env_file.parse(data, path)}
    blocked = manifest.blocked_among(variables)
    for name in variables:
        if name in blocked:
            say(f"{name} will not reach the plugin, as the launcher never takes it from a caller")
        elif name in found.set_env:
            say(f"{name} will not reach the plugin, as its manifest fixes the value")
        # Under `call`, that name might bring it a value of the operator's or the site's.
        elif name not in found.passed_env and (name in os.environ or not is_operator(writer)):
            say(f"{name} will not reach the plugin, as its manifest does not list it")
        elif name not in found.passed_env:
            fix = f"to add that, run {sudo('mcp-admin', 'set', what.plugin, f'--env={name}')}, and serve it again"
            say(f"{name} will not reach the plugin, as its manifest has no 'env = {name}'; {fix}")
    if is_fit_for_systemd(path, data):
        return Path(path).resolve()
    say(f"its variables are copied to {what.copy_of_variables}, so serve it again when you change them")
    return env_file.for_systemd([variables[name] for name in variables if name in {*found.passed_env} - {*blocked}])


def start(what: Served, options: argparse.Namespace, data: bytes, writer: User | None) -> None:
    plugins.need_plugin(what.plugin)
    if not serving.has_systemd():
        raise Failure("serve needs systemd, which is not running here")
    found = manifest.read(what.plugin)
    command = launch_command(what.plugin, options.profile or manifest.usual_profile(what.plugin, found), what.instance)
    tried = run(as_unseen(User.with_uid(what.uid), [*command, "--dry-run"]), seconds=60)
    if tried.status != 0:
        # The launcher gives its own fix, if that user can run it at all.
        fix = "" if tried.status == REFUSED else f"; see {sudo('mcp-admin', 'doctor', what.uid)}"
        raise Failure(f"that user could not launch it: {tried.last_error}{fix}")
    variables = variables_file(what, options.env_file, data, writer, found) if options.env_file else None
    serving.start(what, command, variables)
    say(f"serving {what.plugin}; for a container, mount {what.socket.parent} at that same path")
    entry = {"command": "socat", "args": ["STDIO", f"UNIX-CONNECT:{what.socket}"]}
    print(json.dumps({"mcpServers": {what.plugin: entry}}, indent=2))


def main(words: list[str]) -> None:
    parser = Parser("serve NAME --user=USER [--instance=I] [--env-file=FILE] [--stop]", __doc__)
    add = parser.add_argument
    add("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    add("--user", metavar="USER", type=grants.uid_of, required=True, help="who connects, and launches it")
    add("--instance", metavar="I", type=plugins.checked_instance, default="default", help="for a home of its own")
    add("--profile", metavar="P", type=plugins.checked_profile, help="instead of its first")
    add("--env-file", metavar="FILE", help="the variables that a client would pass")
    add("--stop", action="store_true", help="remove the socket, and end its connections")
    options = parser.read(words)
    if not options.stop and not find_user(options.user):  # a socket may have outlived its user
        raise Misuse(f"there is no user '{options.user}'")
    plugins.need_root()
    what = Served(options.name, int(options.user), options.instance)
    # Before the lock, as a pipe may keep us waiting.
    data, writer = read_variables(what, options.env_file) if options.env_file and not options.stop else (b"", None)
    with transaction.locked(what.plugin):
        if not options.stop:
            start(what, options, data, writer)
        elif what in serving.served(what.plugin):
            serving.stop(what)
            say(f"no longer serving {what.plugin} to that user")
        else:
            raise Failure(f"{what.plugin} is not served to that user and instance; see 'systemctl list-sockets'")
