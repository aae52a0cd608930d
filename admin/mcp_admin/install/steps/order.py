"""What root tells a step. It comes on stdin, so that no text of it is ever part of a manifest."""

from dataclasses import dataclass, field
from typing import Any

# A step exits with this when it has itself said what is wrong, and what to do.
EXPLAINED = 3
# Its answer then holds so many characters from the end of that, where the fix is.
MAX_ADVISED = 300
# A line of its output that starts with this is shown even where the rest is not.
NOTE = "note: "

Answer = dict[str, str]


@dataclass(frozen=True)
class Order:
    step: str = ""
    command: str = "add"  # or "upgrade" or "import", for which advice is spelt differently
    package: str = ""  # as the registry knows it, or nothing for a project
    subdirectory: str = ""
    entry: str = ""
    arguments: list[str] = field(default_factory=list)  # what a known server always gets
    ignore_scripts: bool = False
    python: str = ""
    last_try: bool = False
    git_url: str = ""
    git_ref: str = ""
    moved: dict[str, str] = field(default_factory=dict)  # where folders of the host are in the jail
    build_env: dict[str, str] = field(default_factory=dict)
    # While this is true, no code of any package may run.
    has_credentials: bool = False
    hosts_without_login: list[str] = field(default_factory=list)  # the site has one, which this step may not have
    npm: dict[str, str] = field(default_factory=dict)
    indexes: list[dict[str, Any]] = field(default_factory=list)
    uv: dict[str, Any] = field(default_factory=dict)
    proxies: dict[str, str] = field(default_factory=dict)

    @property
    def is_upgrade(self) -> bool:
        return self.command == "upgrade"
