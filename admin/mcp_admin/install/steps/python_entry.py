"""What starts a Python server."""

import re
from importlib.metadata import Distribution, distributions
from pathlib import Path

from .common import Stop

ENTRY_FILES = "__main__.py", "src/__main__.py", "server.py", "main.py", "app.py", "run.py"


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(environment: Path, name: str) -> Distribution | None:
    folders = [str(folder) for folder in environment.glob("lib/*/site-packages")]
    return next((one for one in distributions(path=folders) if normal(one.name or "") == name), None)


def own_program(package: Distribution) -> str | None:
    """A wheel may also bring a program as a file."""
    scripts = [package.entry_points.select(group=group).names for group in ("console_scripts", "gui_scripts")]
    files = {file.name for file in package.files or [] if file.parts[-3:-1] == ("..", "bin")}
    for names in (sorted(one) for one in (*scripts, files)):
        own = [name for name in names if normal(name) == normal(package.name)]
        if len(names) > 1 and not own:
            raise Stop(f"it has several programs ({', '.join(names)}); choose one with --entry=NAME")
        if names:
            return str((own or names)[0])
    return None


def find(folder: Path, environment: Path | None, package: Distribution | None, wanted: str) -> list[str]:
    """The arguments that make Python start the server."""
    program = wanted or (own_program(package) if package else None)
    if environment and program and "/" not in program and (environment / "bin" / program).is_file():
        return [str(environment / "bin" / program)]
    for file in [wanted] if wanted else ENTRY_FILES:
        if (folder / file).is_file():
            is_package = file == "src/__main__.py" and (folder / "src/__init__.py").exists()
            return ["-m", "src"] if is_package else [str(folder / file)]
    files = (package.files or []) if package else []
    modules = [".".join(file.parent.parts) for file in files if file.name == "__main__.py"]
    if len(modules) == 1 and not wanted:
        return ["-m", modules[0]]
    if re.fullmatch(r"[\w.]+", wanted) and has_module(folder, environment, wanted):
        return ["-m", wanted]
    missing = wanted or f"script, nor {', '.join(ENTRY_FILES)}"
    raise Stop(f"there is no {missing}; say what to start with --entry")


def has_module(folder: Path, environment: Path | None, module: str) -> bool:
    roots = [folder, folder / "src", *(environment.glob("lib/*/site-packages") if environment else [])]
    path = module.replace(".", "/")
    return any((root / (path + ending)).is_file() for root in roots for ending in (".py", "/__main__.py"))
