"""A user whose config was imported has chosen that plugin's source, so it is not read as root."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ..plugin import manifest, plugins, transaction, versions
from ..plugin.edit import ManifestEdit
from ..system.run import is_operator, unless_root
from ..system.terminal import Declined, Failure, say
from . import source
from .request import Request


def note_unless_known(name: str, uid: int) -> None:
    """Only a comment changes, so no share is mounted afresh."""
    if not uid or manifest.importer(name):
        return
    edit = ManifestEdit.read(name)
    edit.note(manifest.IMPORTER_MARK, str(uid))
    edit.parsed()  # it may now be too long
    transaction.log("set", edit, edit, "options")
    try:
        edit.save()
    except OSError:
        transaction.log("set", edit, edit, "undone")
        raise


def is_stranger(uid: int) -> bool:
    return not is_operator(unless_root(uid))


def remind(uid: int) -> None:
    """Beside any fix, as many send the operator to an add, which knows nothing of that user."""
    if is_stranger(uid):
        say(f"to add by hand anything that uid {uid} has named, give --imported-for={uid}")


@contextlib.contextmanager
def reminding(name: str, importer: int = 0) -> Iterator[None]:
    uid = importer or manifest.importer(name)
    try:
        yield
    except Failure as fault:
        if not isinstance(fault, Declined):
            remind(uid)
        raise


def check_name(request: Request) -> None:
    """The importer chose the entry's title, which may be the name of a plugin with another user's grants."""
    name, uid = request.name, request.importer
    if not uid or not plugins.exists(name) or versions.has_lost_manifest(name):
        return
    noted = manifest.importer(name)
    owners = {noted} if noted else set(manifest.read(name).callers)
    if owners != {uid}:
        raise Failure(f"{name} is not that user's plugin; choose another name")


def with_noted_reader(request: Request) -> Request:
    """For an add over an imported plugin, under its lock."""
    uid = manifest.importer(request.name)
    if not request.source.path or request.options.imported_for or not is_stranger(uid):
        return request
    say(f"{request.name} was imported for uid {uid}, so this is read as them, unless you add --imported-for=root")
    return replace(request, source=source.parse(request.source.text, unless_root(uid)))
