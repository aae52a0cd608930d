"""Where a plugin comes from."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path, PurePosixPath
from urllib.parse import unquote_to_bytes

from ..plugin.versions import LIBRARY
from ..system.passwords import without_password
from ..system.run import NOBODY, User
from ..system.terminal import Failure, Misuse
from ..system.user_paths import Closed, Opened, acting_as, opened
from .registries.settings import is_url

PACKAGE = r"[A-Za-z0-9][A-Za-z0-9._-]*"
NPM = re.compile(rf"((?:@{PACKAGE}/)?{PACKAGE})(@[A-Za-z0-9.*^~<>=+ -]+)?")
PYPI = re.compile(rf"({PACKAGE})(\[[A-Za-z0-9,._-]+\])?(==[A-Za-z0-9.*+!-]+)?")
# Never tried as a path, which a message would repeat with its password.
URL = re.compile(r"(?!file:)[A-Za-z][\w+.:-]*://")
FRAGMENT = re.compile(r"(?:(.*)&)?subdirectory=(.*)")
NO_REPOSITORY = "git: takes an https URL or a local repository; clone any other yourself first"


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
    path: Path | None = None  # of one on this host, with no link in it
    named_by: User | None = None  # the user who named it, if that was not the operator
    reader: User | None = None  # whom to read `path` as in future, as that no longer shows who led us there
    is_native: bool = False
    link_name: str = ""  # of one file, if it was named by a link; a program may go by that name
    text: str = field(default="", compare=False, repr=False)  # as it was given, if it is a path or a repository

    @property
    def is_published(self) -> bool:
        return self.kind in (Kind.NPM, Kind.PYPI)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Opened]:
        with opened(self.location, self.named_by) as found:
            if found.path != self.path:
                raise Failure(f"{self.location} has just come to mean {found.path}; find out who changed it")
            yield found


def found_on_host(kind: Kind, location: str, found: Opened, named_by: User | None) -> Source:
    reader = found.reader if found.reader and found.link else named_by
    return Source(kind, location, str(found.path), str(found.path), path=found.path, named_by=named_by, reader=reader)


def path_in(location: str) -> str:
    """Only a URL can spell a # in a path."""
    path = location.removeprefix("file://")
    return os.fsdecode(unquote_to_bytes(path)) if path != location and "%23" in path else path


def ref_and_subdirectory(fragment: str) -> tuple[str, str]:
    found = FRAGMENT.fullmatch(fragment)
    return (found[1] or "", found[2]) if found else (fragment, "")


def with_rest_of(recorded: str, named: str) -> str:
    """A repository keeps its ref and its subdirectory, each unless another is named."""
    if not named.startswith("git:") or not recorded.startswith("git:"):
        return named
    location, _, fragment = named.partition("#")
    pairs = zip(ref_and_subdirectory(fragment), ref_and_subdirectory(recorded.partition("#")[2]), strict=True)
    ref, subdirectory = (new or old for new, old in pairs)
    fragment = "&".join(filter(None, (ref, subdirectory and f"subdirectory={subdirectory}")))
    return f"{location}#{fragment}" if fragment else location


def recorded_path(origin: str) -> Path | None:
    """None unless it is on this host."""
    path = path_in(origin.removeprefix("git:").partition("#")[0]) if origin.startswith("git:") else origin
    return Path(path) if re.match("/(?!/)", path) else None


def check_url(location: str, fragment: str) -> None:
    if not re.match(r"(https?|git)://", location):
        raise Misuse(NO_REPOSITORY)
    if not is_url(location, ("http", "https", "git")) or ("@" in fragment and location.count("/") == 2):
        raise Misuse("git: has a URL that cannot be read; in a password, write a character such as # as %23")


