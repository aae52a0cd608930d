"""Turns a source into files that belong to root: which steps there are, and in what order."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..plugin.versions import LIBRARY, START_NAME
from ..plugin.versions import TREE as TREE_NAME
from ..system.files import digest, remove_trees
from ..system.run import NOBODY, SYSTEM_PATH, User
from ..system.terminal import Failure, describe, say, shell_word
from ..system.user_paths import Closed, Opened, opened, read_file
from ..system.users import find_user
from . import copying
from .known import Known
from .local_git import copy_repository
from .registries import read_registries
from .request import Options, Request
from .source import Kind, Source
from .step_runner import REPOSITORY, TOOLS, TREE, Steps
from .steps.order import Order

MAX_UV_MB = 300
WORKSPACE_DEPTH = 8
WORKSPACE_FILES = "package.json", "pyproject.toml", "pnpm-workspace.yaml"
WORKSPACE_MARKS = re.compile(rb'(?m)"workspaces" *:|^\[tool\.uv\.workspace\]|^packages:')

# Before any of the source's code runs, it gets a digest, the owners of all that was read, and the way there.
SourceCheck = Callable[[str, dict[Path, set[int]], tuple[Path, ...]], None]


def is_workspace_file(file: Path, reader: User | None) -> bool:
    with contextlib.suppress(Failure, OSError):
        return bool(WORKSPACE_MARKS.search(read_file(file, 1 << 20, reader)))
    return False


def is_repository_of_the_same_user(top: Path, folder: Opened) -> bool:
    """In a public folder above a project, anyone can make one."""
    with contextlib.suppress(Failure, OSError), opened(top / ".git", folder.reader) as repository:
        is_one_users = not repository.writer or repository.writer.uid != NOBODY.uid
        return is_one_users and repository.writer in (None, folder.reader) and "#" not in str(top)
    return False


def tell_of_workspace(folder: Opened, source: Source, is_upgrade: bool) -> None:
    """Only the folder is copied, so a registry might answer for one of its fellow members."""
    for top in folder.path.parents[:WORKSPACE_DEPTH]:
        if marks := [name for name in WORKSPACE_FILES if is_workspace_file(top / name, folder.reader)]:
            can_be_added = "pnpm-workspace.yaml" not in marks and is_repository_of_the_same_user(top, folder)
            can_be_added &= not source.reader  # it would no longer be read as the user who led us here
            can_be_added &= "&subdirectory=" not in str(folder.path)
            member = shell_word(f"git:{top}#subdirectory={os.path.relpath(folder.path, top)}")
            how = f"upgrade it alone, and add --source={member}" if is_upgrade else f"add {member} instead"
            fix = f"; if this is a member, and the plugin may have all of that repository, {how}" * can_be_added
            say(f"{top} is a workspace, but its other members, lock file and registries are not used{fix}")
            return


def copy_project(steps: Steps, source: Source, options: Options) -> str:
    with source.opened() as folder:
        # An environment was made for another path, and is made afresh.
        left_out = [*copying.PRIVATE, *([] if options.as_is else ["./.venv"])]
        copying.copy_folder(steps, folder, TREE, [f"--exclude={pattern}" for pattern in left_out], ["."])
        if not options.as_is and os.path.lexists(TREE / "package.json"):
            copying.copy_safe_npmrc(steps, folder)
        if not options.as_is:
            tell_of_workspace(folder, source, steps.order.is_upgrade)
        steps.order.moved[str(folder.path)] = "/app"
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def clone_local(steps: Steps, source: Source) -> str:
    """Its settings may hold the site's password."""
    with source.opened() as top:
        try:
            order = replace(steps.order, step="git.clone", git_url=copy_repository(steps, top), has_credentials=True)
        except (Closed, FileNotFoundError, NotADirectoryError) as fault:
            cause = fault.cause if isinstance(fault, Closed) else describe(fault)
            fix = "find out who made it so before you name another source"  # a clone would follow what we have refused
            raise Failure(f"cannot read all of the repository {top.path}: {cause}; {fix}") from None
    answer = steps.carry_out("getting the source", order, None)
    remove_trees(REPOSITORY)
    return answer["version"]


