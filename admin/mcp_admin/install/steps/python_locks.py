"""A lock file becomes constraints: the locked version of each package, and the hashes of its files.
A dependency that was added since then is still resolved, as the project's own tool would do."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from .common import note, shown
from .python_entry import normal
from .python_needs import Needs, dig, read_toml

LOCK_FILES = "uv.lock", "pylock.toml", "poetry.lock", "pdm.lock"


@dataclass(frozen=True)
class Locked:
    name: str
    version: str = ""  # nothing unless it comes from an index
    marker: str = ""
    hashes: tuple[str, ...] = ()
    index: str = ""
    git: str = ""


def git_url(url: str, revision: str, subdirectory: str) -> str:
    at = f"@{revision}" if revision else ""
    return f"git+{url.removeprefix('git+')}{at}" + (f"#subdirectory={subdirectory}" if subdirectory else "")


def all_or_none(hashes: list[str]) -> tuple[str, ...]:
    return tuple(hashes) if all(hashes) else ()


def from_uv(package: dict[str, Any]) -> Locked:
    source = package.get("source", {})
    if "git" in source:
        parts = urlsplit(source["git"])
        subdirectory = parse_qs(parts.query).get("subdirectory", [""])[0]
        url = parts._replace(query="", fragment="").geturl()
        return Locked(package["name"], git=git_url(url, parts.fragment, subdirectory))
    if "registry" not in source:
        return Locked(package["name"])
    files = [*package.get("wheels", []), *([package["sdist"]] if "sdist" in package else [])]
    marker = " or ".join(f"({one})" for one in package.get("resolution-markers", []))
    hashes = all_or_none([file.get("hash", "") for file in files])
    return Locked(package["name"], package["version"], marker, hashes, source["registry"])


def from_pylock(package: dict[str, Any]) -> Locked:
    if vcs := package.get("vcs"):
        return Locked(package["name"], git=git_url(vcs["url"], vcs["commit-id"], vcs.get("subdirectory", "")))
    files = [*package.get("wheels", []), *([package["sdist"]] if "sdist" in package else [])]
    digests = all_or_none([dig(file, "hashes").get("sha256", "") for file in files])
    hashes = tuple(f"sha256:{digest}" for digest in digests)
    version = package["version"] if files else ""
    return Locked(package["name"], version, package.get("marker", ""), hashes, package.get("index", ""))


def from_poetry_or_pdm(package: dict[str, Any]) -> Locked:
    source = package.get("source", {})
    if source.get("type") == "git" or "git" in package:
        revision = source.get("resolved_reference") or package.get("revision", "")
        subdirectory = source.get("subdirectory") or package.get("subdirectory", "")
        return Locked(package["name"], git=git_url(source.get("url") or package["git"], revision, subdirectory))
    if source.get("type", "legacy") != "legacy" or {"path", "url"} & package.keys():
        return Locked(package["name"])
    marker = package.get("markers") or package.get("marker")
    hashes = all_or_none([file.get("hash", "") for file in package.get("files", [])])
    return Locked(
        package["name"],
        package["version"],
        marker if isinstance(marker, str) else "",
        hashes,
        source.get("url", ""),
    )


def read(folder: Path, needs: Needs) -> list[Locked]:
    file = next((folder / name for name in LOCK_FILES if (folder / name).is_file()), None)
    if not file:
        return []
    needs.lock_file = shown(file)
    lock = read_toml(file)
    reader = {"uv.lock": from_uv, "pylock.toml": from_pylock}.get(file.name, from_poetry_or_pdm)
    return list(dict.fromkeys(map(reader, lock.get("package", lock.get("packages", [])))))


def constrain(needs: Needs, packages: list[Locked], named_indexes: set[str]) -> None:
    versions = Counter(name for name, _ in {(one.name, one.version) for one in packages})
    for package in filter(lambda one: one.version, packages):
        is_forked = versions[package.name] > 1
        if is_forked and not package.marker:
            note(f"{needs.lock_file} does not say which of its versions of {package.name} is for this host")
            continue
        marker = f" ; {package.marker}" if is_forked else ""
        hashes = "".join(f" --hash={one}" for one in package.hashes)
        needs.constraints.append(f"{package.name}=={package.version}{marker}{hashes}")
        # With hashes the site's mirror may stand in for any other index: the files must be the same.
        is_special = package.index.rstrip("/") in named_indexes or not package.hashes
        if is_special and package.index.startswith(("https://", "http://")):
            needs.pinned.setdefault(normal(package.name), package.index)
