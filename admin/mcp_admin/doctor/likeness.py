"""Which plugins look the same to every profile, so that doctor can spare dry runs.

A profile can fail a plugin that another accepts for three reasons: a setting that depends on the
profile, a folder that it may not enter, or a fault of the host. The first two are ruled out here.
The third would strike every plugin of the same Kind."""

import os
from dataclasses import dataclass

from ..plugin.manifest import Manifest
from ..plugin.plugins import library_path, tree_path
from ..system.config import UID_OF

# Any other key, such as bind, socket, host or one that is added later, has each profile tried.
NEUTRAL_KEYS = frozenset(
    {"profiles", "command", "arg", "env", "state", "tmp-mb", "memory-mb", "processes", "timeout-seconds"}
)


@dataclass(frozen=True)
class Kind:
    """What decides which parts of the host a dry run touches."""

    keys: tuple[str, ...]  # with repeats, as a profile with a network adds to the variables
    keeps_state: bool
    has_folder: bool
    has_library: bool


def treats_profiles_alike(tree: str) -> bool:
    """A dry run lists each folder but opens no file, and refuses any owner but root."""
    folders = [tree]
    while folders:
        folder = folders.pop()
        if os.stat(folder).st_gid in UID_OF.values() or any("acl" in one for one in os.listxattr(folder)):
            return False
        with os.scandir(folder) as entries:
            folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return True


def kind_of(name: str, manifest: Manifest) -> Kind | None:
    """None unless we are sure that the profile makes no difference to this plugin."""
    keys = tuple(sorted(setting.key for setting in manifest.settings))
    tree, library = tree_path(name), library_path(name)
    # A link may lead through a folder that only some profiles can enter.
    if not NEUTRAL_KEYS.issuperset(keys) or os.path.islink(tree) or os.path.islink(library):
        return None
    try:
        has_folder = tree.is_dir()
        if has_folder and not treats_profiles_alike(str(tree)):
            return None
        return Kind(keys, manifest.state, has_folder, library.exists())
    except OSError:
        return None
