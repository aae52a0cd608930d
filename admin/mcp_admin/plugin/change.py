"""Changing the manifest of a plugin that is installed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..system.terminal import say
from . import folders, manifest, plugins, reachable, staging, transaction, versions
from .edit import ManifestEdit
from .scratch import make_scratch_folders


def warn_of_hosts(edit: ManifestEdit) -> None:
    parsed = edit.parsed()
    reachable.look_up_all([parsed])
    for warning in reachable.warnings(parsed, parsed.profiles or [manifest.usual_profile(edit.name, parsed)]):
        say(warning)


def check_and_commit(operation: str, edit: ManifestEdit, version: Path | None = None) -> bool:
    """As transaction.commit, if the launcher would accept the result."""
    files = versions.files_of(version) if version else versions.installed_files(edit.name)
    is_ours = version or versions.current(edit.name)  # only a folder that `add` filled is ours to add to
    with make_scratch_folders(edit.parsed(), files) if files and is_ours else ExitStack() as made:
        with staging.workshop():
            staging.check(edit, files)
        has_changed = transaction.commit(operation, edit, version)
        made.pop_all()
    return has_changed


@contextmanager
def changing(name: str) -> Iterator[ManifestEdit]:
    """Saves the edit afterwards, if the launcher would accept it."""
    plugins.need_root()
    plugins.need_setup()
    with transaction.locked(name):
        plugins.need_plugin(name)
        edit = ManifestEdit(name, manifest.read_text(name) or b"")
        yield edit
        warn_of_hosts(edit)
        check_and_commit("set", edit)
        folders.point_out(edit)
