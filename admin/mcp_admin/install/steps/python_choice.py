"""Which of this host's Pythons a server gets. None is ever downloaded."""

import re
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from . import uv
from .common import APP, Stop, ask, note, project_folder, read_text
from .order import Order
from .pyproject import NAME_AND_EXTRAS, settings_of
from .python_entry import normal
from .python_needs import Needs, dig

RUNTIME = "/runtime/bin"


def stable_pythons() -> dict[str, Version]:
    """Newest first, after the runtime that the operator named."""
    files = [file for folder in ("/usr/local/bin", "/usr/bin") for file in sorted(Path(folder).glob("python3*"))]
    named = sorted(Path(RUNTIME).glob("python3")) or sorted(Path(RUNTIME).glob("python3.*"))
    found: dict[Path, tuple[str, Version]] = {}
    for file in *named, *files:
        if re.fullmatch(r"python3(\.\d+)?", file.name) and file.exists() and file.resolve() not in found:
            version = ask([file, "-ISc", "import sys; print(sys.version.split()[0])"], Path("/")) or ""
            if re.fullmatch(r"[\d.]+", version):
                found[file.resolve()] = str(file), Version(version)
    return dict(sorted(found.values(), key=lambda one: (one[0].startswith(RUNTIME), one[1]), reverse=True))


def candidates(needs: Needs, order: Order) -> list[str]:
    try:
        wanted = SpecifierSet(needs.requires_python)
    except InvalidSpecifier:
        raise Stop(f"requires-python '{needs.requires_python}' is no version range; mend it") from None
    fitting = {path: version for path, version in stable_pythons().items() if wanted.contains(version)}
    if not fitting:
        raise Stop(f"no Python here satisfies '{needs.requires_python}'; install one, or give --runtime=PREFIX")
    if named := [path for path in fitting if path.startswith(RUNTIME)]:
        return named[:1]
    pin = project_folder(order) / ".python-version"
    usual = re.match(r"3\.\d+", read_text(pin)) if pin.is_file() else None
    alike = [path for path, one in fitting.items() if usual and f"{one.major}.{one.minor}" == usual[0]]
    if usual and not alike:
        note(f".python-version asks for {usual[0]}, which does not fit or is not in /usr; see --runtime")
    return alike or list(fitting)


def from_indexes(needs: Needs) -> Needs:
    """The project's own wheels are not built yet, so what they depend on stands in for them."""
    settings = [settings_of(folder) for folder in needs.projects]
    own = {normal(dig(one, "project", "name") or "") for one in settings}
    listed = [text for one in settings for text in dig(one, "project", "dependencies")]
    others = [text for text in listed if (name := NAME_AND_EXTRAS.match(text)) and normal(name[1]) not in own]
    return replace(needs, requirements=needs.requirements + others)


def is_behind(one: dict[str, str], other: dict[str, str]) -> bool:
    return any(Version(one[name]) < Version(other[name]) for name in one.keys() & other.keys())


def choose(needs: Needs, order: Order) -> str:
    """The newest for which all is there as wheels, unless that means older packages."""
    pythons = candidates(needs, order)
    wanted = from_indexes(needs)
    if len(pythons) == 1 or not wanted.requirements:
        return pythons[0]
    tried = {python: uv.wheels_only(wanted, order, python) for python in pythons}
    served = {python: versions for python, versions in tried.items() if versions is not None}
    best = [python for python in served if not any(is_behind(served[python], one) for one in served.values())]
    return [*best, *served, *pythons][0]


def checked(python: str) -> str:
    """The path came back from an earlier step, and it decides what runs in this one."""
    if python not in stable_pythons() or Path(python).resolve().is_relative_to(APP):
        raise Stop(f"'{python}' is not one of this host's Pythons")
    return python
