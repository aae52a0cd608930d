"""The steps for Python. The project's own code is built into wheels with no network, so that the
downloads need run none of it."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from . import python_choice, python_entry, uv
from .common import APP, Stop, ask, call, note, project_folder, read_text, remove, shown, write_afresh
from .order import Answer, Order
from .pyproject import NAME_AND_EXTRAS, read_needs, settings_of
from .python_entry import normal
from .python_needs import Needs, dig
from .start import how_to_run_python, write_start

BUILD = APP / ".mcp-build"
ENVIRONMENT = APP / ".venv"
ASK_BACK_END = """
import functools, importlib, json, sys
name, paths, result = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
sys.path[:0] = paths
del sys.argv[1:]
module, _, attribute = name.partition(":")
back_end = functools.reduce(getattr, filter(None, attribute.split(".")), importlib.import_module(module))
wanted = getattr(back_end, "get_requires_for_build_wheel", list)()
open(result, "w").write("\\n".join(wanted))
"""


def workplaces(needs: Needs) -> dict[Path, Path]:
    """For each project, the folder that holds its tools and then its wheel."""
    return {project: BUILD / str(number) for number, project in enumerate(needs.projects)}


def uv_builds_it(project: Path) -> bool:
    """uv is its own back end, if its version fits."""
    system = dig(settings_of(project), "build-system")
    if system.get("build-backend") != "uv_build" or len(system.get("requires", [])) != 1:
        return False
    version = (ask(["uv", "--version"], APP) or "uv 0").split()[1]
    return SpecifierSet(NAME_AND_EXTRAS.sub("", system["requires"][0], count=1)).contains(version)


def listed_tools(project: Path) -> list[str]:
    return list(dig(settings_of(project), "build-system").get("requires", ["setuptools", "wheel"]))


def download_tools(order: Order) -> Answer:
    """Also chooses the Python."""
    needs = read_needs(order)
    if order.python:
        python = python_choice.checked(order.python)
    else:
        uv.tell_of_indexes(needs)
        python = python_choice.choose(needs, order)
        note(f"using {python}")
        remove(BUILD)
    for project, place in workplaces(needs).items():
        asked = read_text(place / "asked").splitlines() if (place / "asked").is_file() else []
        tools = [] if uv_builds_it(project) else listed_tools(project) + asked
        uv.fill(place / "tools", replace(needs, requirements=tools, constraints=[], overrides=[]), order, python)
    return {"python": python, "builds": "yes" if needs.projects else "no"}


def wants_more_tools(project: Path, place: Path) -> bool:
    if uv_builds_it(project):
        return False
    system = dig(settings_of(project), "build-system")
    back_end = system.get("build-backend", "setuptools.build_meta:__legacy__")
    paths = json.dumps([str(project / path) for path in system.get("backend-path", [])])
    call([place / "tools/bin/python", "-Ic", ASK_BACK_END, back_end, paths, place / "asked"], project)
    return bool(set(read_text(place / "asked").splitlines()) - set(listed_tools(project)))


def build(order: Order) -> Answer:
    places = workplaces(read_needs(order))
    if not (APP / ".git").is_dir():
        os.environ.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", "0")
    if not order.last_try and sum(wants_more_tools(*pair) for pair in places.items()):
        return {"more": "yes"}
    for project, place in places.items():
        flags = [f"--python={place}/tools/bin/python", f"--out-dir={place}/wheel"]
        flags += [] if uv_builds_it(project) else ["--no-build-isolation"]
        path = f"{place}/tools/bin:{os.environ['PATH']}"
        call(
            ["uv", "build", "--wheel", "--offline", "--no-config", *flags, project],
            project,
            uv.VARIABLES | {"PATH": path},
        )
    return {}


def wheel_of(project: Path, needs: Needs) -> tuple[str, Path]:
    """The package's name, and the file."""
    for wheel in workplaces(needs)[project].glob("wheel/*.whl"):
        if wheel.is_file():
            return normal(wheel.name.partition("-")[0]), wheel
    raise Stop(f"the build of {shown(project)} left no wheel")


def tell_of_newer(needs: Needs, order: Order) -> None:
    """uv passes over a release that needs a newer Python, where uvx would download that Python."""
    name = normal(re.split(r"[\[=]", order.package)[0])
    newest = (uv.wheels_only(needs, order, order.python, "--no-deps", "--python-version=3.99") or {}).get(name)
    taken = python_entry.installed(ENVIRONMENT, name)
    if newest and taken and Version(taken.version) < Version(newest):
        note(f"uv took {taken.version}, not the latest, {newest}, which may need a newer Python; see --runtime")


def download(order: Order) -> Answer:
    needs = read_needs(order)
    for project, extras in needs.projects.items():
        name, wheel = wheel_of(project, needs)
        needs.requirements.append(f"{name}{extras} @ {wheel.as_uri()}")
    if needs.lock_file:
        note(f"following {needs.lock_file}")
    if order.has_credentials:
        note("beside a credential only wheels are taken, so a release that has none is passed over")
    uv.fill(ENVIRONMENT, needs, order, python_choice.checked(order.python))
    if order.package and "==" not in order.package:
        tell_of_newer(needs, order)
    return {}


def forget_build_times() -> None:
    """So that the same source gives the same files."""
    for cache in ENVIRONMENT.glob("lib/*/site-packages/*.dist-info/uv_cache.json"):
        record = cache.with_name("RECORD")
        lines = read_text(record).splitlines(keepends=True)
        write_afresh(record, "".join(line for line in lines if f"/{cache.name}," not in line))
        cache.unlink()


def finish(order: Order) -> Answer:
    needs, folder = read_needs(order), project_folder(order)
    name = wheel_of(folder, needs)[0] if folder in needs.projects else normal(re.split(r"[\[=]", order.package)[0])
    package = python_entry.installed(ENVIRONMENT, name) if name else None
    words = python_entry.find(folder, ENVIRONMENT, package, order.entry)
    write_start(order, how_to_run_python(order, str(ENVIRONMENT / "bin/python"), words))
    forget_build_times()
    # /app will be read-only, so this is the only chance. A file that does not compile is no matter.
    flags = ["-IS", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash"]
    ask([order.python, *flags, ENVIRONMENT / "lib"], APP)
    return {"version": package.version} if package and order.package else {}
