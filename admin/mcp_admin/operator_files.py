"""Opening a path that the operator names. Whoever made a link on it may not be the operator."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .run import User
from .terminal import Failure

MAX_LINKS = 40


@dataclass(frozen=True)
class Opened:
    descriptor: int  # O_PATH
    path: Path  # with no link in it
    status: os.stat_result
    links: tuple[tuple[Path, int], ...]  # each that led here, with its owner
    is_public: bool  # every user could have read it
    reader: int | None = None

    @property
    def handle(self) -> str:
        """A name for this very file, whatever happens to its path."""
        return f"/proc/self/fd/{self.descriptor}"

    @property
    def owner(self) -> User | None:
        """Whom to read it as."""
        uid = self.status.st_uid if self.reader is None else self.reader
        return User.with_uid(uid) if uid != 0 else None


@contextlib.contextmanager
def resolved(path: str | Path) -> Iterator[Opened]:
    """Goes one name at a time, so that we see each link, and nothing can be swapped behind us."""
    steps = list(Path(os.getcwd() if not os.path.isabs(path) else "/", path).parts[1:])
    trail = [(Path("/"), os.open("/", os.O_PATH))]
    links: list[tuple[Path, int]] = []
    try:
        while steps:
            name, (place, folder) = steps.pop(0), trail[-1]
            if name == "..":
                if len(trail) > 1:
                    os.close(trail.pop()[1])
                continue
            trail.append((place / name, os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)))
            if stat.S_ISLNK((status := os.fstat(trail[-1][1])).st_mode):
                links.append((place / name, status.st_uid))
                if len(links) > MAX_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                target = Path(os.readlink("", dir_fd=trail[-1][1]))
                os.close(trail.pop()[1])
                steps[:0] = [".."] * len(trail) + list(target.parts[1:]) if target.is_absolute() else target.parts
    except OSError as error:
        for _, descriptor in trail:
            os.close(descriptor)
        raise OSError(error.errno, error.strerror, str(path)) from None
    modes = [os.fstat(descriptor).st_mode for _, descriptor in trail]
    is_public = all(mode & stat.S_IXOTH for mode in modes[:-1]) and bool(modes[-1] & stat.S_IROTH)
    try:
        yield Opened(trail[-1][1], trail[-1][0], os.fstat(trail[-1][1]), tuple(links), is_public)
    finally:
        for _, descriptor in trail:
            os.close(descriptor)


@contextlib.contextmanager
def opened(path: str | Path, reader: int | None = None) -> Iterator[Opened]:
    """Refuses a link to what its maker could not read. Even root's link may have come with a clone, so
    it may lead to a user's files, as /home may, but not to root's own secrets. A `reader` gets only
    what is public or their own."""
    with resolved(path) as found:
        owner = found.status.st_uid
        for link, maker in found.links:
            if not found.is_public and (owner == 0 or maker not in (0, owner)):
                raise Failure(f"{link} is a link to something private, {found.path}; name that if you mean it")
        if reader and reader != owner and not found.is_public:
            raise Failure(f"{found.path} is not uid {reader}'s, nor public; add it yourself if you mean it")
        yield replace(found, reader=reader)


def read_file(path: str, limit: int) -> bytes:
    """A pipe will do too, as from a password manager."""
    with contextlib.ExitStack() as stack:
        is_descriptor = path == "/dev/stdin" or path.startswith("/dev/fd/")
        name = path if is_descriptor else stack.enter_context(opened(path)).handle
        if os.path.isdir(name):
            raise Failure(f"{path} is a folder; name a file")
        with open(name, "rb") as file:
            data = file.read(limit + 1)
    if len(data) > limit:
        raise Failure(f"{path} is larger than {limit // 1024} KiB; shorten it")
    return data
