"""What `add` or `upgrade` is asked for, and the options that say it."""

import argparse
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from ..plugin import grants
from ..plugin.grants import Grants
from ..system.run import NOBODY, User, unless_root
from ..system.terminal import Misuse, sudo
from .source import Source


class Consent(Enum):
    IMPLIED = auto()  # the operator has named this very source
    YES = auto()
    ASK = auto()
    DRY_RUN = auto()


@dataclass(frozen=True)
class Options:
    """How to build. These are recorded with each version."""

    entry: str = ""
    as_is: bool = False
    ignore_scripts: bool = False
    allow_scripts: bool = False
    build_env: list[str] = field(default_factory=list)
    local_registry: bool = False
    no_trial: bool = False
    time_limit: int | None = None
    size_limit: int | None = None
    imported_for: str = ""  # the uid whose config has this server, if the operator has added it in import's place
    reader: int | None = None  # the user who led us to the source, by a link or a config
    reader_groups: list[int] = field(default_factory=list)  # if that stands for several, the groups that all were in
    reader_uids: list[int] = field(default_factory=list)  # those of them who are known, as one may leave a group
    link_name: str = ""  # what a source that is one file was called, if that is not its real name
    runtime_prefixes: list[str] = field(default_factory=list)  # where its copy of a user's runtime came from

    @property
    def reading_user(self) -> User | None:
        if self.reader != NOBODY.uid:
            return unless_root(self.reader)
        groups = set(self.reader_groups).intersection(*(User.with_uid(uid).groups for uid in self.reader_uids))
        return replace(NOBODY, groups=tuple(sorted(groups)), stands_for=frozenset(self.reader_uids))


@dataclass(frozen=True)
class Request:
    name: str
    source: Source
    options: Options = field(default_factory=Options)
    grants: Grants = field(default_factory=Grants)
    keep_homes: bool = False
    runtime: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)  # what a client would give the trial
    consent: Consent = Consent.IMPLIED
    importer: int = 0  # the user whose config named its source and its variables, if any did
    ask_about_risk: Callable[[str], None] | None = None  # import's own question, which --yes does not answer
    runtime_way: tuple[Path, ...] = ()  # all that was read or followed for the copy of a runtime

    @property
    def is_upgrade(self) -> bool:
        return self.consent != Consent.IMPLIED

    @property
    def command(self) -> str:
        if self.ask_about_risk:
            return "import"
        return "upgrade" if self.is_upgrade else "add"

    def __post_init__(self) -> None:
        if self.options.as_is and self.source.is_published:
            raise Misuse("--as-is is for a folder or a repository")


def positive(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", word):
        raise argparse.ArgumentTypeError("it takes a whole number above 0")
    return int(word)


def prefix(word: str) -> str:
    if word and not os.path.isdir(os.path.join(word, "bin")):
        raise Misuse(f"--runtime takes a prefix that has bin/, not '{word}'")
    return word


def variable(word: str) -> str:
    if not re.match(r"[A-Za-z_][A-Za-z0-9_]*=", word):
        raise Misuse("--build-env takes NAME=VALUE")
    return word


def add_options(parser: argparse.ArgumentParser) -> None:
    grants.add_options(parser)
    add = parser.add_argument
    add("--entry", metavar="SCRIPT|FILE", help="what to start, where the package leaves that open")
    add("--runtime", metavar="PREFIX", type=prefix, default="", help="use the Node or Python in PREFIX/bin")
    add("--as-is", action="store_true", help="the folder is already built: download and build nothing")
    add("--ignore-scripts", action="store_true", help="run no install script of a Node package")
    add("--allow-scripts", action="store_true", help="go on although a script fetches and runs code")
    add("--build-env", metavar="NAME=VALUE", type=variable, action="append", help="for scripts and builds")
    add("--local-registry", action="store_true", help="download from a registry on the LAN")
    add("--no-trial", action="store_true", help="do not start it first")
    add("--time-limit", metavar="SECONDS", type=positive, help="for each step, and for the trial (120)")
    add("--size-limit", metavar="MB", type=positive, help="for the installed files (300)")


def options_among(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, from a command line or a record."""
    return {one.name: values[one.name] for one in fields(Options) if values.get(one.name)}


def as_flags(values: Mapping[str, Any]) -> list[str]:
    named = {"--" + key.replace("_", "-"): value for key, value in values.items() if value}
    return [flag if value is True else f"{flag}={value}" for flag, value in named.items()]


def as_command(request: Request, source: str) -> str:
    """The `add` that stands for an import, for a message to advise."""
    words = ["mcp-admin", "add", request.name, source, *as_flags(asdict(request.options))]
    words += [f"--{key}={text}" for key, text in request.grants.settings]
    return sudo(*words, *(f"--arg={word}" for word in request.grants.arguments or []))
