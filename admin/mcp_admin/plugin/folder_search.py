"""Looking through a folder that is granted, with its user's ids and for a limited time."""

from collections.abc import Iterable
from pathlib import Path

from ..system.run import User, as_unseen, run

SECONDS = 10
DEPTH = 5
OUT_OF_TIME = 124


def find(user: User, *words: str | Path) -> list[str] | None:
    """None if that took too long."""
    result = run(as_unseen(user, ["find", *words]), seconds=SECONDS)
    return None if result.status == OUT_OF_TIME else sorted(result.output.split("\0")[:-1])


def named(folder: Path, names: Iterable[str], user: User) -> list[Path] | None:
    """All that has one of these names, near the top and outside dot-folders and node_modules."""
    any_of_them = [word for name in names for word in ("-o", "-name", name)][1:]
    wanted = "(", *any_of_them, ")", "-print0"
    left_out = "(", "-name", ".*", "-o", "-name", "node_modules", ")", "-prune"
    found = find(user, folder, "-xdev", "-mindepth", "1", "-maxdepth", str(DEPTH), *wanted, ",", *left_out)
    return None if found is None else list(map(Path, found))


def with_several_names(places: list[Path], user: User) -> dict[Path, str] | None:
    """Each such file in them, with its inode."""
    found = find(user, *places, "-xdev", "-type", "f", "-links", "+1", "-printf", r"%i %p\0")
    return None if found is None else {Path(path): inode for inode, _, path in (one.partition(" ") for one in found)}


def second_names(folder: Path, places: list[Path], user: User) -> list[tuple[Path, Path]] | None:
    """The other names that files in these places have elsewhere in the folder, each with its file."""
    inside = with_several_names(places, user) if places else {}
    everywhere = with_several_names([folder], user) if inside else inside
    if inside is None or everywhere is None:
        return None
    files = {inode: path for path, inode in inside.items()}
    return [(path, files[inode]) for path, inode in everywhere.items() if inode in files and path not in inside]
