"""The step that clones a repository."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from .common import APP, Stop, ask, call, need_program, remove, write_afresh
from .order import Answer, Order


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


def find_commit(ref: str) -> str:
    for name in f"origin/{ref}", ref:
        if commit := ask(["git", "rev-parse", "-q", "--verify", name + "^{commit}"], APP):
            return commit
    raise Stop(f"there is no branch, tag or commit '{ref}'")


def clone(order: Order) -> Answer:
    need_program("git", "install it")
    os.environ.update(order.proxies, GIT_TERMINAL_PROMPT="0")
    # A local repository is root's here. Git takes its word for that only from a file.
    call(["git", "config", "--global", "safe.directory", "*"], APP)
    url = put_password_aside(order.git_url)
    call(["git", "clone", "--quiet", "--no-local", "--no-checkout", "--", url, "."], APP)
    commit = find_commit(order.git_ref or "HEAD")
    call(["git", "checkout", "--quiet", "--detach", commit], APP)
    call(["git", "submodule", "--quiet", "update", "--init", "--recursive"], APP)
    # These record the URL. The rest of .git stays for builds that take their version from it.
    for name in "logs", "FETCH_HEAD", "modules":
        remove(APP / ".git" / name)
    call(["find", ".", "-mindepth", "2", "-name", ".git", "-type", "f", "-delete"], APP)
    write_afresh(APP / ".git/config", "[core]\nrepositoryformatversion = 0\n")
    return {"version": commit}
