"""The MCP clients: where each keeps its servers, and how it wants an entry written."""

import json
from dataclasses import dataclass

from ..system.config import LAUNCHER


@dataclass(frozen=True)
class Client:
    key: str
    files: tuple[str, ...] = ()  # below the user's home
    variable: str = "${%s}"  # how it refers to one of its own variables
    names_type: bool = False


CLIENTS = {
    "claude": Client("mcpServers", (".config/Claude/claude_desktop_config.json", ".claude.json")),
    "cursor": Client("mcpServers", (".cursor/mcp.json",), "${env:%s}"),
    "gemini": Client("mcpServers", (".gemini/settings.json",)),
    "vscode": Client("servers", (".config/Code/User/mcp.json",), "${env:%s}", names_type=True),
    "zed": Client("context_servers", (".config/zed/settings.json",)),
    "codex": Client("mcp_servers", (".codex/config.toml",)),
    "librechat": Client("mcpServers", names_type=True),
}
# A project may have these. They are read only when they are named.
PROJECT_FILES = (
    ".mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".zed/settings.json",
    ".codex/config.toml",
)


@dataclass(frozen=True)
class Entry:
    arguments: list[str]
    variables: tuple[str, ...]


def members(entry: Entry, name: str) -> dict[str, object]:
    client = CLIENTS[name]
    found: dict[str, object] = {"type": "stdio"} if client.names_type else {}
    found |= {"command": str(LAUNCHER), "args": entry.arguments}
    if entry.variables and name == "codex":  # it expands nothing, but passes on the variables that are named
        found["env_vars"] = list(entry.variables)
    elif entry.variables:
        found["env"] = {variable: client.variable % variable for variable in entry.variables}
    return found


def written(entries: dict[str, Entry], name: str) -> str:
    """A JSON string or array of strings means the same in TOML and in YAML."""
    key, servers = CLIENTS[name].key, {plugin: members(entry, name) for plugin, entry in entries.items()}
    if name not in ("codex", "librechat"):
        return json.dumps({key: servers}, indent=2)
    lines = [] if name == "codex" else [f"{key}:" + ("" if servers else " {}")]
    for plugin, server in servers.items():
        if name == "codex":
            lines += [f"[{key}.{plugin}]", *(f"{one} = {json.dumps(value)}" for one, value in server.items()), ""]
        else:
            lines += [f'  "{plugin}":', *(f"    {one}: {json.dumps(value)}" for one, value in server.items())]
    return "\n".join(lines).rstrip("\n")
