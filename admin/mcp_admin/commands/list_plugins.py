"""List the plugins, with their profiles and where they came from."""

from ..plugin import manifest, plugins
from ..system.terminal import show
from .arguments import Parser


def describe(name: str, found: manifest.Manifest | None) -> tuple[str, str, str]:
    profiles = (",".join(found.profiles) or "any") if found else "?"
    return name, profiles, manifest.origin(name) or "-"


def main(words: list[str]) -> None:
    Parser("list", __doc__).read(words)
    rows = [describe(name, manifest.readable(one)) for name, one in manifest.read_each(plugins.names()).items()]
    for name, profiles, source in [("NAME", "PROFILES", "SOURCE"), *rows]:
        show(f"{name:24} {profiles:14} {source}")
