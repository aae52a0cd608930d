"""The one way in which root opens a path that someone else may have a hand in.

It goes one name at a time, with the ids of whoever could have changed the path so far: root's, then those of
the first user whose folder or link it meets, and then nobody's if there is anyone else. So no link or swap
leads to more than its maker could read, and what is checked afterwards is the descriptor."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .files import all_paths_in, mount_number, mount_table, overlap, paths_of
from .run import NOBODY, User, run
from .shares import is_in_share, shares_that_matter_to
from .terminal import Failure
from .writers import as_in_share, in_common, other_writers, others_who_may, rights_of

MAX_LINKS = 40
MAX_NAMES = 500  # in one path, with those that its links add


class Closed(Failure):
    """Those who have a hand in the path may not read what it leads to. The fix is for one that the operator named."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; {fix}")
        self.cause = cause


class ClosedBehindLink(Closed):
    """To open or copy that would give away what the link's maker chose."""


@dataclass(frozen=True)
class Opened:
    descriptor: int
    reader: User | None  # whom to read it as; None if only root can change the path
    link: str  # the first in the path that was opened, if any
    way: tuple[Path, ...] = ()  # every link and pointer that led here, as whoever can change one chooses the file
    by_roots_link: bool = False  # a link was followed with root's ids
    is_shared: bool = False  # the way here went into a share, where a path may soon mean something else

    @property
    def handle(self) -> str:
        """A name for this very file, whatever happens to its path."""
        return f"/proc/self/fd/{self.descriptor}"

    @property
    def path(self) -> Path:
        """With no link in it."""
        return Path(os.readlink(self.handle))

    @property
    def status(self) -> os.stat_result:
        return os.fstat(self.descriptor)

    @property
    def writer(self) -> User | None:
        """Stands for whoever can change its path or its bytes; None if only root can."""
        if self.is_shared or is_in_share(self.path):
            return NOBODY
        return in_common(self.reader, other_writers(self.handle, self.reader))

    @property
    def owners(self) -> set[int]:
        """The uids that it, all that is in it, and its path belong to."""
        is_file = stat.S_ISREG(self.status.st_mode)  # a folder's reader stands for its writers already
        found = run(["find", "-H", self.handle, "-printf", r"%U\n"], keep_fds=[self.descriptor])
        writer = in_common(self.reader, other_writers(self.handle, self.reader)) if is_file else self.reader
        return {*map(int, set(found.output.split())), writer.uid if writer else 0}


@contextlib.contextmanager
def acting_as(user: User | None) -> Iterator[None]:
    """The kernel then grants what it would grant that user, who still cannot signal or trace us."""
    if user is None or os.geteuid() != 0:
        yield
        return
    groups, gid = os.getgroups(), os.getegid()
    try:
        os.setgroups(user.groups)
        os.setegid(user.gid)
        os.seteuid(user.uid)
        yield
    finally:
        os.seteuid(0)
        os.setegid(gid)
        os.setgroups(groups)


def readers_of_entries(folder: str, user: User | None) -> list[tuple[os.DirEntry[str], User | None]]:
    """Among a user's, only the folders: tools leave files that all may write, but those let nobody add a name."""
    found = []
    left_to_tar = contextlib.suppress(*(PermissionError, FileNotFoundError) if user else ())  # it fails there too
    with acting_as(user), left_to_tar:
        for entry in list(os.scandir(folder)):
            with left_to_tar:
                if not entry.is_symlink() and (entry.is_dir() or not user):
                    owner = in_common(user, rights_of(entry.stat().st_uid))
                    found.append((entry, in_common(owner, other_writers(entry.path, owner))))
    return found


def reader_of_shares_in(folder: Opened) -> User | None:
    """While it is copied, a plugin can move into it a mount from anywhere in the share."""
    table = mount_table()
    copied = all_paths_in(folder.path, table)
    shares = (paths_of(share, table) for share in shares_that_matter_to(folder.path, table))
    tops = [path for paths in shares if overlap(copied, paths) for path in paths]
    if not tops and not folder.is_shared:
        return folder.reader
    holders = (path for parent in {one.point.parent for one in table} for path in paths_of(parent, table))
    if not any(path.is_relative_to(top) and is_in_share(path) for path in holders for top in tops):
        return as_in_share(folder.reader or NOBODY)
    try:
        with opened(folder.path, NOBODY):  # a folder above may be all that keeps that mount private
            return NOBODY
    except Closed as fault:
        cause = f"something is mounted in a share that holds it, so {fault.cause}"
        raise Closed(cause, "the plugin can move a mount, so find out what that is before you go on") from None


