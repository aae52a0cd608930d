"""What `add` is asked for, once its command line has been checked."""

from dataclasses import dataclass, field

from ..grants import Grants
from .source import Source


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
    reader: int | None = None  # whom the source is read as, if its path does not say


@dataclass(frozen=True)
class Request:
    name: str
    source: Source
    options: Options = field(default_factory=Options)
    grants: Grants = field(default_factory=Grants)
    keep_homes: bool = False
    variables: dict[str, str] | None = None  # for the trial, in place of our own
