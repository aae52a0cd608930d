"""--runtime. One that a user could change is read as that user, into a copy of root's."""

import contextlib
import glob
import os
import re
import shlex
import stat
from dataclasses import replace
from pathlib import Path

from ..plugin import runtimes, staging, versions
from ..system.files import remove_trees
from ..system.run import run
from ..system.terminal import Failure, say
from ..system.user_paths import Closed, ClosedBehindLink, Opened, acting_as, opened
from ..system.writers import in_common
from . import copying
from .request import Request
from .step_runner import TREE, Steps
from .steps.order import Order

TIME_LIMIT, SIZE_LIMIT = 120, 1024
MAX_ROUNDS = 8
NODE_FILES = "bin/node", "bin/npm", "bin/npx", "lib/node_modules/npm", "include/node"
PYTHON_FILES = "bin/{name}", "lib/{name}", "include/{name}", "lib/lib{name}.so*"
# All of a copy is open to the plugin, so what may hold a token stays behind.
LEFT_OUT = "site-packages/*", "npmrc", *copying.PRIVATE


def is_roots_and_public(prefix: Opened) -> bool:
    """As the launcher judges it, to which even a sticky folder, or root's group, is somebody else."""
    is_public = all(one.stat().st_mode & 0o023 == stat.S_IXOTH for one in (prefix.path, *prefix.path.parents))
    if not is_public or prefix.reader:
        return False
    # It would refuse a user's link too, and a closed folder, which may hold a secret.
    unfit = shlex.split("( ! -uid 0 -o ! -type l -perm /022 -o -type d ! -perm -o=rx ) -print -quit")
    return not run(["find", "-H", prefix.handle, *unfit], keep_fds=[prefix.descriptor]).output


def found_in(prefix: Opened, *patterns: str) -> list[str]:
    with acting_as(prefix.reader):
        return [name for pattern in patterns for name in sorted(glob.glob(pattern, root_dir=prefix.handle))]


def python_in(prefix: Opened) -> list[str]:
    """A link of root's leads to nothing private, so the usual one is read, and not followed."""
    names = found_in(prefix, "bin/python3", "bin/python3.*[0-9]")
    with contextlib.suppress(OSError), acting_as(prefix.reader):
        if (linked := "bin/" + os.readlink("bin/python3", dir_fd=prefix.descriptor)) in names:
            return [linked]
    return names[:1]


def copy_names(steps: Steps, prefix: Opened, names: list[str]) -> None:
    """tar would follow a link in the middle of a name, so it starts in each one's folder."""
    for parent in sorted({Path(name).parent for name in names}):
        inside = [Path(name).name for name in names if Path(name).parent == parent]
        with opened(parent, prefix) as folder:
            options = [f"--transform=s,^,{parent}/,S", *(f"--exclude={pattern}" for pattern in LEFT_OUT)]
            copying.copy_folder(steps, folder, TREE, options, inside)


def copy_libraries(steps: Steps, prefix: Opened) -> None:
    """Only those that are linked, each of which may link more. Finding out can run code, so a step does it."""
    copied: set[str] = set()
    for _ in range(MAX_ROUNDS):
        linked = steps.offline("finding the runtime's libraries", "libraries.linked").get("libraries", "").split()
        if not (more := set(found_in(prefix, *(f"lib/{name}.so*" for name in linked))) - copied):
            return
        copy_names(steps, prefix, sorted(more))
        copied |= more


def copy_program(steps: Steps, named: Opened, name: str) -> Path | None:
    """Returns the prefix that it really lies in, as `name` may be a link into another.
    A prefix such as ~/.local holds much else, which stays behind."""
    with opened(name, named) as program, opened(program.path.parent.parent) as found:
        prefix, real = replace(found, reader=in_common(found.reader, program.reader)), program.path
        is_runtime = re.fullmatch(r"bin/(node|python3\.\d+t?)", f"{real.parent.name}/{real.name}")
        if not is_runtime or is_roots_and_public(found):
            return None
        steps.way += program.way
        patterns = NODE_FILES if real.name == "node" else [one.format(name=real.name) for one in PYTHON_FILES]
        copy_names(steps, prefix, found_in(prefix, *patterns))
        copy_libraries(steps, prefix)
        return prefix.path


def add_python_names() -> None:
    """Some prefixes have only the name with the version in it."""
    for program in sorted((TREE / "bin").glob("python3.*"))[:1] if not (TREE / "bin").is_symlink() else ():
        for name in "python3", "python":
            program.with_name(name).symlink_to(program.name)


def make_copy(steps: Steps, named: Opened) -> tuple[Path, list[str]]:
    """Returns the copy, and the prefixes that it stands for."""
    say(f"copying the runtime in {named.path}")
    programs = found_in(named, "bin/node") + python_in(named)
    stage = runtimes.COPIES / f".{steps.name}.staging"
    versions.open_store(runtimes.COPIES)
    with staging.workshop():
        steps.prepare()
        try:
            prefixes = [str(prefix) for name in programs if (prefix := copy_program(steps, named, name))]
        except copying.NoRoom:
            raise Failure(f"{named.path} has over {steps.size_limit} MB to copy; name a runtime of root's") from None
        except ClosedBehindLink as fault:
            fix = "if you trust whoever made that link, name the prefix that it really lies in"
            raise Failure(f"{fault.cause}; {fix}") from None
        except Closed as fault:
            raise Failure(f"in {named.path}, {fault.cause}; name a runtime of which they can read all") from None
        if not prefixes:
            raise Failure(f"{named.path} has no Node or Python of its own in bin/; name the prefix that holds one")
        add_python_names()
        remove_trees(stage)
        # Python's compiled modules count only while their sources keep their times.
        copying.take_ownership(stage, keeps_times=True)
    return runtimes.keep(stage), prefixes


def with_runtime(request: Request) -> Request:
    """The same request, with the grant that --runtime stands for."""
    limits = request.options.time_limit or TIME_LIMIT, max(request.options.size_limit or 0, SIZE_LIMIT)
    steps = Steps(request.name, Order(), {}, None, "disconnected", *limits, request.source.path)
    is_the_sources = steps.is_in_source(Path(request.runtime).absolute().parent)
    with opened(request.runtime, trusts_roots_links=not is_the_sources) as named:
        path, prefixes = (named.path, []) if is_roots_and_public(named) else make_copy(steps, named)
        way = *named.way, named.path, *steps.way, *steps.copied
    settings = [*request.grants.settings, ("ro-bind", f"{path}:/runtime")]
    options = replace(request.options, runtime_prefixes=prefixes)
    return replace(request, grants=replace(request.grants, settings=settings), options=options, runtime_way=way)