def parse_git(text: str, named_by: User | None) -> Source:
    location, _, fragment = text.partition("#")
    ref, subdirectory = ref_and_subdirectory(fragment)
    subdirectory = subdirectory.strip("/")
    location = "git:" + location if location.startswith("//") else location
    if is_remote := URL.match(location):
        check_url(location, fragment)  # first, as the fragment may be the rest of a password
    if ref.startswith("-"):
        raise Misuse(f"'{ref}' is no branch, tag or commit")
    if ".." in PurePosixPath(subdirectory).parts:
        raise Misuse(f"subdirectory '{subdirectory}' leads out of the repository")
    if is_remote:
        source = Source(Kind.GIT, location, without_password(location), "")
    else:
        try:
            with opened(location := path_in(location), named_by) as repository:
                source = found_on_host(Kind.LOCAL_GIT, location, repository, named_by)
                if "#" in source.origin:  # read back, that would be another path and a ref
                    source = replace(source, origin=repository.path.as_uri())
        except (FileNotFoundError, NotADirectoryError):
            raise Misuse(NO_REPOSITORY) from None
    repository_name = source.origin if source.path else source.origin.rstrip("/").removesuffix(".git")
    identity = f"git:{repository_name}" + (f"#{subdirectory}" if subdirectory else "")
    origin = f"git:{source.origin}" + (f"#{fragment}" if fragment else "")
    return replace(source, origin=origin, identity=identity, ref=ref, subdirectory=subdirectory)


def examine(text: str, found: Opened, named_by: User | None, name: str) -> Source:
    if stat.S_ISDIR(found.status.st_mode):
        with acting_as(found.reader):
            is_native = os.path.isfile(f"{found.handle}/{LIBRARY}")
        return replace(found_on_host(Kind.FOLDER, text, found, named_by), is_native=is_native)
    is_file, link_name = stat.S_ISREG(found.status.st_mode), name if name != found.path.name else ""
    if is_file and re.search(r"\.so(\.\d+)*$", name):
        return replace(found_on_host(Kind.LIBRARY, text, found, named_by), is_native=True, link_name=link_name)
    # A download often lacks its executable bit.
    with acting_as(found.reader):
        is_program = is_file and os.read(found.descriptor, 4).startswith((b"\x7fELF", b"#!"))
    if is_program:
        return replace(found_on_host(Kind.EXECUTABLE, text, found, named_by), link_name=link_name)
    fix = "for a script, give --entry and a folder of its own, as the plugin can read all that is in it"
    raise Misuse(f"'{text}' is not a folder, a program or a .so file; {fix}")


def parse_path(text: str, named_by: User | None, link_name: str) -> Source:
    if text and not URL.match(text):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), opened(text, named_by) as found:
            return examine(text, found, named_by, link_name or os.path.basename(text))
    raise Misuse(f"there is no '{without_password(text)}'; for a package, start with npm:, pypi: or git:")


def parse(text: str, named_by: User | None = None, link_name: str = "") -> Source:
    scheme, _, rest = text.partition(":")
    if text.startswith("npm:"):
        if not (found := NPM.fullmatch(rest)):
            raise Misuse(f"'{without_password(text)}' is not npm:PACKAGE[@VERSION]")
        return Source(Kind.NPM, rest, text, f"npm:{found[1]}")
    if text.startswith("pypi:"):
        if not (found := PYPI.fullmatch(rest)):
            raise Misuse(f"'{without_password(text)}' is not pypi:PACKAGE[==VERSION]")
        return Source(Kind.PYPI, rest, text, "pypi:" + re.sub(r"[-_.]+", "-", found[1]).lower())
    try:
        found_here = parse_git(rest, named_by) if scheme == "git" and rest else parse_path(text, named_by, link_name)
    except Closed as fault:
        if not named_by:
            raise
        fix = f"name one that uid {named_by.uid} can read, and that only they and root can change or move"
        if named_by.uid == NOBODY.uid:
            fix = "name one that is open to a group that those users have shared since it was added, or else to all"
        raise type(fault)(fault.cause, fix) from None
    if re.search(r"[\r\n]", found_here.origin):
        raise Misuse(f"'{text}' leads to a path with a line break in it; rename that")
    return replace(found_here, text=text)
