"""Changing the manifest of a plugin that is installed."""

import contextlib
from collections.abc import Iterator

from ..system.terminal import say
from . import folders, manifest, plugins, reachable, staging, versions
from .edit import Draft
from .scratch import make_scratch_folders


def warn_of_hosts(draft: Draft) -> None:
    meaning = draft.meaning()
    reachable.look_up_all([meaning])
    for warning in reachable.warnings(meaning, meaning.profiles or [manifest.usual_profile(draft.name, meaning)]):
        say(warning)


@contextlib.contextmanager
def changing(name: str) -> Iterator[Draft]:
    """Saves the draft afterwards, if the launcher would accept it."""
    plugins.need_root()
    plugins.need_setup()
    plugins.need_plugin(name)
    with plugins.locked(name):
        draft = Draft(name, manifest.read_text(name) or b"")
        yield draft
        link = versions.link_path(name)
        files = link.resolve() if link else None
        # Only a folder that `add` filled is ours to add to.
        if files and versions.current(name):
            make_scratch_folders(draft.meaning(), files)
        with staging.workshop():
            staging.check(draft, files)
        warn_of_hosts(draft)
        draft.save()
        folders.sync_shares(name)
        folders.point_out(draft)