def get_source(steps: Steps, source: Source, options: Options) -> str:
    """Returns its version."""
    say(f"getting {source.origin}")
    if source.kind == Kind.GIT:
        order = replace(steps.order, step="git.clone", git_url=source.location, has_credentials=True)
        return steps.carry_out("getting the source", order, read_registries("git"))["version"]
    try:
        return clone_local(steps, source) if source.kind == Kind.LOCAL_GIT else copy_project(steps, source, options)
    except copying.NoRoom:
        raise Failure(f"{source.origin}: {steps.too_large()}", advises_option=True) from None


def review_scripts(steps: Steps, options: Options) -> None:
    if steps.offline("reading the project's scripts", "project_review.review") and not options.allow_scripts:
        raise Failure(
            "the scripts above fetch and run code; if you accept that, add --allow-scripts", advises_option=True
        )


def build_node(steps: Steps, options: Options) -> str:
    site = read_registries("npm")
    say("downloading packages")
    version = steps.download("node.download", site).get("version", "")
    review_scripts(steps, options)
    if not steps.order.ignore_scripts:
        say("running install scripts, with a network")
        steps.online("an install script", "node.run_install_scripts", site)
    say("building, with no network")
    steps.offline("the build", "node.build")
    return version


def provide_uv(steps: Steps) -> None:
    """uv is only ever run in the jail, so it may come from the operator's own PATH."""
    if steps.runtime and (own := steps.runtime / "bin/uv").is_file() and own.resolve() == own:
        return  # a link may lead nowhere in the jail
    sudo_user = find_user(os.environ.get("SUDO_USER", "root"))
    home = sudo_user.pw_dir if sudo_user else "/root"
    folders = f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}:{home}/.local/bin".split(":")
    found = shutil.which("uv", path=":".join(filter(os.path.isabs, folders)))
    if not found:
        raise Failure("a Python server needs uv; install it, for instance with 'pipx install uv'")
    steps.has_users_uv = steps.is_in_source(Path(found))
    with opened(found, trusts_roots_links=not steps.has_users_uv) as file:
        steps.has_users_uv |= bool(file.writer and file.writer.uid != (sudo_user.pw_uid if sudo_user else 0))
        copying.copy_file(file, TOOLS / "uv", 0o755, max(steps.size_limit, MAX_UV_MB))


def build_python(steps: Steps, options: Options) -> str:
    site = read_registries("uv")
    provide_uv(steps)
    if not steps.order.package:
        review_scripts(steps, options)
    say("choosing a Python, and downloading any build tools")
    answer = steps.download("python.download_tools", site)
    steps.order = replace(steps.order, python=answer.get("python", ""))
    # Offline steps must find the same projects, so they too know the names of the site's indexes.
    steps.order.indexes.extend({"name": index.name, "url": index.url} for index in site.public().indexes)
    if answer.get("builds") == "yes":
        say("building, with no network")
        if steps.offline("the build", "python.build"):
            say("downloading the further tools that the build asks for")
            steps.download("python.download_tools", site)
            steps.order = replace(steps.order, last_try=True)
            steps.offline("the build", "python.build")
    say("downloading packages")
    steps.download("python.download", site)
    return steps.offline("finding what to start", "python.finish").get("version", "")


def build_executable(steps: Steps, source: Source) -> str:
    name = (source.link_name or os.path.basename(source.location)).lstrip(".") or "program"
    with source.opened() as file:
        if file.status.st_size > steps.size_limit << 20:
            raise Failure(f"{source.origin}: {steps.too_large()}", advises_option=True)
        steps.note_copy(file)
        version = copying.copy_file(file, TREE / name, 0o755, steps.size_limit)
    steps.order = replace(steps.order, entry=name)
    steps.offline("writing its start script", "start.executable")
    return version


