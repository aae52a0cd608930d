"""What a manifest means. The jail builder's own parser says, through the plan helper."""

import functools
import json
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..system.config import HELPER_DIR, PROFILES, SITE_LIMITS
from ..system.networks import can_match_wildcard, is_plainly_local
from ..system.run import run
from ..system.terminal import Failure, say
from ..system.users import is_uid
from .plugins import manifest_path

ORIGIN_MARK = "# Added from "
IMPORTER_MARK = "# Its variables were named by uid "
LIMIT = 64 * 1024


class Refused(Failure):
    """The launcher would refuse this manifest, in these words."""


@dataclass(frozen=True)
class Setting:
    line: int
    key: str
    value: str  # of `env`, only the name


@dataclass(frozen=True)
class Mount:
    kind: str
    path: str  # in the jail
    source: str | None


@dataclass(frozen=True)
class Host:
    name: str
    port: int | None  # None for any

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    def as_line(self) -> str:
        return str(self).removesuffix(":443")

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("*")

    def allows(self, other: "Host") -> bool:
        if self.is_wildcard and not can_match_wildcard(other.name):
            return False
        has_name = other.name.endswith(self.name[1:]) if self.is_wildcard else other.name == self.name
        return has_name and self.port in (None, other.port)


@dataclass(frozen=True)
class Manifest:
    profiles: tuple[str, ...] = ()  # empty if any will do
    command: str | None = None
    passed_env: tuple[str, ...] = ()
    blocked_env: tuple[str, ...] = ()  # those of passed_env that the launcher never passes
    set_env: tuple[str, ...] = ()
    state: bool = False
    workspaces: tuple[Mount, ...] = ()
    shares: tuple[Mount, ...] = ()
    instance_shares: tuple[Mount, ...] = ()  # their trees
    projects: tuple[Mount, ...] = ()  # their trees
    protect: tuple[Mount, ...] = ()
    protect_in_project: tuple[str, ...] = ()
    callers: tuple[int, ...] = ()  # empty if every member may launch it
    scratch: tuple[Mount, ...] = ()
    hosts: tuple[Host, ...] = ()
    proxy: Host | None = None
    settings: tuple[Setting, ...] = ()

    def values(self, key: str) -> list[str]:
        return [setting.value for setting in self.settings if setting.key == key]

    @property
    def mounted_by_root(self) -> tuple[Mount, ...]:
        return self.shares + self.instance_shares + self.projects

    @property
    def usable_profiles(self) -> list[str]:
        ruled_out = {"disconnected": self.hosts, "external": self.values("socket")}
        return [one for one in self.profiles or PROFILES if not ruled_out.get(one)]

    @property
    def options_to_disconnect(self) -> list[str]:
        network_keys = [key for key in ("host", "proxy", "listen") if self.values(key)]
        return ["--profile=disconnected", *(f"--unset={key}" for key in network_keys)]

    @property
    def runtime(self) -> Path | None:
        sources = [one.source for one in self.workspaces if one.path == "/runtime"]
        return Path(sources[0]) if sources and sources[0] else None


@functools.lru_cache(maxsize=8)
def parse(text: bytes, name: str) -> Manifest:
    """The text goes in a file in memory, as it may hold secrets."""
    with open(os.memfd_create("manifest"), "wb", buffering=0) as file:
        file.write(text)
        path = f"/proc/self/fd/{file.fileno()}"
        result = run([HELPER_DIR / "plan", "--manifest", path], keep_fds=[file.fileno()])
    if result.status != 0:
        raise Refused(result.last_error.replace(path, str(manifest_path(name))))
    return from_json(result.output)


def from_json(text: str) -> Manifest:
    found = json.loads(text)
    return Manifest(
        profiles=tuple(found["profiles"]),
        command=found["command"],
        passed_env=tuple(found["passed_env"]),
        blocked_env=tuple(found["blocked_env"]),
        set_env=tuple(found["set_env"]),
        state=found["state"],
        workspaces=tuple(Mount(**one) for one in found["workspaces"]),
        shares=tuple(Mount(**one) for one in found["shares"]),
        instance_shares=tuple(Mount(**one) for one in found["instance_shares"]),
        projects=tuple(Mount(**one) for one in found["projects"]),
        protect=tuple(Mount(**one) for one in found["protect"]),
        protect_in_project=tuple(found["protect_in_project"]),
        callers=tuple(found["callers"]),
        scratch=tuple(Mount(**one) for one in found["scratch"]),
        hosts=tuple(Host(**one) for one in found["hosts"]),
        proxy=Host(**found["proxy"]) if found["proxy"] else None,
        settings=tuple(Setting(**one) for one in found["settings"]),
    )


