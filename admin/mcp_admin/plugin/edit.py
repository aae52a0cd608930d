"""A manifest that is being changed. Lines that are not asked for stay as they are, comments too."""

import codecs
import hashlib
import os
import re
import stat
from dataclasses import dataclass

from ..system.files import others_can_read, replace_file
from ..system.terminal import Failure, Misuse, say, shell_word
from . import manifest
from .manifest import Manifest, Refused
from .plugins import manifest_path

INSTANCE_KEYS = "instance-share", "ro-instance-share"
WORKSPACE_KEYS = "bind", "ro-bind", "socket", "share", "ro-share", *INSTANCE_KEYS
PROJECT_KEYS = "project", "ro-project"
SHARE_KEYS = "share", "ro-share", *PROJECT_KEYS, *INSTANCE_KEYS  # the mounter acts on these
GIT_KEYS = "git-name", "git-email", "git-ignore"
REPEATING_KEYS = *WORKSPACE_KEYS, *PROJECT_KEYS, "env", "host", "listen", "scratch", "protect", "git-ignore", "arg"
SIZE_KEYS = "memory-mb", "processes", "open-files", "file-size-mb", "tmp-mb", "state-mb"
PACE_KEYS = "cpu-seconds", "timeout-seconds", "nice", "cpu-percent", "io-read-mbps", "io-write-mbps"
LOG_KEYS = "log-lines-per-second", "log-line-bytes"
LIMIT_KEYS = *SIZE_KEYS, *PACE_KEYS, *LOG_KEYS
SINGLE_KEYS = "profiles", "command", "state", "proxy", "callers", "git-name", "git-email", *LIMIT_KEYS


@dataclass(frozen=True)
class Line:
    text: bytes
    key: str = ""  # nothing for a comment
    value: str = ""
    is_new: bool = False


def written(key: str, value: str) -> str:
    """The line that means just that."""
    if re.search(r"[\r\n]", value):
        raise Misuse(f"a manifest cannot hold a line break ({key})")
    if value != value.strip(" \t"):
        raise Misuse(f"a manifest cannot hold a value that starts or ends with a space ({key})")
    sign = ":=" if re.search("[\"'#]", value) else "="
    return f"{key} {sign} {value}"


def subject(key: str, value: str) -> tuple[str, str]:
    """Of two settings with one subject, the later replaces the earlier."""
    if key in WORKSPACE_KEYS:
        return "place", value.rpartition(":")[2].rstrip("/")
    if key in PROJECT_KEYS:
        return "tree", value.rstrip("/")
    if key == "protect":
        return key, value.removeprefix("./").rstrip("/")
    if key == "env":
        return key, value.partition("=")[0].strip()
    if key == "host":
        return key, str(manifest.host_of(value) or value)
    return key, value.rstrip("/") if key in REPEATING_KEYS else ""


