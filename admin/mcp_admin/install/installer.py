"""Adding a plugin, from the request to the swap. Until that last step nothing has changed."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..plugin import folder_remarks, manifest, plugins, staging, transaction, versions
from ..plugin.change import check_and_commit, warn_of_hosts
from ..plugin.edit import ManifestEdit
from ..plugin.grants import Grants
from ..plugin.scratch import make_scratch_folders
from ..plugin.versions import START, Record
from ..system.files import digest, refuse_mounts
from ..system.roots_own import is_wholly_roots
from ..system.run import NOBODY
from ..system.terminal import Failure, sudo
from . import build, home_reuse, known
from .known import Known
from .request import Consent, Request, options_among
from .review import DryRunOver, Review
from .runtime_copy import with_runtime
from .source import Kind


def existing_manifest(name: str, needs_command: bool) -> ManifestEdit:
    """A manifest that was written beforehand may have `arg` lines, and leave the command to us."""
    text = manifest.read_text(name) or b""
    if needs_command and text and not re.search(rb"(?im)^(\xef\xbb\xbf)?\s*command\s*:?=", text):
        text = text.removesuffix(b"\n") + f"\ncommand = {START}\n".encode()
    return ManifestEdit(name, text)


def add_first_lines(edit: ManifestEdit, request: Request, server: Known) -> None:
    """For a plugin that has no files yet. What the operator has written already comes first."""
    edit.put_unless_there("state", "yes")
    if request.importer:  # and not whoever owns the folder that the importer has put at a share's path
        edit.put_unless_there("callers", str(request.importer))
    # A native plugin's folder has no start script that could show it its files anywhere else.
    if request.source.kind == Kind.LIBRARY or not request.source.is_native:
        edit.put_unless_there("env", "PWD=/tmp")
    for line in server.settings:
        key, _, value = line.partition(" = ")
        edit.put_unless_there(key, value)


def edited_manifest(request: Request, server: Known, version: str = "") -> ManifestEdit:
    """A new manifest, or the operator's with only what the command line asks for changed."""
    needs_command = not request.source.is_native
    edit = existing_manifest(request.name, needs_command)
    is_first = not versions.link_path(request.name) or versions.has_lost_manifest(request.name)
    is_new = is_first and not edit.lines
    if is_first:
        add_first_lines(edit, request, server)
    if needs_command:
        edit.put_unless_there("command", START)
    elif edit.remove("command", START) and edit.has("arg") and request.grants.arguments is None:
        raise Failure("a native plugin takes no arguments; end the command with -- to drop them", advises_option=True)
    request.grants.apply(edit)
    if is_new and not request.grants.values("profiles"):
        edit.put_first("profiles", manifest.usual_profile("", edit.parsed()))
    if request.importer:
        edit.note(manifest.IMPORTER_MARK, str(request.importer))
    if version:
        edit.note(manifest.ORIGIN_MARK, f"{request.source.origin} {version}")
    return edit


def check_kind(request: Request) -> None:
    is_library = request.source.kind == Kind.LIBRARY
    other = plugins.tree_path(request.name) if is_library else plugins.library_path(request.name)
    if other.is_symlink() or other.exists():
        fix = f"run {sudo('mcp-admin', 'remove', request.name)}, which deletes its grants too, and add it afresh"
        if request.is_upgrade:  # an add would not ask, whoever has done that
            fix = f"{request.source.origin} has been replaced, so find out by whom, and put back what was there"
        raise Failure(f"{other} is another kind of plugin; {fix}")


def check_early(edit: ManifestEdit, request: Request) -> None:
    """A manifest that the launcher would refuse should not cost a download first."""
    if request.source.kind == Kind.LIBRARY:
        staging.check(edit, None)
        return
    empty = staging.WORK / "empty"
    empty.mkdir()
    make_scratch_folders(edit, empty)
    staging.check(edit, empty)


def with_earlier_runtime(request: Request) -> Request:
    prefixes = versions.installed_record(request.name).options.get("runtime_prefixes", [])
    return replace(request, options=replace(request.options, runtime_prefixes=prefixes))