def source_of_part(source: Source, inner: str, command: str) -> str:
    if source.kind == Kind.FOLDER:
        return os.path.join(source.location, inner)
    if command == "import":  # a config spells it as pip does
        ref = f"@{source.ref}" if source.ref else ""
        return f"git+URL{ref}#subdirectory={inner}"
    ref = f"{source.ref}&" if source.ref else ""
    return f"git:URL#{ref}subdirectory={inner}"


def way_to_name_part(source: Source, inner: str, command: str) -> str:
    part = source_of_part(source, inner, command)
    if command == "import":
        return f"name it in its config, as {part}"
    if command == "add":
        return f"name it as {shell_word(part)}"
    if source.kind == Kind.GIT:
        return f"that is another package, so add it under a new name, as {shell_word(part)}"
    return f"add --source={shell_word(part)}"


def language_of(steps: Steps, source: Source) -> str:
    answer = steps.offline("reading the project", "project_review.language")
    if inner := answer.get("inner"):
        fix = way_to_name_part(source, inner, steps.order.command)
        tools = [Path(one) for one in (steps.runtime, *os.get_exec_path()) if one]
        if source.kind == Kind.FOLDER and any(map(steps.is_in_source, tools)):  # they would pass for root's
            fix = "first use no runtime, and no folder on your PATH, that came with it"
        cause = f"there is no project at its top, but one in {inner}"
        raise Failure(f"{cause}; {fix}", advises_option=fix.startswith("add --"))
    return answer.get("language", "")


def build_tree(steps: Steps, source: Source, options: Options, check_source: SourceCheck) -> str:
    if source.kind == Kind.EXECUTABLE:
        check_source(version := build_executable(steps, source), steps.copied, steps.way)
        return version
    if source.is_published:
        return build_node(steps, options) if source.kind == Kind.NPM else build_python(steps, options)
    version = get_source(steps, source, options)
    check_source(digest(TREE) if source.kind == Kind.FOLDER else version, steps.copied, steps.way)
    if source.is_native:
        remove_trees(TREE / START_NAME)  # rollback and upgrade take that for the mark of a built version
        return version
    if options.as_is:
        steps.offline("finding what to start", "as_is.prepare")
    elif language_of(steps, source) == "python":
        build_python(steps, options)
    else:
        build_node(steps, options)
    return version


def build(
    request: Request, known: Known, runtime: Path | None, stage: Path, check_source: SourceCheck
) -> tuple[Path, str]:
    """Returns the files, which lie in the stage, and their version."""
    source, options = request.source, request.options
    if source.kind == Kind.LIBRARY:
        with source.opened() as file:
            version = copying.copy_file(file, stage / LIBRARY, 0o644, options.size_limit or known.size_limit)
            check_source(version, {file.path: file.owners}, file.way)
            return stage / LIBRARY, version
    order = Order(
        command=request.command,
        package=source.location if source.is_published else "",
        subdirectory=source.subdirectory,
        entry=options.entry,
        arguments=known.arguments,
        ignore_scripts=options.ignore_scripts or known.ignore_scripts,
        git_ref=source.ref,
        moved=dict.fromkeys([str(runtime), *options.runtime_prefixes] if runtime else [], "/runtime"),
    )
    steps = Steps(
        request.name,
        order,
        known.build_env | dict(variable.split("=", 1) for variable in options.build_env),
        runtime,
        "local" if options.local_registry else "external",
        options.time_limit or known.time_limit,
        options.size_limit or known.size_limit,
        source.path,
    )
    steps.prepare()
    version = build_tree(steps, source, options, check_source)
    copying.take_ownership(stage / TREE_NAME)
    return stage / TREE_NAME, version or "unknown"
