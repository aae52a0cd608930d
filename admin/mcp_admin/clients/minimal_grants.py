"""The least that keeps a server working, as far as its entry shows."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..install.known import Known
from ..plugin.grants import LOOKS_SECRET
from ..plugin.manifest import Host
from ..system.files import mount_table, paths_of
from ..system.networks import is_plainly_local
from ..system.user_paths import way_to
from .formats import CLIENTS, PROJECT_FILES

USUAL_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "postgres": 5432, "postgresql": 5432}
USUAL_PORTS |= {"mysql": 3306, "redis": 6379, "mongodb": 27017}
SECRET_ARGUMENT = re.compile(r"://[^/\s:]*:[^/\s]*@|(^|[=\s])(sk|ghp|github_pat|xox[bp]|glpat)[-_]|Bearer\s")


@dataclass
class MinimalGrants:
    profile: str = "disconnected"
    hosts: list[str] = field(default_factory=list)
    shares: dict[Path, str] = field(default_factory=dict)  # each real folder, and what the server calls it
    has_secret_argument: bool = False


def value_of(argument: str) -> str:
    return argument.partition("=")[2] if argument.startswith("-") else argument


def normal(path: str) -> Path:
    """normpath alone would keep two slashes at the start."""
    return Path(os.path.normpath(re.sub("^/+", "/", path)))


def folders_among(arguments: list[str]) -> dict[Path, str]:
    paths = [normal(value) for value in map(value_of, arguments) if os.path.isabs(value)]
    named = dict.fromkeys(filter(os.path.isdir, paths))
    return {Path(os.path.realpath(one)): str(one) for one in named if not any(top in named for top in one.parents)}


def local_host_in(text: str) -> str | None:
    try:
        url = urlsplit(text)
        port = url.port or USUAL_PORTS.get(url.scheme)
    except ValueError:
        return None
    if not url.hostname or "%" in url.hostname or not port or not is_plainly_local(url.hostname):
        return None
    return str(Host(url.hostname, port))


def is_secret(argument: str) -> bool:
    is_flag = argument.startswith("-") and bool(LOOKS_SECRET.search(argument.partition("=")[0]))
    return is_flag or bool(SECRET_ARGUMENT.search(argument))


def choose(known: Known | None, arguments: list[str], variables: dict[str, str]) -> MinimalGrants:
    grants = MinimalGrants(shares=folders_among(arguments), has_secret_argument=any(map(is_secret, arguments)))
    takes_secret = grants.has_secret_argument or any(map(LOOKS_SECRET.search, variables))
    local = list(dict.fromkeys(filter(None, map(local_host_in, [*map(value_of, arguments), *variables.values()]))))
    if known and known.hosts:
        grants.profile, grants.hosts = known.profile, known.hosts
    elif local:
        grants.profile, grants.hosts = "local", local
    elif known.profile if known else (takes_secret or not grants.shares):
        grants.profile, grants.hosts = "external", ["*"]
    return grants


def way_out(folder: Path, home: Path, configs: list[Path]) -> str | None:
    """Why a plugin that has this folder could get out of the jail, or read other servers' secrets."""
    mounts = mount_table()

    def holds(path: Path) -> bool:
        return any(one.is_relative_to(folder) for one in paths_of(path, mounts))

    if holds(home):
        return "is a whole home"
    if any(str(one).startswith(f"{home}/.") for one in paths_of(folder, mounts)):
        return "is a dot-folder of a home"
    usual = [home / file for client in CLIENTS.values() for file in client.files]
    projects = filter(os.path.lexists, (top / file for top in (folder, folder.parent) for file in PROJECT_FILES))
    if any(holds(step) for file in (*configs, *usual, *projects) for step in way_to(file)):
        return "holds a client's config"
    return None


def path_out_of_reach(grants: MinimalGrants, arguments: list[str], variables: dict[str, str]) -> str | None:
    """Such as its database. Its trial might pass, and it would then work without its data."""
    values = [value for name, value in variables.items() if name not in ("PATH", "HOME", "SHELL", "TMPDIR")]
    for value in [*map(value_of, arguments), *values]:
        is_given = any(map(normal(value).is_relative_to, ("/usr", *grants.shares.values())))
        if value == "." or (os.path.isabs(value) and os.path.exists(value) and not is_given):
            return value
    return None
