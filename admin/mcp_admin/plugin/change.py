"""Changing the manifest of a plugin that is installed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..system.terminal import say
from . import folders, manifest, plugins, reachable, staging, transaction, versions
from .edit import ManifestEdit
from .scratch import make_scratch_folders


def warn_of_hosts(edit: ManifestEdit) -> None:
    parsed = edit.parsed()
    reachable.look_up_all([parsed])
    for warning in reachable.warnings(parsed, parsed.profiles or [manifest.usual_profile(edit.name, parsed)]):
        say(warning)


@contextmanager
def changing(name: str) -> Iterator[ManifestEdit]:
    """Saves the edit afterwards, if the launcher would accept it."""
    plugins.need_root()
    plugins.need_setup()
    with transaction.locked(name):
        plugins.need_plugin(name)
        edit = ManifestEdit(name, manifest.read_text(name) or b"")
        yield edit
        files = versions.installed_files(name)
        # Only a folder that `add` filled is ours to add to.
        made = make_scratch_folders(edit.parsed(), files) if files and versions.current(name) else ExitStack()
        with made:
            with staging.workshop():
                staging.check(edit, files)
            warn_of_hosts(edit)
            transaction.commit("set", edit)
            made.pop_all()
        folders.point_out(edit)
