"""Stop plugins, and remove them with their manifests."""

from ..install import home_reuse
from ..plugin import folders, host_record, plugins, sandboxes, serving, versions
from ..system.config import STATE_DIR
from ..system.files import remove_trees
from ..system.terminal import say
from .arguments import Parser


def remove(name: str, purge: bool) -> None:
    versions.check_replaceable(name)
    home_reuse.remember_origin(name)
    for socket in serving.served(name):
        serving.stop(socket)
    stopped = sandboxes.stop(name)
    versions.remove_all(name)
    # The manifest goes last, so that the files are never there without their restrictions.
    remove_trees(plugins.manifest_path(name))
    stopped += sandboxes.stop(name)  # any that its client has started again meanwhile
    if stopped:
        say(f"stopped {sandboxes.counted(stopped)} of {name}")
    folders.sync_shares(name)
    host_record.forget(name)
    if purge:
        remove_trees(*plugins.homes(name), home_reuse.ORIGINS / name)
        say(f"removed {name} and its state")
    elif plugins.homes(name):
        say(f"removed {name}; its state stays in {STATE_DIR}, and --purge removes that")
    else:
        say(f"removed {name}")


def main(words: list[str]) -> None:
    parser = Parser("remove [--purge] NAME...", __doc__)
    parser.add_argument("names", nargs="+", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--purge", action="store_true", help="remove its state too, even after a plain remove")
    options = parser.read(words)
    plugins.need_root()
    for name in options.names:
        if not (options.purge and plugins.homes(name)):
            plugins.need_plugin(name)
    for name in dict.fromkeys(options.names):
        with plugins.locked(name):
            remove(name, options.purge)
