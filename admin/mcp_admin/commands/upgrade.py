"""Upgrade plugins from their recorded sources and options. Tools that are new, gone or
described differently are shown, and then it asks first."""

import json
from dataclasses import fields

from .. import manifest, plugins, rehearsal, versions
from ..add import source, succession
from ..add.install import install
from ..add.request import Options, Request
from ..add.trial import try_plugin
from ..cli import Parser
from ..draft import Draft
from ..session import Json
from ..terminal import Failure, Misuse, confirm, say, show
from ..versions import Record

MAX_DESCRIPTION = 2000
TRIAL_SECONDS = 120


class UpToDate(Exception):
    pass


def installed_record(name: str) -> Record:
    """Format 1 noted only the source and the version."""
    if version := versions.current(name):
        return versions.read_record(version)
    return Record(*manifest.origin_and_version(name))


def present_tools(name: str, record: Record) -> dict[str, Json] | None:
    link = versions.link_path(name)
    if record.tools is not None or record.options.get("no_trial") or not link:
        return record.tools
    say("its present tools were not recorded, so asking the installed version")
    try:
        with rehearsal.workshop():
            return try_plugin(Draft(name, manifest.read_text(name) or b""), link.resolve(), TRIAL_SECONDS, False)
    except Failure:
        return None


def description(tool: Json) -> str:
    text = str(tool.get("description", ""))
    return text[:MAX_DESCRIPTION] + (f" ... and {len(text) - MAX_DESCRIPTION} more" * (len(text) > MAX_DESCRIPTION))


def differences(old: dict[str, Json], new: dict[str, Json]) -> list[str]:
    """The model reads a tool's schema too, so any change in it counts."""
    lines = [f"new      {name}: {description(new[name])}" for name in sorted(new.keys() - old.keys())]
    lines += [f"gone     {name}" for name in sorted(old.keys() - new.keys())]
    for name in sorted(old.keys() & new.keys()):
        for key in sorted(old[name].keys() | new[name].keys()):
            if old[name].get(key) != new[name].get(key):
                was, now = (description({"description": json.dumps(one[name].get(key))}) for one in (old, new))
                lines += [f"changed  {name}: its {key}", f"    was {was}", f"    now {now}"]
    return lines


def recorded_source(name: str, record: Record) -> source.Source:
    again = "add it again with 'mcp-admin add'"
    if not record.origin:
        raise Failure(f"{name} has no recorded source; {again}")
    try:
        found = source.parse(record.origin, record.options.get("reader"))
    except Misuse as fault:
        raise Failure(f"the source of {name} is gone ({str(fault).partition(';')[0]}); {again}") from None
    if found.origin != record.origin.replace("git:file://", "git:"):
        raise Failure(f"{record.origin} now means {found.origin}; if that is right, {again}")
    return found


def upgrade(name: str, yes: bool) -> None:
    old = installed_record(name)
    origin, old_tools = recorded_source(name, old), present_tools(name, old)
    known_options = {one.name for one in fields(Options)}
    options = Options(**{key: value for key, value in old.options.items() if key in known_options})

    def approve(new: Record) -> None:
        if new.version == old.version and origin.kind != source.Kind.FOLDER:
            raise UpToDate
        if old_tools is None or new.tools is None:
            confirm(f"The tools of {name} cannot be compared. Upgrade to {new.version}?", yes)
        elif lines := differences(old_tools, new.tools):
            for line in lines:
                show(line)
            confirm(f"The tools of {name} change as above. Upgrade to {new.version}?", yes)

    try:
        new = install(Request(name, origin, options), approve)
    except UpToDate:
        say(f"{name} stays at {old.version}, which is what {old.origin} gives; for another, use 'mcp-admin add'")
    else:
        say(f"upgraded {name} from {old.version} to {new.version}; 'mcp-admin rollback {name}' undoes that")


def main(words: list[str]) -> int:
    parser = Parser("upgrade NAME... | --all [--yes]", __doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--all", action="store_true", help="every plugin that add has installed")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    options = parser.read(words)
    if bool(options.names) == options.all:
        raise Misuse("upgrade takes the names of plugins, or --all")
    plugins.need_root()
    plugins.need_setup()
    for name in options.names:
        plugins.need_plugin(name)
    status = 0
    for name in options.names or filter(succession.installed_origin, plugins.names()):
        try:
            upgrade(name, options.yes)
        except Failure as failure:
            say(f"{name}: {failure}")
            status = 1
    return status