def reader_of_all_in(folder: Opened) -> User | None:
    """Others may have put things in a folder, unless it is closed to them all."""
    reader = reader_of_shares_in(folder)
    if not all(others_who_may(os.X_OK, one, folder.reader) for one in (folder.path, *folder.path.parents)):
        return reader
    reader = in_common(reader, other_writers(folder.handle, folder.reader))
    folders = [(folder.handle, reader)]
    try:
        while folders and reader != NOBODY:
            for entry, inner in readers_of_entries(*folders.pop()):
                reader = in_common(reader, inner)
                if entry.is_dir():
                    folders.append((entry.path, inner))
    except OSError:  # anyone may be able to write what we cannot examine
        return NOBODY
    return reader


def open_as(at: Opened, name: str, flags: int, path: str | Path) -> int:
    try:
        with acting_as(at.reader):
            return os.open(name, flags, dir_fd=at.descriptor)
    except OSError as error:
        if error.errno != errno.EACCES or not at.reader or os.getuid() != 0:
            raise OSError(error.errno, error.strerror, str(path)) from None
    if at.link:
        raise ClosedBehindLink(f"{at.link} is a link to something private", "name that itself if you mean it")
    who = "the others who have a hand in it" if at.reader.uid == NOBODY.uid else f"uid {at.reader.uid}"
    fix = "they can rename what they cannot read, so find out whose it is, and who put it there, before you go on"
    raise Closed(f"{path} is closed to {who}, and is read as them", fix)


def is_our_process(folder: Opened, name: str) -> bool:
    """Whatever ids we take, any mount of /proc lets us into that."""
    own = f"{folder.handle}/self"
    return name.isdecimal() and os.path.islink(own) and os.readlink(own) == name


def look_up(at: Opened, name: str, path: str | Path, descriptors: contextlib.ExitStack) -> tuple[Opened, int]:
    """Returns the folder, with the reader that is left, and a descriptor of what has that name in it."""
    if name == "/":
        at = replace(at, is_shared=False)
    elif at.reader and not at.is_shared:
        at = replace(at, is_shared=is_in_share(at.path))
    if at.reader and at.is_shared:
        at = replace(at, reader=as_in_share(at.reader))
    entry = open_as(at, name, os.O_PATH | os.O_NOFOLLOW, path)
    descriptors.callback(os.close, entry)
    if at.is_shared and at.reader != NOBODY and mount_number(entry) != mount_number(at.descriptor):
        # Like a link, a mount that the plugin may have renamed is reached from the top.
        return look_up(walk(at.path, replace(at, reader=NOBODY), descriptors), name, path, descriptors)
    if at.reader and is_our_process(at, name):
        raise ClosedBehindLink(f"{path} leads into a process", "name a file elsewhere")
    return at, entry


def target_of(link: int, reader: User | None, path: str | Path) -> Path:
    try:
        with acting_as(reader):
            return Path(os.readlink("", dir_fd=link))
    except PermissionError:
        raise ClosedBehindLink(f"{path} leads into a process", "name a file elsewhere") from None


def walk(path: str | Path, at: Opened, descriptors: contextlib.ExitStack) -> Opened:
    """It only looks names up, so its descriptor is O_PATH."""
    if "\0" in str(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    names, links, taken = list(Path(path).parts), 0, 0
    while names:
        name = names.pop(0)
        if (taken := taken + 1) > MAX_NAMES:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), str(path))
        # Others' ids may have got us here, so the reader goes up by way of every folder above.
        if name == ".." and at.reader:
            names[:0] = at.path.parent.parts
            continue
        # In a sticky folder only its owner can replace an entry.
        if stat.S_ISDIR(at.status.st_mode) and not at.status.st_mode & stat.S_ISVTX:
            at = replace(at, reader=in_common(at.reader, other_writers(at.handle, at.reader)))
        at, entry = look_up(at, name, path, descriptors)
        status = os.fstat(entry)
        earlier, at = at.reader, replace(at, reader=in_common(at.reader, rights_of(status.st_uid)))
        if not stat.S_ISLNK(status.st_mode):
            at = replace(at, descriptor=entry)
        elif (links := links + 1) > MAX_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
        else:
            # A plugin's or a stranger's link in this folder starts from the top too.
            target, is_shared = target_of(entry, at.reader, path), at.is_shared or is_in_share(at.path)
            names[:0] = (at.path / target if is_shared or at.reader != earlier else target).parts
            at = replace(at, link=at.link or str(at.path / name), way=(*at.way, at.path / name))
            at = replace(at, reader=NOBODY if is_shared else at.reader, by_roots_link=at.by_roots_link or not at.reader)
    return at


