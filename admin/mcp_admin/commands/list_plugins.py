"""List the plugins, with their profiles and where they came from."""

import json

from ..plugin import manifest, plugins
from ..system.config import PROFILES
from ..system.terminal import show
from .arguments import Parser


def describe(name: str, found: manifest.Manifest | None) -> tuple[str, str, str]:
    profiles = (",".join(found.profiles) or "any") if found else "?"
    return name, profiles, manifest.origin(name) or "-"


def as_json(name: str, found: manifest.Manifest | None) -> dict[str, object]:
    source, version = manifest.origin_and_version(name)
    profiles = list(found.profiles or PROFILES) if found else None
    return {"name": name, "profiles": profiles, "source": source or None, "version": version or None}


def main(words: list[str]) -> None:
    parser = Parser("list [--json]", __doc__)
    parser.add_argument("--json", action="store_true", help="print an array of objects")
    options = parser.read(words)
    found = [(name, manifest.readable(one)) for name, one in manifest.read_each(plugins.names()).items()]
    if options.json:
        print(json.dumps([as_json(*one) for one in found], indent=2))
        return
    for name, profiles, source in [("NAME", "PROFILES", "SOURCE"), *(describe(*one) for one in found)]:
        show(f"{name:24} {profiles:14} {source}")
