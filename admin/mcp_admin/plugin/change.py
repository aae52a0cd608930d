"""Changing the manifest of a plugin that is installed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..system.files import put_back_on_failure
from ..system.terminal import say
from . import folder_remarks, manifest, plugins, reachable, staging, stranded, transaction, versions
from .edit import ManifestEdit
from .scratch import make_scratch_folders
from .versions import Record


def warn_of_hosts(edit: ManifestEdit) -> None:
    parsed, is_saved = edit.parsed(), edit.text == manifest.read_text(edit.name)
    reachable.look_up_all([parsed])
    profiles = parsed.profiles or [manifest.usual_profile(edit.name, parsed)]
    for warning in reachable.warnings(edit.name, parsed, profiles, is_saved):
        say(warning)


def check_and_commit(
    operation: str, edit: ManifestEdit, version: Path | None = None, record: Record | None = None
) -> bool:
    """As transaction.commit, if the launcher would accept the result. `record` is for files that stay."""
    name, installed = edit.name, versions.current(edit.name)
    before = transaction.as_saved(name).parsed() if operation == "set" or versions.link_path(name) else None
    files = versions.files_of(version) if version else None
    if not version and versions.has_files(name):  # if they are lost, a line may still be in the way of an add
        files = versions.installed_files(name)
    # Only a folder that `add` filled is ours to add to.
    with make_scratch_folders(edit, files) if files and (version or installed) else ExitStack() as made:
        with staging.workshop():
            staging.check(edit, files)
        with transaction.undisturbed(), ExitStack() as undoing:
            if record and installed:
                if record.options != versions.installed_record(name).options and edit.text == manifest.read_text(name):
                    transaction.log(operation, edit, edit, "options")
                undoing.enter_context(put_back_on_failure(installed / versions.RECORD))
                versions.write_record(installed, record)
            has_changed = transaction.commit(operation, edit, version)
            made.pop_all()
    if before:
        after = edit.parsed()
        stranded.tell(name, before, after)
        if before.hosts and not before.values("host") and after.values("host"):
            say("it could reach every name, and now reaches only what you have listed; --host='*' gives that back")
    return has_changed


@contextmanager
def changing(name: str) -> Iterator[ManifestEdit]:
    """Saves the edit afterwards, if the launcher would accept it."""
    plugins.need_root()
    plugins.need_setup()
    with transaction.locked(name):
        plugins.need_plugin(name)
        versions.need_manifest(name)
        edit = ManifestEdit.read(name)
        before = edit.parsed()
        yield edit
        check_and_commit("set", edit)
        warn_of_hosts(edit)
        folder_remarks.point_out(edit, before)
