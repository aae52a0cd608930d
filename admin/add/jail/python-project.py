"""python-project.py QUESTION [WORD...]: answers about the project in /app, and runs none of it."""

import re
import sys
import tomllib
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

APP = Path("/app")
ENTRY_FILES = ["__main__.py", "src/__main__.py", "server.py", "main.py", "app.py", "run.py"]


def read_pyproject() -> dict[str, Any]:
    try:
        return tomllib.loads((APP / "pyproject.toml").read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        sys.exit(f"pyproject.toml: {error}")


def build_requires(pyproject: dict[str, Any]) -> list[str]:
    """Nothing for a plain script, whose pyproject.toml only lists what it needs."""
    if "build-system" in pyproject:
        return list(pyproject["build-system"].get("requires", []))
    has_scripts = {"scripts", "gui-scripts"} & pyproject.get("project", {}).keys()
    return ["setuptools", "wheel"] if has_scripts or (APP / "setup.py").exists() else []


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(package: str) -> Distribution | None:
    """The published package, or the project's own wheel."""
    wheels = [wheel.name.split("-")[0] for wheel in APP.glob(".mcp-build/wheel/*.whl")]
    name = normal(re.split(r"[\[=]", package)[0] or "".join(wheels[:1]))
    folders = [str(folder) for folder in APP.glob(".venv/lib/*/site-packages")]
    return next((one for one in distributions(path=folders) if normal(one.name) == name), None)


def entry(found: Distribution | None, wanted: str) -> list[str]:
    """The arguments that make Python start the server."""
    for group in "console_scripts", "gui_scripts":
        names = sorted(found.entry_points.select(group=group).names) if found else []
        if found and not wanted and len(names) > 1:
            own = [name for name in names if normal(name) == normal(found.name)]
            if not own:
                sys.exit(f"it has several programs ({', '.join(names)}); choose one with --entry=NAME")
            names = own
        if wanted in names or (names and not wanted):
            return [f"/app/.venv/bin/{wanted or names[0]}"]
    for file in [wanted] if wanted else ENTRY_FILES:
        if (APP / file).is_file():
            if file == "src/__main__.py" and (APP / "src/__init__.py").exists():
                return ["-m", "src"]
            return [str(APP / file)]
    mains = [file.parent for file in (found and found.files) or [] if file.name == "__main__.py"]
    modules = [".".join(folder.parts) for folder in mains]
    if wanted in modules or (len(modules) == 1 and not wanted):
        return ["-m", wanted or modules[0]]
    sys.exit(f"there is no {wanted or 'script, nor ' + ', '.join(ENTRY_FILES)}; say what to start with --entry")


def answer(question: str, words: list[str]) -> list[str]:
    pyproject = read_pyproject()
    project = pyproject.get("project", {})
    if question == "requires-python":
        return [project.get("requires-python", ">=3")]
    if question == "build-requires":
        return build_requires(pyproject)
    if question == "dependencies":
        return list(project.get("dependencies", []))
    found = installed(words[0])
    return [found.version if found else "", *entry(found, words[1])]


for line in answer(sys.argv[1], sys.argv[2:]):
    print(line)