def recorded_options(request: Request, old: Record) -> dict[str, Any]:
    """An upgrade that skips its trial does not decide that for the next."""
    no_trial = bool(old.options.get("no_trial")) if request.is_upgrade else request.options.no_trial
    options = replace(request.options, link_name=request.source.link_name, no_trial=no_trial)
    if reader := request.source.reader:
        groups, uids = (reader.groups, reader.stands_for) if reader.uid == NOBODY.uid else ((), ())
        options = replace(options, reader=reader.uid, reader_groups=list(groups), reader_uids=sorted(uids))
    return asdict(options)


def has_nothing_new(request: Request, files: Path, record: Record, old: Record) -> bool:
    """A plain upgrade leaves a release as it is, although that might now get newer dependencies."""
    installed = versions.current(request.name)
    if not versions.has_files(request.name):
        return False
    if installed and not is_wholly_roots(versions.files_of(installed)):
        return False
    is_same_part = record.origin.partition("#")[2] == old.origin.partition("#")[2]
    is_same_release = request.source.kind != Kind.FOLDER and record.version == old.version and is_same_part
    if is_plain_upgrade(request) and is_same_release and options_among(record.options) == options_among(old.options):
        return True
    return installed is not None and digest(files) == digest(versions.files_of(installed))


def is_plain_upgrade(request: Request) -> bool:
    return request.is_upgrade and request.grants == Grants()


def build_and_review(request: Request, server: Known, edit: ManifestEdit, stage: Path) -> tuple[Path | None, Record]:
    """Returns no files if those that are installed will do."""
    old = versions.installed_record(request.name)
    review = Review(request, server, old)
    check_early(edit, request)
    review.check_build_variables()
    review.check_imported_source()
    review.check_runtime(edit.parsed().runtime)
    files, version = build.build(request, server, edit.parsed().runtime, stage, review.check_source)
    make_scratch_folders(edit, files)
    record = Record(request.source.origin, version, recorded_options(request, old))
    record = replace(record, source_digest=review.source_digest, source_owners=review.source_owners)
    if not has_nothing_new(request, files, record, old):
        return files, review.approve(edit, files, record)
    record = replace(record, version=old.version, tools=old.tools)
    record = replace(record, listing=old.listing, manifest_digest=old.manifest_digest)
    if not is_plain_upgrade(request):
        return None, review.approve(edit, files, record)
    if request.consent == Consent.DRY_RUN:
        raise DryRunOver(f"it would stay at {old.version}, unchanged")
    return None, record


def install(request: Request) -> tuple[Record, bool]:
    """Also returns whether the files or the manifest have changed. The request was made under the plugin's lock."""
    name, server = request.name, known.look_up(request.source)
    check_kind(request)
    refuse_mounts(*versions.places_of(name))
    had_homes = bool(plugins.homes(name))
    home_reuse.check(request)
    with versions.staging(name) as stage:  # by which `remove` knows that a killed add has left something
        request = with_runtime(request) if request.runtime else with_earlier_runtime(request)
        edit = edited_manifest(request, server)
        known.suggest(server, edit.parsed())
        if request.command != "import":
            warn_of_hosts(edit)
        with staging.workshop():
            files, record = build_and_review(request, server, edit, stage)
        if not had_homes:  # a launch during the build may have made one
            home_reuse.check(request)
        # Afresh, as the operator may have edited the manifest during the build.
        edit = edited_manifest(request, server, record.version)
        before = transaction.as_saved(name).parsed() if versions.link_path(name) else manifest.Manifest()
        operation = "upgrade" if request.is_upgrade else "add"
        if files:
            has_changed = check_and_commit(operation, edit, version=versions.shelve(stage, record))
        else:
            has_changed = check_and_commit(operation, edit, record=record)
    home_reuse.remember_origin(name)
    if request.command == "import":  # it takes no --profile, so the fix is a `set`
        warn_of_hosts(edit)
    folder_remarks.point_out(edit, before)
    return record, has_changed
