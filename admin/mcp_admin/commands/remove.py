"""Stop plugins, and remove them with their manifests."""

import contextlib
import os
from pathlib import Path

from ..install import home_reuse
from ..plugin import folders, host_record, plugins, sandboxes, serving, transaction, versions
from ..plugin.edit import ManifestEdit
from ..system.config import PROFILES, RUN_DIR, STATE_DIR
from ..system.files import refuse_mounts, remove_trees
from ..system.terminal import say
from .arguments import Parser


def mark_of(name: str) -> Path:
    """It stays until all that were named are gone, so that the same command can finish the rest."""
    return RUN_DIR / f"{name}.removed.lock"


def has_remains(name: str, purge: bool) -> bool:
    """Such as an interrupted remove leaves."""
    beside_homes = [STATE_DIR / profile / folder / name for profile in PROFILES for folder in (".shares", ".hosts")]
    places = [*versions.places_of(name), *beside_homes, folders.OWNERS / name, mark_of(name)]
    return any(map(os.path.lexists, places)) or bool(purge and plugins.homes(name))


def remove(name: str, purge: bool) -> None:
    """It writes nothing that it cannot do without, so it works on a full disk."""
    homes = plugins.homes(name) if purge else []
    refuse_mounts(*versions.places_of(name), plugins.manifest_path(name), home_reuse.ORIGINS / name, *homes)
    home_reuse.remember_origin(name)
    before = transaction.as_saved(name)
    for socket in serving.served(name):
        serving.stop(socket)
    stopped = sandboxes.stop(name)
    transaction.log("remove", before, ManifestEdit(name))
    remove_trees(*versions.places_of(name))
    # The manifest goes last, so that the files are never there without their restrictions.
    remove_trees(plugins.manifest_path(name))
    stopped += sandboxes.stop(name)  # any that its client has started again meanwhile
    if stopped:
        say(f"stopped {sandboxes.counted(stopped)} of {name}")
    folders.sync_shares(name)
    host_record.forget(name)
    if plugins.homes(name) and not purge:
        say(f"removed {name}; its state stays in {STATE_DIR}, and --purge removes that")
    else:
        remove_trees(*plugins.homes(name), home_reuse.ORIGINS / name)
        say(f"removed {name}" + " and its state" * purge)


def main(words: list[str]) -> None:
    parser = Parser("remove [--purge] NAME...", __doc__)
    parser.add_argument("names", nargs="+", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--purge", action="store_true", help="remove its state too, even after a plain remove")
    options = parser.read(words)
    plugins.need_root()
    for name in options.names:
        if not has_remains(name, options.purge):
            plugins.need_plugin(name)
    for name in dict.fromkeys(options.names):
        with transaction.locked(name):
            with contextlib.suppress(OSError):
                mark_of(name).touch(0o600)
            remove(name, options.purge)
    for name in options.names:
        mark_of(name).unlink(missing_ok=True)
