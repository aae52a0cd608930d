"""Show each sandbox that is running, or those of one plugin."""

import json
import pwd
from dataclasses import asdict

from ..plugin import plugins, sandboxes
from ..plugin.sandboxes import Sandbox
from ..system.terminal import show
from .arguments import Parser

HEADINGS = "PLUGIN", "VERSION", "CALLER", "INSTANCE", "PROFILE", "PID", "AGE", "MEMORY"


def name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def in_words(seconds: int) -> str:
    unit, length = next((pair for pair in (("d", 86400), ("h", 3600), ("m", 60)) if seconds >= pair[1]), ("s", 1))
    return f"{seconds // length}{unit}"


def row_of(one: Sandbox) -> tuple[str, ...]:
    rest = str(one.pid), in_words(one.age_seconds), f"{one.memory_bytes / 2**20:.0f} MB", one.project or ""
    return one.plugin, one.version or "-", name_of(one.caller_uid), one.instance, one.profile, *rest


def main(words: list[str]) -> None:
    parser = Parser("status [NAME] [--json]", __doc__)
    parser.add_argument("name", nargs="?", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--json", action="store_true", help="print an array of objects")
    options = parser.read(words)
    found = [one for one in sandboxes.running() if options.name in (None, one.plugin)]
    if options.name and not found:
        plugins.need_plugin(options.name)
    if options.json:
        print(json.dumps([asdict(one) | {"caller": name_of(one.caller_uid)} for one in found], indent=2))
        return
    rows = [(*HEADINGS, "PROJECT" if any(one.project for one in found) else ""), *map(row_of, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(map(str.ljust, row, widths)).rstrip())
