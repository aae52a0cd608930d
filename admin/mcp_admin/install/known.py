"""The table of known servers."""

import functools
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from ..plugin.manifest import Manifest
from ..system.terminal import say
from .source import Source


@dataclass(frozen=True)
class Known:
    # What it needs in order to run. None of it is a grant.
    settings: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    build_env: dict[str, str] = field(default_factory=dict)
    ignore_scripts: bool = False
    size_limit: int = 300
    time_limit: int = 120
    programs: list[str] = field(default_factory=list)
    # What it usually needs to be granted.
    profile: str = ""
    hosts: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)


@functools.cache
def table() -> dict[str, Known]:
    found = tomllib.loads(Path(__file__).with_name("known-servers.toml").read_text())
    return {name: Known(**{key.replace("-", "_"): one[key] for key in one}) for name, one in found.items()}


def look_up(source: Source) -> Known:
    return table().get(source.identity, Known())


def suggest(known: Known, manifest: Manifest) -> None:
    for program in known.programs:
        if not os.path.exists(program):
            say(f"this server needs {program}, which is not on this host; install it")
    options = []
    if known.profile and manifest.profiles and known.profile not in manifest.profiles:
        options.append(f"--profile={known.profile}")
    if not manifest.values("host"):
        options += [f"--host={host}" for host in known.hosts]
    options += [f"--env={name}" for name in known.secrets if name not in manifest.values("env")]
    if options:
        say(f"this server is usually added with {' '.join(options)}; that is not granted unless you ask")