@functools.cache
def host_of(value: str) -> Host | None:
    """What `host = VALUE` means, however it is spelt. None if it would be refused."""
    try:
        return parse(os.fsencode(f"host := {value}"), "any").hosts[0]
    except Refused:
        return None


def blocked_among(variables: Iterable[str]) -> tuple[str, ...]:
    """Those that the launcher never takes from a client."""
    return parse("".join(f"env = {name}\n" for name in variables).encode(), "any").blocked_env


def distrust(path: Path, descriptor: int | None = None) -> str:
    """The launcher's reasons. It would not see them in a stand-in, which is root's copy."""
    found = path.lstat() if descriptor is None else os.fstat(descriptor)
    if not stat.S_ISREG(found.st_mode):
        return f"{path} is not a plain file; replace it"
    if found.st_uid != 0:
        return f"a user other than root can change {path}; read it, and put a copy of root's in its place"
    return f"a user other than root can change {path}; chmod go-w it" if found.st_mode & 0o022 else ""


def read_text(name: str) -> bytes | None:
    """None if the plugin has no manifest. One that is too long is cut where the parser refuses it."""
    path = manifest_path(name)
    if not os.path.lexists(path):
        return None
    if reason := distrust(path):
        raise Refused(reason)
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            if reason := distrust(path, file.fileno()):  # it may have been swapped
                raise Refused(reason)
            return file.read(LIMIT + 1)
    except PermissionError:
        raise Failure(f"only root can read {name}'s manifest; use sudo") from None


def read(name: str) -> Manifest:
    text = read_text(name)
    return parse(text, name) if text else Manifest()


def read_each(names: list[str]) -> dict[str, Manifest | Failure]:
    """As read(), but far quicker for many."""
    plain = [name for name in names if os.access(manifest_path(name), os.R_OK) and not distrust(manifest_path(name))]
    texts = run([HELPER_DIR / "plan", "--each", *map(manifest_path, plain)]).output.split("\0")
    accepted = {name: text for name, text in zip(plain, texts[:-1], strict=False) if text.endswith("}\n")}
    found: dict[str, Manifest | Failure] = {}
    for name in names:
        try:
            found[name] = from_json(accepted[name]) if accepted.get(name, "").startswith("{") else read(name)
        except Failure as fault:
            found[name] = fault
    return found


@functools.cache
def site_limits() -> Manifest:
    """Empty if the site has none, or if the launcher is about to refuse them."""
    result = run([HELPER_DIR / "plan", "--manifest", SITE_LIMITS])
    return from_json(result.output) if result.status == 0 else Manifest()


def readable(found: Manifest | Failure) -> Manifest | None:
    """None, and a warning, for one that the launcher would refuse."""
    if isinstance(found, Refused):
        say(str(found))
        return None
    if isinstance(found, Failure):
        raise found
    return found


def noted(text: bytes, mark: str) -> str:
    """The rest of the last comment that starts so, or nothing."""
    lines = text.decode("utf-8-sig", errors="replace").split("\n")
    return next((line.removeprefix(mark).strip() for line in reversed(lines) if line.startswith(mark)), "")


def importer_in(text: bytes) -> int:
    """0 if it names none."""
    uid = noted(text, IMPORTER_MARK) or "0"
    if not is_uid(uid):
        raise Failure(f"its manifest's comment '{IMPORTER_MARK}...' must end with a number alone; mend that")
    return int(uid)


def text_if_trusted(name: str) -> bytes:
    try:
        return read_text(name) or b""
    except Refused:  # what reads the manifest next says why
        return b""


def importer(name: str) -> int:
    return importer_in(text_if_trusted(name))


def origin(name: str) -> str:
    """'SOURCE VERSION' as `add` noted it, or nothing."""
    return noted(text_if_trusted(name), ORIGIN_MARK)


def origin_and_version(name: str) -> tuple[str, str]:
    source, _, version = origin(name).rpartition(" ")
    return source, version


def usual_profile(name: str, manifest: Manifest) -> str:
    """The first that it lists, or else the least that it can run under."""
    if manifest.profiles:
        return manifest.profiles[0]
    if manifest.hosts and all(is_plainly_local(host.name) for host in manifest.hosts):
        return "local"
    # weather has no manifest, and needs the Internet.
    return "external" if manifest.hosts or name == "weather" else "disconnected"