class ManifestEdit:
    def __init__(self, name: str, text: bytes = b"") -> None:
        self.name = name
        try:
            settings = {one.line: one for one in manifest.parse(text, name).settings} if text else {}
        except Refused as fault:
            raise Failure(f"the manifest would be refused: {fault}") from None
        texts = text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").split(b"\n") if text else []
        self.lines = [
            Line(line, settings[number].key, settings[number].value) if number in settings else Line(line)
            for number, line in enumerate(texts, 1)
        ]
        self.lines_as_read = tuple(self.lines)

    @classmethod
    def read(cls, name: str) -> "ManifestEdit":
        return cls(name, manifest.read_text(name) or b"")

    def has(self, key: str) -> bool:
        return any(line.key == key for line in self.lines)

    def matching(self, key: str, value: str) -> list[Line]:
        keys = next((keys for keys in (WORKSPACE_KEYS, PROJECT_KEYS) if key in keys), (key,))
        alike = [line for line in self.lines if line.key in keys]
        return [line for line in alike if subject(line.key, line.value) == subject(key, value)]

    def replace(self, old: list[Line], key: str, values: list[str]) -> None:
        """The new lines go where the first old one was."""
        place = self.lines.index(old[0]) if old else len(self.lines)
        self.lines = [line for line in self.lines if line not in old]
        self.lines[place:place] = [Line(os.fsencode(written(key, value)), key, value, True) for value in values]

    def put(self, key: str, value: str) -> None:
        self.replace(self.matching(key, value), key, [value])

    def put_first(self, key: str, value: str) -> None:
        self.put(key, value)
        self.lines.sort(key=lambda line: line.key != key)

    def put_unless_there(self, key: str, value: str) -> None:
        if not self.matching(key, value):
            self.put(key, value)

    def put_all(self, key: str, values: list[str]) -> None:
        self.replace([line for line in self.lines if line.key == key], key, values)

    def remove(self, key: str, value: str | None) -> bool:
        """A workspace may be named by either of its paths."""
        old = [line for line in self.lines if line.key == key]
        if value is not None:
            named = self.matching(key, value) if key in REPEATING_KEYS else []
            is_workspace = key in WORKSPACE_KEYS
            old = [
                line
                for line in old
                if line in named
                or line.value == value
                or (is_workspace and line.value.partition(":")[0].rstrip("/") == value.rstrip("/"))
            ]
        self.replace(old, key, [])
        return bool(old)

    def note(self, mark: str, text: str) -> None:
        """Keeps one comment that starts with the mark, or none if there is no text."""
        note = Line(os.fsencode(mark + re.sub(r"[\r\n]", "?", text)))
        self.lines = [line for line in self.lines if line == note or not line.text.startswith(mark.encode())]
        if text and note not in self.lines:
            self.lines.append(note)

    @property
    def text(self) -> bytes:
        return b"".join(line.text + b"\n" for line in self.lines)

    @property
    def digest(self) -> str:
        """Comments do not count."""
        return hashlib.sha256(b"\n".join(line.text for line in self.lines if line.key)).hexdigest()

    @property
    def new_subjects(self) -> set[tuple[str, str]]:
        return {subject(line.key, line.value) for line in self.lines if line.is_new}

    def options_to_unset(self, workspace: Line) -> str:
        place = subject(workspace.key, workspace.value)[1]
        protects = [line for line in self.lines if line.key == "protect" and workspace.key not in PROJECT_KEYS]
        inner = [line for line in protects if line.value.startswith(f"{place}/")]
        return " ".join(shell_word(f"--unset={line.key}={line.value}") for line in (workspace, *inner))

    def refusal(self, cause: str) -> Failure:
        """A line that is not in the file yet is named by the option that asked for it."""
        place = re.match(rf"{re.escape(str(manifest_path(self.name)))}:(\d+): ", cause)
        if place and int(place[1]) <= len(self.lines):
            line = self.lines[int(place[1]) - 1]
            if line.is_new:
                cause = f"--{line.key}: {cause[place.end() :]}"
            # A folder that is gone must not hold up a change.
            elif line.key in (*WORKSPACE_KEYS, *PROJECT_KEYS, "protect"):
                cause += f"; set takes that line away with {self.options_to_unset(line)} beside any other --unset"
        return Failure(f"the manifest would be refused: {cause}")

    def parsed(self) -> Manifest:
        try:
            return manifest.parse(self.text, self.name)
        except Refused as fault:
            raise self.refusal(str(fault)) from None

    def save(self) -> None:
        """It keeps its owner and mode, unless others could then read a value that is new in it."""
        path = manifest_path(self.name)
        if not path.exists():
            replace_file(path, self.text, 0o600)
            return
        old = path.stat()
        mode = stat.S_IMODE(old.st_mode)
        has_new_value = any(line.is_new and line.key == "env" and "=" in line.value for line in self.lines)
        if has_new_value and others_can_read(path):
            say(f"{path} now holds the value of a variable, so only root may read it")
            mode = 0o600
        replace_file(path, self.text, mode, (old.st_uid, old.st_gid))
