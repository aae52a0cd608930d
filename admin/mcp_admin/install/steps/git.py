"""The step that clones a repository."""

import os
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from .common import APP, Stop, ask, call, need_program, remove, write_afresh
from .order import Answer, Order

WHOLE_ID = 40
HISTORY = {"HEAD", "config", "modules", "objects", "packed-refs", "refs", "reftable", "shallow"}


def put_password_aside(url: str) -> str:
    """Every user of the host can read a command line."""
    parts = urlsplit(url)
    login, at, host = parts.netloc.rpartition("@")
    if not at:
        return url
    user, _, password = login.partition(":")
    (Path.home() / ".git-credentials").write_text(f"{parts.scheme}://{user}:{password}@{host}\n")
    call(["git", "config", "--global", "credential.helper", "store"], APP)
    return parts._replace(netloc=host).geturl()


def find_commit(ref: str, is_upgrade: bool) -> str:
    """Whoever can push a branch or a tag must not thereby take the place of another, or of a commit."""
    is_id = re.fullmatch(r"(?i)[0-9a-f]{7,}", ref)
    names = (ask(["git", "rev-parse", f"--disambiguate={ref}"], APP) or "").split() if is_id else []
    if not is_id or len(ref) < WHOLE_ID:
        names += [f"refs/remotes/origin/{ref}", f"refs/remotes/{ref}", f"refs/tags/{ref}", ref]
        names += [ref.replace("refs/heads/", "refs/remotes/origin/", 1)]
    commits = {
        found for name in names if (found := ask(["git", "rev-parse", "-q", "--verify", name + "^{commit}"], APP))
    }
    if len(commits) > 1:
        fix = "name one of those in its place" + ", with --source" * is_upgrade
        raise Stop(f"'{ref}' could mean {' or '.join(sorted(commits))}; {fix}")
    if not commits:
        raise Stop(f"there is no branch, tag or commit '{ref}'")
    return commits.pop()


def forget_settings(repository: Path) -> None:
    """Only those that say how it is stored stay."""
    listed = ask(["git", "config", f"--file={repository}/config", "--list"], APP) or ""
    formats = "".join(re.findall(r"(?m)^extensions\.((?:objectformat|refstorage)=\w+\n)", listed + "\n"))
    write_afresh(repository / "config", f"[core]\nrepositoryformatversion = 1\n[extensions]\n{formats}")


def keep_only_history(repository: Path) -> None:
    """A clone's other files may hold the site's password, so they go before git reads anything of the author's."""
    for folder, folders, files in os.walk(repository):
        if "HEAD" in files:
            forget_settings(Path(folder))
            for name in {*folders, *files} - HISTORY:
                remove(Path(folder, name))
            folders[:] = {*folders} & {"modules"}  # only that holds further repositories


def checked_out_submodules(folder: Path) -> list[tuple[str, str]]:
    """Where each is held, and its path. .gitmodules may name a plain folder that git would obey as a repository."""
    found = ask(["git", "submodule", "--quiet", "foreach", r'printf "modules/%s\0%s\0" "$name" "$sm_path"'], folder)
    return re.findall(r"([^\0]*)\0([^\0]*)\0", found or "")


def update_local_submodules(folder: Path, repository: Path) -> None:
    """This step has no network, but a repository holds those that it has checked out."""
    listed = ask(["git", "config", "--file=.gitmodules", "--name-only", "--list"], folder) or ""
    held = {name: Path(f"{repository}/modules/{name}") for name in re.findall(r"(?m)^submodule\.(.*)\.path$", listed)}
    for name, place in held.items():
        # From a plain path, git would copy its objects without checking them against their names.
        call(["git", "config", f"submodule.{name}.url", place.as_uri()], folder)
    try:
        call(["git", "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init"], folder)
    except subprocess.CalledProcessError:
        if all(map(os.path.isdir, held.values())):
            raise
        raise Stop("a repository on this host must hold that submodule itself, in .git/modules") from None
    for inner, path in checked_out_submodules(folder):
        update_local_submodules(folder / path, repository / inner)


def check_submodules() -> None:
    """For a commit, git checks out a default branch that is named like its id."""
    status = ask(["git", "submodule", "status", "--recursive"], APP)
    if status is None or re.search(r"(?m)^[+U]", status):
        raise Stop("a submodule is not at the commit that the repository names; find out why before you go on")


def clone(order: Order) -> Answer:
    need_program("git", "install it")
    os.environ.update(order.proxies, GIT_TERMINAL_PROMPT="0", GIT_NO_LAZY_FETCH="1")
    call(["git", "config", "--global", "core.hooksPath", os.devnull], APP)
    url = put_password_aside(order.git_url)
    if is_local := url.startswith("/"):
        keep_only_history(Path(url))
    call(["git", "clone", "--quiet", "--no-local", "--no-checkout", "--", url, "."], APP)
    commit = find_commit(order.git_ref or "HEAD", order.is_upgrade)
    call(["git", "checkout", "--quiet", "--detach", commit + "^{commit}"], APP)
    if is_local:
        update_local_submodules(APP, Path(url))
    else:
        call(["git", "submodule", "--quiet", "update", "--init", "--recursive"], APP)
    check_submodules()
    # These record the URL. The rest of .git stays for builds that take their version from it.
    for name in "logs", "FETCH_HEAD", "modules":
        remove(APP / ".git" / name)
    call(["find", ".", "-mindepth", "2", "-name", ".git", "-type", "f", "-delete"], APP)
    forget_settings(APP / ".git")
    return {"version": commit}
