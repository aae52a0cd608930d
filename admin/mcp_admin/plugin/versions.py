"""The versions of a plugin lie side by side, and its name is a link to one of them:

    NAME -> .versions/NAME/3-1.2.0/app       (or NAME.so -> .../plugin.so)
    .versions/NAME/3-1.2.0/record.json       where it came from, and what it listed
    .versions/NAME/3-1.2.0/previous -> ../2-1.1.0

Only root and the profiles can enter .versions, so the jail builder need not walk over what is there."""

import contextlib
import errno
import json
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..system import kernel, processes
from ..system.config import PLUGIN_DIR, UID_OF
from ..system.files import ACL, UNFINISHED, remove_trees, replace_file
from ..system.roots_own import FIRST_CHANGEABLE, UNLESS_CLOSED, is_only_roots, need_only_roots
from ..system.run import run
from ..system.terminal import AS_BEFORE, Failure, sudo
from ..system.user_paths import Closed, opened
from . import manifest
from .listing import Listing
from .plugins import library_path, manifest_path, tree_path

STORE = PLUGIN_DIR / ".versions"
# Format 1 kept the files that an upgrade replaced here, and built in the other.
OLD_FOLDERS = PLUGIN_DIR / ".previous", PLUGIN_DIR / ".staging"
TREE, LIBRARY, RECORD = "app", "plugin.so", "record.json"
START_NAME = ".mcp-start"
START = f"/app/{START_NAME}"
# A folder that `add` did not fill has another name, so that it is still walked.
ADOPTED = "adopted"
ADD_AGAIN = f"add it again, {AS_BEFORE}"


@dataclass(frozen=True)
class Record:
    origin: str = ""
    version: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    listing: Listing | None = None  # None if it was not tried
    manifest_digest: str = ""  # of the one that it was listed under, if with its grants
    tools: dict[str, Any] | None = None  # format 2 has these, by name, and no listing
    source_digest: str = ""  # of a source on this host, before it was built
    source_owners: list[int] | None = None

    def is_matched_by(self, listing: Listing) -> bool:
        """As far as it was recorded."""
        if self.listing:
            return listing.entries() == self.listing.entries()
        return set(self.tools or ()) <= {str(tool["name"]) for tool in listing.tools}