@contextlib.contextmanager
def opened(
    path: str | Path, origin: Opened | User | None = None, *, trusts_roots_links: bool = False, waits: bool = False
) -> Iterator[Opened]:
    """`origin` is the folder that the path was found in, or the user who named it, if the operator did not.
    Even a link of root's may have come with a clone, so it leads to root's private files only if it is trusted,
    and to a user's only from a path that was named, as that may go through a /home that is a link.
    `waits` is for the writer of a pipe."""
    with contextlib.ExitStack() as descriptors:
        if isinstance(origin, Opened):
            start = replace(origin, link="")
        else:
            start, path = Opened(os.open("/", os.O_PATH), origin, ""), Path(path).absolute()
            descriptors.callback(os.close, start.descriptor)
        found = walk(path, start, descriptors)
        is_named = not isinstance(origin, Opened)
        vouching = found.reader if is_named else start.reader
        if found.link and not vouching and not trusts_roots_links:
            found = walk(path, replace(start, reader=NOBODY, link=found.link), descriptors)
        elif found.by_roots_link and is_named and not trusts_roots_links:  # it may have passed a closed folder
            found = walk(found.path, replace(found, descriptor=start.descriptor), descriptors)
        if not found.reader and stat.S_ISDIR(found.status.st_mode):  # such as /tmp, which holds everyone's files
            found = replace(found, reader=other_writers(found.handle, None))
        flags = os.O_RDONLY | os.O_NOCTTY | (0 if waits else os.O_NONBLOCK)
        descriptor = open_as(found, found.handle, flags, path)
    try:
        yield replace(found, descriptor=descriptor)
    finally:
        os.close(descriptor)


def way_to(path: Path) -> list[Path]:
    """Each link on the way, and last where that ends, even if nothing is there yet. It opens nothing."""
    at, names, links = Path("/"), list(path.absolute().parts), list[Path]()
    while names and len(links) <= MAX_LINKS:
        step = Path(os.path.normpath(at / names.pop(0)))
        try:
            names[:0] = step.readlink().parts
            links.append(step)
        except OSError:
            at = step
    return [*links, at]


def read_limited(found: Opened, limit: int, path: str | Path) -> bytes:
    """With its reader's ids, as some files of /proc look at those again."""
    with acting_as(found.reader), open(found.descriptor, "rb", closefd=False) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        size = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KiB"
        raise Failure(f"{path} is larger than {size}; shorten it")
    return data


def read_file(
    path: str | Path, limit: int, origin: Opened | User | None = None, *, trusts_roots_links: bool = False
) -> bytes:
    """Nothing, unless a plain file is there."""
    try:
        with opened(path, origin, trusts_roots_links=trusts_roots_links) as file:
            return read_limited(file, limit, file.path) if stat.S_ISREG(file.status.st_mode) else b""
    except (FileNotFoundError, NotADirectoryError):
        return b""


def read_file_or_pipe(path: str, limit: int, *, trusts_roots_links: bool = False) -> tuple[bytes, User | None]:
    """Also returns its writer. A pipe may come from a password manager, as a descriptor that we have inherited."""
    if path == "/dev/stdin" or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        with open(path, "rb") as pipe:
            return read_limited(Opened(pipe.fileno(), None, ""), limit, path), None
    with opened(path, trusts_roots_links=trusts_roots_links, waits=True) as file:
        if stat.S_ISDIR(file.status.st_mode):
            raise Failure(f"{path} is a folder; name a file")
        if file.reader and stat.S_ISCHR(file.status.st_mode):  # such as our own terminal
            raise Failure(f"{path} leads to a device; name a file")
        return read_limited(file, limit, path), file.writer
