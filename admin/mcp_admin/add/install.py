"""Adding a plugin, from the request to the swap. Until that last step nothing has changed."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from .. import folders, manifest, plugins, rehearsal, versions
from ..change import warn_of_hosts
from ..cli import STOP_SIGNALS
from ..draft import Draft
from ..files import remove_trees
from ..session import Json
from ..terminal import Failure, say
from ..versions import Record
from . import build, copying, known, succession
from .known import Known
from .request import Request
from .source import Kind
from .trial import try_plugin

START = "/app/.mcp-start"
LACKS_COMMAND = "arg needs a command"  # the words of helpers/brief.c


def existing_draft(name: str, needs_command: bool) -> Draft:
    """A manifest that was written beforehand may have `arg` lines, and leave the command to us."""
    text = manifest.read_text(name) or b""
    try:
        return Draft(name, text)
    except Failure as fault:
        if not needs_command or LACKS_COMMAND not in str(fault):
            raise
    return Draft(name, text.removesuffix(b"\n") + f"\ncommand = {START}\n".encode())


def add_first_lines(draft: Draft, request: Request, server: Known) -> None:
    """For a plugin that has no files yet. What the operator has written already comes first."""
    draft.put_unless_there("state", "yes")
    # A native plugin's folder has no start script that could show it its files anywhere else.
    if request.source.kind == Kind.LIBRARY or not request.source.is_native:
        draft.put_unless_there("env", "PWD=/tmp")
    for line in server.settings:
        key, _, value = line.partition(" = ")
        draft.put_unless_there(key, value)


def draft_manifest(request: Request, server: Known, version: str = "") -> Draft:
    """A new manifest, or the operator's with only what the command line asks for changed."""
    needs_command = not request.source.is_native
    draft = existing_draft(request.name, needs_command)
    is_new = not draft.lines and not versions.link_path(request.name)
    if not versions.link_path(request.name):
        add_first_lines(draft, request, server)
    if needs_command:
        draft.put_unless_there("command", START)
    request.grants.apply(draft)
    if is_new and not request.grants.values("profiles"):
        draft.put_first("profiles", manifest.usual_profile("", draft.meaning()))
    draft.note_origin(f"{request.source.origin} {version}")
    return draft


def check_kind(request: Request) -> None:
    is_library = request.source.kind == Kind.LIBRARY
    other = plugins.tree_path(request.name) if is_library else plugins.library_path(request.name)
    if other.is_symlink() or other.exists():
        raise Failure(f"{other} is another kind of plugin; run 'mcp-admin remove {request.name}' first")


def check_early(draft: Draft, request: Request) -> None:
    """A manifest that the launcher would refuse should not cost a download first."""
    if request.source.kind == Kind.LIBRARY:
        rehearsal.check(draft, None)
        return
    empty = rehearsal.WORK / "empty"
    empty.mkdir()
    copying.make_scratch_folders(draft.meaning(), empty)
    rehearsal.check(draft, empty)


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def switch(draft: Draft, version: Path) -> None:
    """The manifest goes first, so that the files are never there without their restrictions."""
    path, kept = plugins.manifest_path(draft.name), version.parent / ".manifest"
    origin, number = manifest.origin_and_version(draft.name)
    old_record = Record(origin, number if origin and number.isascii() and "/" not in number else "unknown")
    with undisturbed():
        remove_trees(kept)
        if path.exists():
            kept.hardlink_to(path)
        draft.save()
        try:
            versions.activate(draft.name, version, old_record)
        except OSError:
            kept.replace(path) if kept.exists() else path.unlink()
            raise


def tools_on_trial(request: Request, server: Known, draft: Draft, files: Path) -> dict[str, Json] | None:
    options = request.options
    if options.no_trial:
        say("not starting it, so whether it works is not known")
        return None
    variables = os.environ if request.variables is None else request.variables
    return try_plugin(draft, files, options.time_limit or server.time_limit, bool(options.time_limit), variables)


def build_and_try(request: Request, server: Known, draft: Draft, stage: Path) -> tuple[Path, Record]:
    check_early(draft, request)
    files, version = build.build(request, server, draft.meaning().runtime, stage)
    copying.make_scratch_folders(draft.meaning(), files)
    tools = tools_on_trial(request, server, draft, files)
    return files, Record(
        request.source.origin, version, asdict(replace(request.options, reader=request.source.reader)), tools
    )


def final_draft(request: Request, server: Known, files: Path, version: str) -> Draft:
    """Drafted again, as the operator may have edited the manifest during the build."""
    draft = draft_manifest(request, server, version)
    copying.make_scratch_folders(draft.meaning(), files)
    rehearsal.check(draft, files)
    return draft


def install(request: Request, approve: Callable[[Record], None] = lambda _: None, only_if_new: bool = False) -> Record:
    """`approve` sees the new version once it has been tried, and raises to keep it out."""
    name, server = request.name, known.look_up(request.source)
    with plugins.locked(name):
        if only_if_new and plugins.exists(name):
            raise Failure(f"there is a plugin {name} already; try again")
        check_kind(request)
        versions.check_replaceable(name)
        succession.check(request)
        draft = draft_manifest(request, server)
        known.suggest(server, draft.meaning())
        warn_of_hosts(draft)
        with versions.staging(name) as stage:
            with rehearsal.workshop():
                files, record = build_and_try(request, server, draft, stage)
                approve(record)
                draft = final_draft(request, server, files, record.version)
            switch(draft, versions.shelve(stage, record))
        folders.sync_shares(name)
        folders.point_out(draft)
    return record