def open_store(folder: Path) -> None:
    """Without ACLs everyone may enter, and each launch walks the files instead."""
    owner, user, group, mask, other, nobody = 0x01, 0x02, 0x04, 0x10, 0x20, 0xFFFFFFFF
    entries = [(owner, 7, nobody), *((user, 1, uid) for uid in sorted(UID_OF.values()))]
    entries += [(group, 0, nobody), (mask, 1, nobody), (other, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    folder.mkdir(0o700, exist_ok=True)
    if run(["find", "-H", folder, *FIRST_CHANGEABLE, *UNLESS_CLOSED]).output:
        return  # launches must go on walking, to refuse that file
    try:
        os.setxattr(folder, ACL, acl)
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
        folder.chmod(0o755)


def need_trusted_store(name: str) -> None:
    for folder in (STORE, *OLD_FOLDERS):
        need_only_roots(folder)
    need_only_roots(STORE / name, "[0-9]*", f"[0-9]*/{RECORD}")


def link_path(name: str) -> Path | None:
    return next((path for path in (tree_path(name), library_path(name)) if os.path.lexists(path)), None)


def has_files(name: str) -> bool:
    return tree_path(name).exists() or library_path(name).exists()


def current(name: str) -> Path | None:
    """The version's folder, or None for a plugin that is not in the store."""
    link = link_path(name)
    target = PLUGIN_DIR / link.readlink() if link and link.is_symlink() else None
    return target.parent if target and target.parent.parent == STORE / name else None


def previous(name: str) -> Path | None:
    """Format 2 kept one link for the plugin, beside its versions."""
    version = current(name)
    for link in (version / "previous", STORE / name / "previous") if version else ():
        if link.is_symlink():
            return STORE / name / link.readlink().name if link.is_dir() else None
    return None


def files_of(version: Path) -> Path:
    return next(filter(Path.exists, (version / TREE, version / LIBRARY, version / ADOPTED)), version / TREE)


def installed_files(name: str) -> Path | None:
    """A stand-in hides their real path from the launcher, so that path is checked here."""
    if not (link := link_path(name)):
        return None
    if not link.exists():
        raise Failure(f"the files of {name} are lost; {ADD_AGAIN}")
    with contextlib.suppress(Closed), opened(link, trusts_roots_links=True) as files:
        if not files.reader:
            return files.path
    fix = sudo("mcp-admin", "add", name, "SOURCE")
    raise Failure(f"a user other than root can change {link}; install a copy with {fix}")


def read_record(version: Path) -> Record | None:
    """None if it is lost, damaged or not root's alone."""
    if not is_only_roots(version / RECORD):
        return None
    try:
        found = json.loads((version / RECORD).read_text())
        found.pop("had_grants", None)  # some records have it
        return Record(**found | {"listing": found.get("listing") and Listing(**found["listing"])})
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return None


def installed_record(name: str) -> Record:
    """Format 1 noted only the source and the version. No more is left if a restore has skipped the store."""
    if (version := current(name)) and (record := read_record(version)):
        return record
    origin, number = manifest.origin_and_version(name)
    return Record(origin, number if origin and number.isascii() and "/" not in number else "unknown")


def is_whole(name: str) -> bool:
    """It is not after a killed first add, a restore that skipped a part, or a link that was changed by hand."""
    link, version = link_path(name), current(name)
    return bool(link and link.exists() and (not link.is_symlink() or (version and read_record(version))))


def has_lost_manifest(name: str) -> bool:
    is_added = current(name) or os.path.lexists(tree_path(name) / START_NAME)
    return bool(is_added) and not os.path.lexists(manifest_path(name))


def need_manifest(name: str) -> None:
    """One that had only what a change writes would lack every restriction."""
    if has_lost_manifest(name):
        raise Failure(f"the manifest of {name} is lost; {ADD_AGAIN}")


def write_record(version: Path, record: Record) -> None:
    """Its options may hold a secret."""
    replace_file(version / RECORD, json.dumps(asdict(record)).encode(), 0o600)


@contextlib.contextmanager
def staging(name: str) -> Iterator[Path]:
    """An empty folder that only root can enter. Unless it is shelved, nothing is left of it."""
    stage = STORE / name / ".staging"
    open_store(STORE)
    remove_trees(stage)
    # Until its link leads to a version, there is no telling which of the earlier ones are wanted.
    earlier = set(stage.parent.glob("*"))
    if current(name) and has_files(name):
        clear_unused(name, set())  # a killed upgrade's files take room
    stage.mkdir(0o700, parents=True)
    try:
        yield stage
    finally:
        remove_trees(stage)  # the jail of a trial that was killed may not have let go of it yet
        clear_unused(name, set() if current(name) and has_files(name) else earlier)


def shelve(folder: Path, record: Record) -> Path:
    """Gives a finished folder its number, and its name. The link may lead to one that is lost."""
    known = filter(None, (*folder.parent.iterdir(), current(folder.parent.name)))
    taken = [int(found[1]) for one in known if (found := re.match(r"(\d+)-", one.name))]
    version = folder.parent / f"{max(taken, default=0) + 1}-{record.version}"
    write_record(folder, record)
    folder.chmod(0o755)
    kernel.sync_file_system(folder)
    return folder.rename(version)


def places_of(name: str) -> list[Path]:
    return [tree_path(name), library_path(name), STORE / name, *(folder / name for folder in OLD_FOLDERS)]


def put_link(place: Path, target: Path) -> None:
    """In one step."""
    new_link = place.with_name(f".{place.name}.link{UNFINISHED}")
    new_link.unlink(missing_ok=True)
    new_link.symlink_to(target)
    new_link.replace(place)


def activate(name: str, version: Path, old_record: Record) -> None:
    """The last step changes what a launch gets and what a rollback gives, both at once.
    Real files in the place of the link become a version too, which `old_record` describes."""
    files = files_of(version)
    link = tree_path(name) if files.is_dir() else library_path(name)
    before = current(name) if link.exists() else previous(name)  # if its files are lost
    adopts = link.exists() and not link.is_symlink()
    if adopts:
        folder = STORE / name / ".adopting"
        remove_trees(folder)
        folder.mkdir()
        before = shelve(folder, old_record)
    if before and before != version:
        put_link(version / "previous", Path("..", before.name))
    if before and adopts:
        place = before / (ADOPTED if link.is_dir() else LIBRARY)
        put_link(place, files.relative_to(PLUGIN_DIR))
        kernel.exchange(place, link)
    else:
        put_link(link, files.relative_to(PLUGIN_DIR))


def clear_unused(name: str, wanted: set[Path]) -> None:
    """Keeps the current version, the one before, and any that a running server has."""
    in_use, version = processes.code_in_use(), current(name)
    kept = {version, previous(name), *wanted}
    if version and not (version / "previous").is_symlink():
        kept.add(STORE / name / "previous")
    unused = [
        one
        for one in (STORE / name).iterdir()
        if one not in kept and not any(f"/{name}/{one.name}/" in path for path in in_use)
    ]
    if version and has_files(name):
        old = [folder / name for folder in OLD_FOLDERS]
        unused += [one for one in old if not any(path.endswith(f"/{one.parent.name}/{name}") for path in in_use)]
    remove_trees(*unused)
    with contextlib.suppress(OSError):
        (STORE / name).rmdir()
