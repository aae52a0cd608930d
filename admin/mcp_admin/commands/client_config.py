"""Print the entries that a client needs, for these plugins or for all.
A variable that the server takes from the client is shown as ${NAME}: put its
value there, unless your client fills that in. LibreChat gets an instance for each
of its users, and asks each for those values."""

from ..clients.formats import CLIENTS, Entry, written
from ..plugin import manifest, plugins
from .arguments import Parser


def entry_for(name: str, found: manifest.Manifest, profile: str | None, instance: str | None) -> Entry:
    arguments = [f"--profile={profile or manifest.usual_profile(name, found)}", f"--plugin={name}"]
    return Entry(arguments + ([f"--instance={instance}"] if instance else []), found.passed_env)


def print_entries(
    names: list[str], profile: str | None = None, instance: str | None = None, client: str = "claude"
) -> None:
    for name in names:
        plugins.need_plugin(name)
    instance = instance or CLIENTS[client].instance
    entries = {
        name: entry_for(name, manifest.readable(found) or manifest.Manifest(), profile, instance)
        for name, found in manifest.read_each(names).items()
    }
    print(written(entries, client))


def main(words: list[str]) -> None:
    parser = Parser("client-config [--client=NAME] [--profile=P] [--instance=I] [NAME...]", __doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument(
        "--profile", metavar="P", type=plugins.checked_profile, help="instead of the first in each manifest"
    )
    parser.add_argument("--instance", metavar="I", type=plugins.checked_instance, help="for a home of its own")
    parser.add_argument("--client", choices=CLIENTS, default="claude", help="whose format to print")
    options = parser.read(words)
    print_entries(options.names or plugins.names(), options.profile, options.instance, options.client)
