"""Reads a project as `uv sync` does: its dependencies, where [tool.uv.sources] says that they come
from, its workspace and its lock file."""

import contextlib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement

from . import python_locks, requirements_txt
from .common import AS_IS, Stop, note, project_folder, read_text, shown, upwards
from .order import Order
from .python_entry import normal
from .python_needs import Needs, dig, in_tree, read_toml

NAME_AND_EXTRAS = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(\[[\w,. -]*\])?")
SCRIPT_HEADER = re.compile(r"(?m)^# /// script\r?\n((?:^#.*\n)+?)^# ///\r?$")


def settings_of(folder: Path) -> dict[str, Any]:
    return read_toml(folder / "pyproject.toml")


def is_packaged(folder: Path) -> bool:
    """A plain script's pyproject.toml only lists what it needs."""
    settings = settings_of(folder)
    if dig(settings, "tool", "uv", "package") is False or dig(settings, "tool", "poetry", "package-mode") is False:
        return False
    has_scripts = dig(settings, "project", "scripts") or dig(settings, "project", "gui-scripts")
    return bool("build-system" in settings or has_scripts or (folder / "setup.py").exists())


def members_of(root: Path) -> dict[str, Path]:
    workspace = dig(settings_of(root), "tool", "uv", "workspace")

    def matching(key: str) -> set[Path]:
        patterns = [f"{pattern.strip('/')}/pyproject.toml" for pattern in workspace.get(key, [])]
        return {file.parent.resolve() for pattern in patterns for file in root.glob(pattern)}

    folders = {root, *matching("members") - matching("exclude")}
    return {normal(dig(settings_of(folder), "project", "name") or ""): folder for folder in folders}


@dataclass
class Reader:
    needs: Needs
    root: Path  # of the workspace, or the project itself
    locked_git: dict[str, str]
    site_indexes: dict[str, str]
    seen: set[tuple[Path, str]]

    def source_of(self, name: str, folder: Path) -> tuple[dict[str, Any], Path]:
        """Also the folder at which its path starts."""
        for place in folder, self.root:
            sources = {normal(key): one for key, one in dig(settings_of(place), "tool", "uv", "sources").items()}
            listed = sources.get(name, [])
            for source in listed if isinstance(listed, list) else [listed]:
                if "marker" not in source or Marker(source["marker"]).evaluate():
                    return source, place
        return {}, folder

    def index_named(self, name: str, place: Path) -> str:
        listed = [*own_indexes(place), *own_indexes(self.root)]
        url = next((one["url"] for one in listed if one.get("name") == name), self.site_indexes.get(name))
        if not url:
            raise Stop(f"{shown(place / 'pyproject.toml')}: no index is named '{name}'; add it to [[tool.uv.index]]")
        return str(url)

    def take_dependency(self, text: str, folder: Path) -> bool:
        """True if it is one of the project's own files, which no index may then replace."""
        found = NAME_AND_EXTRAS.match(text)
        name, extras = (normal(found[1]), found[2] or "") if found else ("", "")
        source, base = self.source_of(name, folder)
        place = shown(base / "pyproject.toml")
        if name in self.locked_git:
            self.needs.overrides.append(f"{name}{extras} @ {self.locked_git.pop(name)}")
        elif "git" in source and not any(line.startswith(f"{name}{extras} @") for line in self.needs.overrides):
            revision = source.get("rev") or source.get("tag") or source.get("branch") or ""
            url = python_locks.git_url(source["git"], revision, source.get("subdirectory", ""))
            self.needs.overrides.append(f"{name}{extras} @ {url}")
        elif "url" in source:
            self.needs.overrides.append(f"{name}{extras} @ {source['url']}")
        elif "index" in source:
            self.needs.pinned[name] = self.index_named(source["index"], base)
        elif source.get("workspace"):
            if name not in members_of(self.root):
                fix = "if the plugin may have all of it, add the whole repository, with subdirectory="
                raise Stop(f"{place}: {name} is in no workspace here; {fix}")
            self.take_project(members_of(self.root)[name], extras, is_dependency=True)
        elif "path" in source and (path := in_tree(base, source["path"], place)).is_file():
            self.needs.requirements.append(f"{name}{extras} @ {path.as_uri()}")
        elif "path" in source:
            self.take_project(in_tree(base, source["path"], place), extras, is_dependency=True)
        return bool("path" in source or source.get("workspace"))

    def take_project(self, folder: Path, extras: str = "", is_dependency: bool = False) -> None:
        if (folder, extras) in self.seen:
            return
        self.seen.add((folder, extras))
        settings = settings_of(folder)
        listed = list(dig(settings, "project", "dependencies"))
        for extra in re.findall(r"[\w.-]+", extras):
            listed += dig(settings, "project", "optional-dependencies", extra)
        if "dependencies" in dig(settings, "project", "dynamic"):
            listed += dig(settings, "tool", "uv", "sources")
        is_built = is_packaged(folder) or (is_dependency and dig(settings, "tool", "uv", "package") is not False)
        if is_built:
            self.needs.projects[folder] = extras or self.needs.projects.get(folder, "")
        for text in listed:
            if not self.take_dependency(text, folder) and not is_built:
                self.needs.requirements.append(text)


