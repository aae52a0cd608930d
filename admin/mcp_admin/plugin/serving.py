"""The systemd units that turn each connection to a Unix socket into one launch. systemd does the work."""

import os
import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..system.config import RUN_DIR
from ..system.files import put_back_on_failure, replace_file
from ..system.run import run
from ..system.terminal import Failure

UNIT_DIR = Path("/etc/systemd/system")
PREFIX = "mcp-launcher-serve-"
MAX_SOCKET_PATH = 107

SOCKET = """# Written by mcp-admin serve.
[Unit]
Description=Socket for the MCP plugin {plugin}

[Socket]
ListenStream={socket}
SocketUser={uid}
SocketMode=0600
Accept=yes
RemoveOnStop=yes

[Install]
WantedBy=sockets.target
"""
SERVICE = """# Written by mcp-admin serve.
[Unit]
Description=The MCP plugin {plugin}
CollectMode=inactive-or-failed

[Service]
User={uid}
ExecStart={command}
StandardInput=socket
StandardOutput=socket
StandardError=journal
"""


@dataclass(frozen=True)
class Served:
    plugin: str
    uid: int
    instance: str

    @property
    def unit(self) -> str:
        return f"{PREFIX}{self.plugin}.{self.uid}.{self.instance}"

    @property
    def socket(self) -> Path:
        """In a folder of its own, which a container can mount, and which outlasts the socket."""
        return RUN_DIR / "serve" / self.unit.removeprefix(PREFIX) / "socket"

    @property
    def copy_of_variables(self) -> Path:
        return UNIT_DIR / f"{self.unit}.env"

    @property
    def files(self) -> tuple[Path, Path]:
        return UNIT_DIR / f"{self.unit}.socket", UNIT_DIR / f"{self.unit}@.service"

    @property
    def profile(self) -> str:
        """Nothing, if the `serve` that wrote it was killed."""
        found = re.search(r" --profile=(\w+)", self.files[1].read_text()) if self.files[1].exists() else None
        return found[1] if found else ""


def has_systemd() -> bool:
    return os.path.isdir("/run/systemd/system")


def systemctl(*words: str) -> None:
    result = run(["systemctl", "--quiet", *words])
    if result.status != 0:
        raise Failure(f"systemctl {words[0]} failed: {result.last_error}")


def served(plugin: str) -> list[Served]:
    found = (re.fullmatch(rf"{PREFIX}{plugin}\.(\d+)\.(.+)\.socket", one.name) for one in UNIT_DIR.glob(f"{PREFIX}*"))
    return [Served(plugin, int(one[1]), one[2]) for one in found if one]


def start(what: Served, command: list[str], variables: Path | bytes | None) -> None:
    if len(bytes(what.socket)) > MAX_SOCKET_PATH:
        raise Failure(f"{what.socket} is too long for a socket; use a shorter name or instance")
    with ExitStack() as on_failure, ExitStack() as files:
        # systemctl may be what has failed, so the undoing goes on without it.
        on_failure.callback(run, ["systemctl", "--quiet", "daemon-reload"])
        for file in *what.files, what.copy_of_variables:
            files.enter_context(put_back_on_failure(file))
        is_new = what not in served(what.plugin)
        try:
            write_and_enable(what, command, variables)
        except BaseException:
            if is_new:
                run(["systemctl", "--quiet", "disable", "--now", f"{what.unit}.socket"])
            raise
        on_failure.pop_all()


def write_and_enable(what: Served, command: list[str], variables: Path | bytes | None) -> None:
    service = SERVICE.format(plugin=what.plugin, uid=what.uid, command=" ".join(command))
    source = what.copy_of_variables if isinstance(variables, bytes) else variables
    service += f"EnvironmentFile={source}\n" if source else ""
    texts = SOCKET.format(plugin=what.plugin, uid=what.uid, socket=what.socket), service
    for file, text in zip(what.files, texts, strict=True):
        replace_file(file, text.encode(), 0o644)
    if isinstance(variables, bytes):  # after the units, by which `remove` finds it
        replace_file(what.copy_of_variables, variables, 0o600)
    systemctl("enable", "--now", f"{what.unit}.socket")
    systemctl("daemon-reload")
    if source != what.copy_of_variables:
        what.copy_of_variables.unlink(missing_ok=True)


def stop(what: Served) -> None:
    """It also ends the connections that are open."""
    systemctl("disable", f"{what.unit}.socket")
    if has_systemd():
        systemctl("stop", f"{what.unit}.socket", f"{what.unit}@*.service")
    for file in what.copy_of_variables, *reversed(what.files):
        file.unlink(missing_ok=True)
    if has_systemd():  # it only tidies up, and refuses while its folder in /run is nearly full
        run(["systemctl", "--quiet", "daemon-reload"])
