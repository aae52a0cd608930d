"""Every change to a plugin is made under locked(), and takes effect in commit(), wholly or not at all."""

import contextlib
import copy
import fcntl
import signal
from collections.abc import Iterator
from pathlib import Path

from ..system import audit
from ..system.config import PLUGIN_DIR
from ..system.files import UNFINISHED, lock, put_back_on_failure
from ..system.run import STOP_SIGNALS
from ..system.terminal import Failure, say
from . import folders, manifest, plugins, runtimes, serving, versions
from .edit import Line, ManifestEdit


@contextlib.contextmanager
def unchanging(name: str) -> Iterator[int]:
    """Holds the plugin's lock shared, as helpers/shares does. A change waits for that, so keep it short."""
    folders.run_mounter("check", name)
    versions.need_trusted_store(name)
    with lock(name, fcntl.LOCK_SH | fcntl.LOCK_NB) as descriptor:
        yield descriptor


def clear_up(name: str) -> None:
    """After a command that was killed, whose drafts show that the mounts may lag behind the manifest."""
    starts = PLUGIN_DIR / f".{name}", folders.OWNERS / f".{name}", serving.UNIT_DIR / f".{serving.PREFIX}{name}"
    drafts = [draft for start in starts for draft in start.parent.glob(f"{start.name}.*{UNFINISHED}")]
    if drafts:
        with contextlib.suppress(Failure):
            folders.sync_shares(name)
    for draft in drafts:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """It covers the manifest, the versions and the shares."""
    with unchanging(name) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        runtimes.need_trusted_copies()
        clear_up(name)
        try:
            with runtimes.held():
                yield
        finally:
            runtimes.clear_unused()


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def lines_only_in(edit: ManifestEdit, other: ManifestEdit) -> list[str]:
    """A variable's value or an argument may be a secret, so neither is told."""

    def told(line: Line) -> str:
        return line.key if line.key == "arg" else f"{line.key} = {line.value}"

    others = {line.text for line in other.lines}
    return [told(line) for line in edit.lines if line.key and line.text not in others]


def as_saved(name: str) -> ManifestEdit:
    try:
        return ManifestEdit.read(name)
    except Failure:
        return ManifestEdit(name)


def log(operation: str, before: ManifestEdit, after: ManifestEdit, cause: str = "") -> None:
    # A variable's value is left out only of a line that was read back.
    before, after = ManifestEdit(before.name, before.text), ManifestEdit(after.name, after.text)
    version = manifest.noted(after.text, manifest.ORIGIN_MARK).rpartition(" ")[2]
    profile = manifest.usual_profile(after.name, after.parsed()) if after.lines else ""
    changes = {"added": lines_only_in(after, before), "removed": lines_only_in(before, after)}
    audit.log(operation, before.name, profile=profile, cause=cause, version=version, **changes)


def commit(operation: str, edit: ManifestEdit, version: Path | None = None) -> bool:
    """Returns whether anything has changed. The manifest goes first, so that the files of `version` are
    never there without their restrictions. The event goes before both, so that no kill can hide a grant."""
    name = edit.name
    before, old_record, is_new = as_saved(name), versions.installed_record(name), not versions.link_path(name)
    if not version and edit.text == manifest.read_text(name):
        folders.sync_shares(name)
        return False
    interim = copy.copy(edit)
    # If it is killed, an upgrade must not look done before it is, nor a rollback undone once it is.
    if version and not is_new and operation != "rollback":
        interim.note(manifest.ORIGIN_MARK, manifest.origin(name))
    log(operation, before, edit)
    try:
        # The mounter forgets old shares last. If nothing follows it, a full disk of homes is no obstacle.
        owners_kept = put_back_on_failure(folders.OWNERS / name) if version else contextlib.nullcontext()
        with put_back_on_failure(plugins.manifest_path(name)), owners_kept:
            interim.save()
            folders.sync_shares(name)
            if version:
                versions.activate(name, version, old_record)
    except (Failure, OSError):
        log(operation, edit, before, "undone")
        try:
            folders.sync_shares(name)
        except Failure as fault:
            say(f"its manifest is as it was, but a share of that is not mounted: {fault}")
        raise
    if interim.text != edit.text:
        with contextlib.suppress(OSError):  # only a comment is left, which the next upgrade writes
            edit.save()
    return True
