"""The steps that only read a project: what kind it is, and whether its scripts look alarming."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import package_json
from .common import APP, Stop, note, project_folder, read_text, shown
from .order import Answer, Order

PYTHON_FILES = "pyproject.toml", "setup.py", "requirements.txt"
FETCH = r"(curl|wget|fetch|base64 +(-d|--decode))\b"
SHELL = r"(sudo +)?(/[a-z/]*)?((ba|z|da)?sh|python3?|node|perl)\b"
FETCHES_AND_RUNS = re.compile(
    rf"{FETCH}.*(\||&&|;) *{SHELL}|(\$\(|<\(|`) *{FETCH}|/dev/tcp/|\bnc +.*-e |exec\(.*urlopen"
)


def is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("package.json", *PYTHON_FILES))


def is_own_project(folder: Path) -> bool:
    """Root will advise it by name, and on the host a link may lead elsewhere."""
    is_odd = re.search(r"(^|/)(\.|node_modules(/|$))|&subdirectory=|[\r\n]|\s$", shown(folder))
    return not is_odd and folder.resolve() == folder and is_project(folder)


def language(order: Order) -> Answer:
    """Either kind of project may have the other's file, just for its tools."""
    folder = project_folder(order)
    has_node = (folder / "package.json").is_file()
    has_python = any((folder / name).is_file() for name in PYTHON_FILES)
    if order.entry.endswith(".py") or (has_python and not (has_node and package_json.has_entry(folder))):
        return {"language": "python"}
    if has_node:
        return {"language": "node"}
    inner = [one for depth in ("*", "*/*") for one in sorted(folder.glob(depth)) if is_own_project(one)]
    if inner and not (folder / order.entry).is_file():
        return {"inner": shown(inner[0])}
    raise Stop("it has no package.json, pyproject.toml or requirements.txt; if it needs no build, add --as-is")


def script_lines(folder: Path, order: Order) -> Iterator[str]:
    scripts = package_json.scripts_run(folder, order) if (folder / "package.json").is_file() else []
    yield from scripts
    named = re.findall(r"[A-Za-z0-9_./-]+\.(?:sh|bash)\b", "\n".join(scripts))
    for name in sorted({*named, "setup.py", "hatch_build.py", "build.py"}):
        if not name.startswith("/") and (folder / name).is_file():
            yield from (f"{name}:{line}" for line in read_text(folder / name).splitlines())


def review(order: Order) -> Answer:
    """Shows the project's own scripts that download code and run it."""
    folders = [package_json.published_folder()] if order.package else {APP, project_folder(order)}
    lines = [line for folder in folders for line in script_lines(folder, order)]
    alarming = [line for line in lines if FETCHES_AND_RUNS.search(line[:4096])]
    for line in alarming[:20]:
        note(line)
    return {"alarming": "yes"} if alarming else {}
