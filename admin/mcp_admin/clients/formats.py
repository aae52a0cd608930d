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
    instance: str | None = None  # what it replaces with the name of each of its users


CLIENTS = {
    "claude": Client("mcpServers", (".config/Claude/claude_desktop_config.json", ".claude.json")),
    "cursor": Client("mcpServers", (".cursor/mcp.json",), "${env:%s}"),
    "gemini": Client("mcpServers", (".gemini/settings.json",)),
    "vscode": Client("servers", (".config/Code/User/mcp.json",), "${env:%s}", names_type=True),
    "zed": Client("context_servers", (".config/zed/settings.json",)),
    "codex": Client("mcp_servers", (".codex/config.toml",)),
    "librechat": Client("mcpServers", variable="{{%s}}", names_type=True, instance="{{LIBRECHAT_USER_ID}}"),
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


def for_each_user(entry: Entry) -> dict[str, object]:
    """With `startup`, LibreChat would launch it once with no user. A user who could set a variable with one of
    LibreChat's own names could choose another's instance, as such a variable is put into the arguments first."""
    asked = {
        variable: {"title": variable, "description": f"Your own value of {variable} for this server"}
        for variable in entry.variables
        if not variable.startswith("LIBRECHAT_")
    }
    return {"startup": False} | ({"customUserVars": asked} if asked else {})


def members(entry: Entry, name: str) -> dict[str, object]:
    client = CLIENTS[name]
    found: dict[str, object] = {"type": "stdio"} if client.names_type else {}
    found |= {"command": str(LAUNCHER), "args": entry.arguments}
    if entry.variables and name == "codex":  # it expands nothing, but passes on the variables that are named
        found["env_vars"] = list(entry.variables)
    elif entry.variables:
        found["env"] = {variable: client.variable % variable for variable in entry.variables}
    return found | (for_each_user(entry) if name == "librechat" else {})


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
