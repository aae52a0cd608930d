"""The step for a folder that is already built."""

import os
from pathlib import Path

from . import package_json, python_entry
from .common import APP, Stop, project_folder, read_text, write_afresh
from .order import Answer, Order
from .start import how_to_run, how_to_run_python, write_start


def relocated(text: str, order: Order) -> str:
    for old, new in order.moved.items():
        text = text.replace(old, new)
    return text


def relocate_links(order: Order) -> None:
    for folder, folders, files in os.walk(APP):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in folders + files)):
            for old, new in order.moved.items():
                if link.readlink().is_relative_to(old):
                    target = new / link.readlink().relative_to(old)
                    link.unlink()
                    link.symlink_to(target)
                    break


def relocate_environment(environment: Path, order: Order) -> str:
    """It and its scripts record where its Python is, and where a project is that was installed as editable."""
    patterns = "pyvenv.cfg", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py"
    for file in (file for pattern in patterns for file in environment.glob(pattern)):
        write_afresh(file, relocated(read_text(file), order))
    for file in environment.glob("bin/*"):
        if not file.is_symlink() and file.is_file() and (text := file.read_bytes()).startswith(b"#!"):
            file.write_bytes(os.fsencode(relocated(os.fsdecode(text), order)))
    python = environment / "bin/python"
    if not python.exists():
        raise Stop(
            f"its environment uses {python.resolve()}, which the jail does not have; "
            "have it made with a Python in /usr, or, if the plugin may have that one, give its prefix as --runtime"
        )
    return str(python)


def prepare(order: Order) -> Answer:
    folder = project_folder(order)
    relocate_links(order)
    environment = next((file.parent for file in sorted(folder.glob("*/pyvenv.cfg"))), None)
    is_python = order.entry.endswith(".py") or (environment and not (folder / "package.json").exists())
    if is_python:
        python = relocate_environment(environment, order) if environment else "python3"
        words = how_to_run_python(order, python, python_entry.find(folder, environment, None, order.entry))
    else:
        words = how_to_run(order, package_json.entry(folder, order.entry), "node")
    write_start(order, words)
    return {}
