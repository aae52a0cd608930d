"""One client's config. It is read and written as its user."""

import codecs
import contextlib
import json
import os
import stat
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..system import bounds
from ..system.config import UID_OF
from ..system.files import replace_file
from ..system.run import User, unless_root
from ..system.terminal import Failure
from ..system.user_paths import Closed, acting_as, opened, read_limited
from ..system.writers import other_writers
from . import jsonc
from .formats import CLIENTS

MAX_MB = 16
BACKUP_SUFFIX = ".before-mcp-launcher"
MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}

Place = tuple[str, ...]  # the keys that lead to an entry
Start = tuple[str, list[str]]  # its command and arguments


def dig(table: object, place: Place) -> dict[str, Any]:
    for key in place:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def edit_json(text: str, changes: dict[Place, Start]) -> str:
    top, edits = jsonc.parse(text), []
    for place, (command, arguments) in changes.items():
        entry = top
        for key in place:
            entry = entry.members[key]
        old, listed = entry.members["command"], json.dumps(arguments, ensure_ascii=False)
        if "args" in entry.members:
            edits.append((entry.members["args"].start, entry.members["args"].end, listed))
        edits.append(
            (old.start, old.end, json.dumps(command) + ("" if "args" in entry.members else f', "args": {listed}'))
        )
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def edit_toml(text: str, changes: dict[Place, Start]) -> str:
    try:
        import tomlkit
    except ImportError:
        raise Failure("editing TOML needs Python's tomlkit; install python3-tomlkit") from None
    try:
        document = tomlkit.loads(text)
    except tomlkit.exceptions.TOMLKitError:  # it refuses some valid files, which then count as not editable
        return text
    for place, (command, arguments) in changes.items():
        entry: Any = document
        for key in place:
            entry = entry[key]
        entry["command"], entry["args"] = command, arguments
    edited = str(tomlkit.dumps(document))
    return edited.replace("\r\n", "\n").replace("\n", "\r\n") if "\n" not in text.replace("\r\n", "") else edited


@dataclass(frozen=True)
class Config:
    path: Path  # with no link in it
    user: User
    data: bytes
    mode: int
    is_toml: bool
    identity: tuple[int, ...] = ()  # of the file that was read

    @property
    def mark(self) -> bytes:
        return next(mark for mark in MARKS if self.data.startswith(mark))

    @property
    def text(self) -> str:
        return self.data.removeprefix(self.mark).decode(MARKS[self.mark])

    def values(self) -> object:
        try:
            with bounds.parsing(self.path):
                return tomllib.loads(self.text) if self.is_toml else jsonc.parse(self.text).value
        except UnicodeError:
            raise Failure(f"{self.path} has a stray byte; save it as UTF-8") from None
        except json.JSONDecodeError as error:
            raise Failure(f"{self.path}:{error.lineno}: {error.msg}; mend it, and try again") from None
        except (ValueError, RecursionError) as error:
            raise Failure(f"{self.path}: {error}; mend it, and try again") from None

    def entries(self) -> dict[Place, dict[str, Any]]:
        top = self.values()
        tables: list[Place] = [(key,) for key in dict.fromkeys(client.key for client in CLIENTS.values())]
        tables += [("projects", project, "mcpServers") for project in dig(top, ("projects",))]
        return {(*table, name): dig(top, (*table, name)) for table in tables for name in dig(top, table)}

    def edited(self, changes: dict[Place, Start]) -> "Config":
        text = self.text
        with contextlib.suppress(RecursionError), bounds.parsing(self.path):  # it then fails the comparison below
            text = (edit_toml if self.is_toml else edit_json)(text, changes) if changes else text
        result = replace(self, data=self.mark + text.encode(MARKS[self.mark], "backslashreplace"))
        wanted = {
            place: entry | ({"command": changes[place][0], "args": changes[place][1]} if place in changes else {})
            for place, entry in self.entries().items()
        }
        if result.entries() != wanted:
            raise Failure(f"{self.path} cannot be edited without harm; use 'mcp-admin client-config', by hand")
        return result

    @property
    def backup_path(self) -> Path:
        return self.path.with_name(self.path.name + BACKUP_SUFFIX)

    def backup(self) -> "Config | None":
        """Nobody has named it, so a link there must not choose what is put into the config."""
        with acting_as(self.user):
            if self.backup_path.is_symlink():
                raise Failure(f"{self.backup_path} is a link, so it is no copy of ours; delete it")
            exists = self.backup_path.exists()
        found = read(self.backup_path, self.user, self.is_toml) if exists else None
        if found and found.path != self.backup_path:
            raise Failure(f"{self.path} has just been changed; try again")
        return found

    @contextlib.contextmanager
    def own_folder(self) -> Iterator[Path]:
        """As its user, and by descriptor: a plugin or another user may swap a folder on its path for a link."""
        with acting_as(self.user), contextlib.ExitStack() as stack:
            descriptor = os.open(self.path.parent, os.O_PATH | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            folder = Path(f"/proc/self/fd/{descriptor}")
            try:
                if identity_of((folder / self.path.name).lstat()) != self.identity:
                    raise Failure(f"{self.path} has just been changed; try again")
                yield folder
            except OSError as error:
                error.filename = str(error.filename or folder).replace(str(folder), str(self.path.parent), 1)
                raise

    def write(self, path: Path, mode: int) -> None:
        """Within own_folder. It keeps its group, or else is closed to the one that it gets."""
        gid = path.lstat().st_gid if os.path.lexists(path) else self.user.gid
        if self.user.uid != 0 and gid not in (self.user.gid, *self.user.groups):
            gid, mode = self.user.gid, mode & ~stat.S_IRWXG
        replace_file(path, self.data, mode, (-1, gid))


def identity_of(file: os.stat_result) -> tuple[int, ...]:
    return file.st_dev, file.st_ino, file.st_ctime_ns


def read(path: Path, user: User, is_toml: bool | None = None) -> Config:
    """A link is followed, as many keep their settings elsewhere, but only to a file of the user's own."""
    if user.uid in UID_OF.values():
        raise Failure(f"a plugin wrote {path}, or linked it to another's file; import a config of a user's")
    try:
        with opened(path, unless_root(user.uid), trusts_roots_links=True) as file:
            real, found = file.path, file.status
            is_theirs = stat.S_ISREG(found.st_mode) and found.st_uid == user.uid
            if user.uid == 0 and file.writer:  # that user could choose its servers, or where it is written
                raise Failure(f"{path} is root's, but a user can change it; import a copy that is that user's")
            if is_theirs and other_writers(file.handle, user):  # it may be any file of theirs, with a hard link
                raise Failure(f"others can write {real}; have its user check it, and import a copy of their own")
            if file.link and file.reader and file.reader.uid != user.uid:
                raise Failure(f"{path} leads to {real} by a path that others can change; name that if you mean it")
            data = read_limited(file, MAX_MB << 20, path) if is_theirs else None
    except (Closed, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else "Permission denied"
        raise Failure(f"uid {user.uid} cannot read {path}: {cause}; name a config of theirs") from None
    if data is None:
        raise Failure(f"{path} is not a plain file of uid {user.uid}'s own; name a config of theirs")
    is_toml = path.suffix.lower() == ".toml" if is_toml is None else is_toml
    return Config(real, user, data, stat.S_IMODE(found.st_mode), is_toml, identity_of(found))
