"""List the hosts that a plugin has reached, and those that it was denied.
Only a plugin with host lines has such a record; to learn, give it --host='*'."""

import json
import time

from ..plugin import host_record, manifest, plugins
from ..plugin.change import changing
from ..plugin.edit import ManifestEdit
from ..plugin.host_record import Entry
from ..plugin.manifest import Host, Manifest
from ..system.terminal import Failure, Misuse, confirm, say, show, sudo
from .arguments import Parser


def when(entry: Entry) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(entry.last))


def print_json(entries: list[Entry]) -> None:
    rows = [
        {"name": one.host.name, "port": one.host.port, "result": one.outcome, "count": one.count, "last": when(one)}
        for one in entries
    ]
    print(json.dumps(rows, indent=2))


def print_table(entries: list[Entry]) -> None:
    show(f"{'HOST':44} {'RESULT':9} {'COUNT':>7}  LAST")
    for one in entries:
        show(f"{one.host!s:44} {one.outcome:9} {one.count:7}  {when(one)}")


def open_lines(hosts: tuple[Host, ...]) -> list[Host]:
    """Beside a line for every name, one for a domain is there on purpose."""
    return [one for one in hosts if one.name == "*"] or [one for one in hosts if one.is_wildcard]


def need_open_lines(name: str, parsed: Manifest) -> None:
    """Without one there is nothing to narrow, and the way to get one depends on the profiles."""
    networked = [one for one in parsed.usable_profiles if one != "disconnected"]
    if not networked:
        raise Failure(f"{name} has no network, so there is nothing to narrow")
    if manifest.usual_profile(name, parsed) == "disconnected" and not parsed.profiles:
        fix = sudo("mcp-admin", "set", name, "--profile=PROFILE")
        raise Failure(f"{name} names no profile; first give it the one that its client uses, with {fix}")
    if open_lines(parsed.hosts):
        return
    learn = sudo("mcp-admin", "set", name, "--host=*")
    if parsed.hosts:
        raise Failure(f"{name} is narrow already; only if you want to learn its hosts afresh, run {learn}")
    if "disconnected" in parsed.profiles:
        learn = sudo("mcp-admin", "set", name, "--host=*", "--profiles=" + ",".join(networked))
        raise Failure(f"{name} may run as disconnected, which takes no host; to end that and learn, run {learn}")
    raise Failure(f"{name} has no * line to replace; to learn, run {learn}")


def narrow(edit: ManifestEdit, entries: list[Entry], yes: bool) -> None:
    name, parsed = edit.name, edit.parsed()
    need_open_lines(name, parsed)
    going = open_lines(parsed.hosts)
    staying = [line for line in parsed.hosts if line not in going]
    reached = [one for one in entries if one.outcome == "reached"]
    if len(reached) >= host_record.MAX_REACHED:
        raise Failure(f"{name} has reached more hosts than can be recorded or listed; keep a wildcard")
    kept = [one for one in reached if any(line.allows(one.host) for line in going)]
    kept = [one for one in kept if not any(line.allows(one.host) for line in staying)]
    # A manifest with no host line at all would open the whole network.
    if not kept and not staying:
        fix = sudo("mcp-admin", "set", name, *parsed.options_to_disconnect)
        raise Failure(f"{name} has reached no host yet; use it first, or if it needs none, run {fix}")
    print_table(kept)
    confirm(f"Allow {name} only these in place of {', '.join(map(str, going))}?", yes)
    wild = [line for line in edit.lines if line.key == "host" and manifest.host_of(line.value) in going]
    edit.replace(wild, "host", [one.host.as_line() for one in kept])


def main(words: list[str]) -> None:
    parser = Parser("hosts NAME [--json | --keep [--yes]]", __doc__)
    parser.add_argument("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--json", action="store_true", help="print an array of objects")
    parser.add_argument("--keep", action="store_true", help="put the hosts that it reached in place of its * lines")
    parser.add_argument("--yes", action="store_true", help="do not ask first")
    options = parser.read(words)
    if (options.json and options.keep) or (options.yes and not options.keep):
        raise Misuse("--yes goes with --keep, and --json does not")
    plugins.need_root()
    plugins.need_plugin(options.name)
    entries = host_record.read(options.name)
    if options.keep:
        with changing(options.name) as edit:
            narrow(edit, entries, options.yes)
        say(f"changed {options.name}; restart its client for that to apply")
    elif options.json:
        print_json(entries)
    else:
        print_table(entries)
        if not entries and not manifest.read(options.name).hosts:
            say(f"{options.name} has no host line, so nothing is recorded; see mcp-admin hosts --help")