def own_indexes(folder: Path) -> list[dict[str, Any]]:
    found = []
    for settings in read_toml(folder / "uv.toml"), dig(settings_of(folder), "tool", "uv"):
        found += [*settings.get("index", []), *({"url": url} for url in settings.get("extra-index-url", []))]
        if "index-url" in settings:
            found.append({"url": settings["index-url"], "default": True})
    return found


def take_settings(needs: Needs, root: Path) -> None:
    for index in own_indexes(root):
        if index.get("default"):
            needs.default_index = needs.default_index or index["url"]
        elif not index.get("explicit"):
            needs.indexes.append(index["url"])
    settings = dig(settings_of(root), "tool", "uv")
    needs.constraints += settings.get("constraint-dependencies", [])
    needs.overrides += settings.get("override-dependencies", [])
    for link in settings.get("find-links", []):
        needs.find_links.append(link if "://" in link else str(in_tree(root, link, "pyproject.toml")))


def take_poetry_settings(needs: Needs, folder: Path) -> None:
    poetry = dig(settings_of(folder), "tool", "poetry")
    urls = {source["name"]: source["url"] for source in poetry.get("source", []) if "url" in source}
    first = [one for one in poetry.get("source", []) if one.get("priority", "primary") in ("primary", "default")]
    needs.indexes += [source["url"] for source in first if "url" in source]
    for name, wanted in poetry.get("dependencies", {}).items():
        if dig(wanted, "source") and wanted["source"] in urls:
            needs.pinned[normal(name)] = urls[wanted["source"]]
        # A project that is built says all this in its wheel.
        if folder in needs.projects or name == "python" or dig(wanted, "optional"):
            continue
        if dig(wanted, "path") or dig(wanted, "url"):
            raise Stop(f"only Poetry can take {name} from a path or a URL; {AS_IS}")
        if needs.lock_file != shown(folder / "poetry.lock"):
            fix = f"have its author run 'poetry lock', or {AS_IS}"
            raise Stop(f"only Poetry can choose {name} without a lock file; {fix}")
        needs.requirements.append(f"{name}[{','.join(dig(wanted, 'extras'))}]")


def without_stale(locked: list[python_locks.Locked], dependencies: list[str]) -> list[python_locks.Locked]:
    """`uv sync` too lets go of a version that the project no longer allows."""
    for text in dependencies:
        with contextlib.suppress(InvalidRequirement):
            wanted = Requirement(text)
            same = [one for one in locked if one.version and normal(one.name) == normal(wanted.name)]
            if same and not wanted.marker and not any(wanted.specifier.contains(one.version, True) for one in same):
                note(f"the lock file is out of date for {wanted.name}, so its version is chosen afresh")
                locked = [one for one in locked if one not in same]
    return locked


def take_script_header(needs: Needs, script: Path) -> None:
    found = SCRIPT_HEADER.search(read_text(script)) if script.is_file() else None
    header = tomllib.loads(re.sub(r"(?m)^# ?", "", found[1])) if found else {}
    needs.requirements += header.get("dependencies", [])
    needs.requires_python = header.get("requires-python", needs.requires_python)


def has_exact_versions(needs: Needs) -> bool:
    return bool(needs.requirements) and all(re.search("==|@", line) for line in needs.requirements)


def read_project(folder: Path, order: Order) -> Needs:
    needs = Needs(requires_python=dig(settings_of(folder), "project", "requires-python") or "")
    root = next((above for above in upwards(folder)[1:] if folder in members_of(above).values()), folder)
    take_settings(needs, root)
    locked = without_stale(python_locks.read(root, needs), dig(settings_of(folder), "project", "dependencies"))
    site = {index["name"]: index["url"] for index in order.indexes if index["name"]}
    reader = Reader(needs, root, {normal(one.name): one.git for one in locked if one.git}, site, set())
    reader.take_project(folder)
    take_poetry_settings(needs, folder)
    if not needs.projects and not needs.requirements:
        if (folder / "requirements.txt").is_file():
            requirements_txt.read(needs, folder / "requirements.txt", folder)
        take_script_header(needs, folder / order.entry)
    needs.overrides += [f"{name} @ {url}" for name, url in reader.locked_git.items()]
    named = [*own_indexes(root), *dig(settings_of(root), "tool", "poetry", "source")]
    python_locks.constrain(needs, locked, {index.get("url", "").rstrip("/") for index in named})
    if (folder / "Pipfile.lock").is_file() and not needs.lock_file and not has_exact_versions(needs):
        note("Pipfile.lock is not read; for its versions, have its author run 'pipenv requirements >requirements.txt'")
    return needs


def read_needs(order: Order) -> Needs:
    if order.package:
        return Needs(requirements=[order.package])
    try:
        return read_project(project_folder(order), order)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Stop(f"its pyproject.toml or lock file is not as expected ({error!r}); have its author mend it") from None
