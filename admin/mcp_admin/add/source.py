"""Where a plugin comes from."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path, PurePosixPath

from ..registries import without_password
from ..terminal import Misuse

PACKAGE = r"[A-Za-z0-9][A-Za-z0-9._-]*"
NPM = re.compile(rf"((?:@{PACKAGE}/)?{PACKAGE})(@[A-Za-z0-9.*^~<>=+ -]+)?")
PYPI = re.compile(rf"({PACKAGE})(\[[A-Za-z0-9,._-]+\])?(==[A-Za-z0-9.*+!-]+)?")
FRAGMENT = re.compile(r"(?:(.*)&)?subdirectory=(.*)")


class Kind(Enum):
    NPM = auto()
    PYPI = auto()
    GIT = auto()
    LOCAL_GIT = auto()
    FOLDER = auto()
    EXECUTABLE = auto()
    LIBRARY = auto()


@dataclass(frozen=True)
class Source:
    kind: Kind
    location: str  # the package with its version, the URL with its password, or the path as given
    origin: str  # what to record: it means the same from any folder, and has no password
    identity: str  # the same for every version
    ref: str = ""
    subdirectory: str = ""

    @property
    def is_published(self) -> bool:
        return self.kind in (Kind.NPM, Kind.PYPI)


def parse_git(text: str) -> Source:
    location, _, fragment = text.partition("#")
    found = FRAGMENT.fullmatch(fragment)
    ref, subdirectory = (found[1] or "", found[2].strip("/")) if found else (fragment, "")
    if ref.startswith("-"):
        raise Misuse(f"'{ref}' is no branch, tag or commit")
    if ".." in PurePosixPath(subdirectory).parts:
        raise Misuse(f"subdirectory '{subdirectory}' leads out of the repository")
    location = "git:" + location if location.startswith("//") else location
    if re.match(r"(https?|git)://", location):
        kind, place = Kind.GIT, without_password(location)
    elif os.path.isdir(location := location.removeprefix("file://")):
        kind, place = Kind.LOCAL_GIT, os.path.realpath(location)
    else:
        raise Misuse("git: takes an https URL or a local repository; clone any other yourself first")
    identity = f"git:{place.rstrip('/').removesuffix('.git')}" + (f"#{subdirectory}" if subdirectory else "")
    return Source(kind, location, f"git:{place}" + (f"#{fragment}" if fragment else ""), identity, ref, subdirectory)


def is_program(path: Path) -> bool:
    """A download often lacks its executable bit."""
    try:
        with path.open("rb") as file:
            return file.read(4).startswith((b"\x7fELF", b"#!"))
    except PermissionError:
        return os.access(path, os.X_OK)


def parse_path(text: str) -> Source:
    path = Path(os.path.realpath(text))
    if not text or not path.exists():
        raise Misuse(f"there is no '{without_password(text)}'; for a package, start with npm:, pypi: or git:")
    if path.is_dir():
        return Source(Kind.FOLDER, text, str(path), str(path))
    if path.is_file() and text.endswith(".so"):
        return Source(Kind.LIBRARY, text, str(path), f"file:{os.path.basename(text)}")
    if path.is_file() and is_program(path):
        return Source(Kind.EXECUTABLE, text, str(path), f"file:{os.path.basename(text)}")
    raise Misuse(f"'{text}' is not a folder, a program or a .so file; for a script, give its folder and --entry")


def parse(text: str) -> Source:
    scheme, _, rest = text.partition(":")
    if scheme == "npm" and rest:
        if not (found := NPM.fullmatch(rest)):
            raise Misuse(f"'{text}' is not npm:PACKAGE[@VERSION]")
        return Source(Kind.NPM, rest, text, f"npm:{found[1]}")
    if scheme == "pypi" and rest:
        if not (found := PYPI.fullmatch(rest)):
            raise Misuse(f"'{text}' is not pypi:PACKAGE[==VERSION]")
        return Source(Kind.PYPI, rest, text, "pypi:" + re.sub(r"[-_.]+", "-", found[1]).lower())
    found_here = parse_git(rest) if scheme == "git" and rest else parse_path(text)
    if re.search(r"[\r\n]", found_here.origin):
        raise Misuse(f"'{text}' leads to a path with a line break in it; rename that")
    return found_here
