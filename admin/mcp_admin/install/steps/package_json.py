"""What a package.json says. Nothing here runs any of the package."""

import json
import re
from pathlib import Path
from typing import Any

from .common import APP, AS_IS, Stop, read_text, shown, upwards
from .order import Order

DEPENDENCIES = "dependencies", "devDependencies", "optionalDependencies"


def read(folder: Path) -> dict[str, Any]:
    file = folder / "package.json"
    try:
        found = json.loads(read_text(file))
    except (OSError, ValueError) as error:
        raise Stop(f"cannot read {shown(file)}: {error}") from None
    if not isinstance(found, dict):
        raise Stop(f"{shown(file)} holds no JSON object")
    return found


def table(package: dict[str, Any], key: str) -> dict[str, str]:
    found = package.get(key)
    return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}


def dependencies(folder: Path) -> dict[str, str]:
    package = read(folder)
    return {name: wanted for key in DEPENDENCIES for name, wanted in table(package, key).items()}


def published_folder() -> Path:
    """A published package is installed as the one dependency of an empty project."""
    return APP / "node_modules" / next(iter(dependencies(APP)), "")


def build_script(folder: Path, order: Order) -> str | None:
    scripts = table(read(folder), "scripts")
    candidates = ["build"] if order.ignore_scripts else ["build", "prepare"]
    return next((name for name in candidates if scripts.get(name)), None)


def scripts_run(folder: Path, order: Order) -> list[str]:
    """The scripts that an install or a build runs, and those that they name."""
    scripts = table(read(folder), "scripts")
    reached = ["install", "build", "prepare"]
    if order.ignore_scripts:
        reached = [] if order.package else ["build"]
    lines = []
    for script in reached:
        for name in filter(scripts.__contains__, (f"pre{script}", script, f"post{script}")):
            lines.append(f"{name}: " + scripts[name].replace("\n", "; "))
            named = dict.fromkeys(re.split(r"""[\s;&|"']+""", scripts[name]))
            reached += [word for word in named if word in scripts and word not in reached]
    return lines


def has_entry(folder: Path) -> bool:
    package = read(folder)
    main = str(package.get("main") or "")
    will_exist = (folder / main).exists() or "build" in table(package, "scripts")
    return bool(package.get("bin") or (main and will_exist))


def entry(folder: Path, wanted: str) -> Path:
    package = read(folder) if (folder / "package.json").is_file() else {}
    short = str(package.get("name", "")).rpartition("/")[2]
    programs = {short: package["bin"]} if isinstance(package.get("bin"), str) else table(package, "bin")
    if not wanted and len(set(programs.values())) > 1 and short not in programs:
        raise Stop(f"it has several programs ({', '.join(programs)}); choose one with --entry=NAME")
    usual = programs.get(short) or next(iter(programs.values()), package.get("main") or "index.js")
    file = programs.get(wanted, wanted) or str(usual)
    for ending in "", ".js", "/index.js":
        if (folder / (file + ending)).is_file():
            return (folder / (file + ending)).resolve()
    if (folder / "pnpm-workspace.yaml").is_file() and not (folder / "node_modules/.pnpm").is_dir():
        raise Stop(f"there is no {file} to start, and npm cannot build a pnpm workspace; {AS_IS}")
    raise Stop(f"there is no {file} to start; name the file with --entry=FILE")


def members_of(root: Path) -> list[Path]:
    listed = read(root).get("workspaces", []) if (root / "package.json").is_file() else []
    patterns = listed.get("packages", []) if isinstance(listed, dict) else listed
    found: set[Path] = set()
    for pattern in map(str, patterns if isinstance(patterns, list) else []):
        files = root.glob(f"{pattern.strip('!/')}/package.json")
        folders = {file.parent.resolve() for file in files if "node_modules" not in file.parts}
        found = found - folders if pattern.startswith("!") else found | folders
    return sorted(found)


def workspace_of(folder: Path) -> tuple[Path, list[Path]]:
    """Where npm must run; and if the folder is a member of a workspace there, the members that it
    needs, each after those that it needs in turn, and then the folder itself."""
    root = next((above for above in upwards(folder)[1:] if folder in members_of(above)), None)
    if not root:
        return folder, []
    by_name = {read(member).get("name"): member for member in members_of(root)}
    seen: set[Path] = set()

    def needed_by(member: Path) -> list[Path]:
        if member in seen:
            return []
        seen.add(member)
        others = [by_name[name] for name in dependencies(member) if name in by_name]
        return [one for other in others for one in needed_by(other)] + [member]

    return root, needed_by(folder)
