"""Serve a plugin on a Unix socket, for a client that cannot use setuid, such as one in a
container. Each connection is one launch as USER, and only USER can connect.
It prints the client's entry. The plugin's stderr goes to the journal."""

import argparse
import json
import pwd
import re
from pathlib import Path

from ..plugin import grants, manifest, plugins, serving
from ..plugin.serving import Served
from ..plugin.staging import launch_command
from ..system.run import User, run
from ..system.terminal import Failure, Misuse, say
from ..system.user_paths import opened
from .arguments import Parser


def account(name: str) -> int:
    try:
        return (pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)).pw_uid
    except (KeyError, OverflowError):
        raise Misuse(f"there is no user '{name}'") from None


def checked_env_file(path: str, wanted: tuple[str, ...]) -> Path:
    """systemd reads it as root at each connection, so nobody else may be able to replace it."""
    with opened(path, trusts_roots_links=True) as file:
        real = file.path
        if file.status.st_uid != 0 or file.status.st_mode & 0o077:
            raise Failure(f"{real} is not root's alone; chown it to root, and chmod 600 it")
    if (
        file.reader
        or any(one.stat().st_mode & 0o022 for one in real.parents)
        or not re.fullmatch(r"[\w./+-]+", str(real))
    ):
        raise Failure(f"others could replace {real}, or its name is unusual; put it in /etc/mcp-launcher")
    for name in (line.partition("=")[0] for line in grants.read_env_file(str(real))):
        if name not in wanted:
            say(f"{name} will not reach the plugin, as its manifest has no 'env = {name}'")
    return real


def start(what: Served, options: argparse.Namespace) -> None:
    plugins.need_plugin(what.plugin)
    if not serving.has_systemd():
        raise Failure("serve needs systemd, which is not running here")
    found = manifest.read(what.plugin)
    command = launch_command(what.plugin, options.profile or manifest.usual_profile(what.plugin, found), what.instance)
    tried = run([*command, "--dry-run"], user=User.with_uid(what.uid))
    if tried.status != 0:
        raise Failure(f"that user could not launch it: {tried.last_error}; see 'mcp-admin doctor USER'")
    serving.start(what, command, checked_env_file(options.env_file, found.passed_env) if options.env_file else None)
    say(f"serving {what.plugin}; for a container, mount {what.socket.parent} at that same path")
    entry = {"command": "socat", "args": ["STDIO", f"UNIX-CONNECT:{what.socket}"]}
    print(json.dumps({"mcpServers": {what.plugin: entry}}, indent=2))


def main(words: list[str]) -> None:
    parser = Parser("serve NAME --user=USER [--instance=I] [--env-file=FILE] [--stop]", __doc__)
    add = parser.add_argument
    add("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    add("--user", metavar="USER", type=account, required=True, help="who connects, and launches it")
    add("--instance", metavar="I", type=plugins.checked_instance, default="default", help="for a home of its own")
    add("--profile", metavar="P", type=plugins.checked_profile, help="instead of its first")
    add("--env-file", metavar="FILE", help="the variables that a client would pass; it must be root's alone")
    add("--stop", action="store_true", help="remove the socket, and end its connections")
    options = parser.read(words)
    plugins.need_root()
    what = Served(options.name, options.user, options.instance)
    if not options.stop:
        start(what, options)
    elif what in serving.served(what.plugin):
        serving.stop(what)
        say(f"no longer serving {what.plugin} to that user")
    else:
        raise Failure(f"{what.plugin} is not served to that user and instance; see 'systemctl list-sockets'")
