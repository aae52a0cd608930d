"""uv's settings. In every list here, the setting that uv prefers comes first."""

import os
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...system import terminal
from . import settings
from .settings import Setting

KEYS = (
    *("index", "extra-index-url", "index-url", "find-links", "no-index", "index-strategy", "exclude-newer"),
    *("allow-insecure-host", "keyring-provider", "offline", "http-proxy", "https-proxy", "no-proxy"),
)
VARIABLES = {
    "UV_DEFAULT_INDEX": "default-index",
    "UV_INDEX": "index",
    "UV_EXTRA_INDEX_URL": "extra-index-url",
    "UV_INDEX_URL": "index-url",
    "UV_FIND_LINKS": "find-links",
    "UV_INDEX_STRATEGY": "index-strategy",
    "UV_EXCLUDE_NEWER": "exclude-newer",
    "UV_INSECURE_HOST": "allow-insecure-host",
    "UV_KEYRING_PROVIDER": "keyring-provider",
    "UV_OFFLINE": "offline",
    "SSL_CLIENT_CERT": "cert",
}
TRUE = ("1", "true", "t", "yes", "y", "on")


@dataclass(frozen=True)
class IndexSetting(Setting):
    name: str = ""
    default: bool = False
    explicit: bool = False
    anonymous: bool = False
    others: tuple[str, ...] = ()  # the keys that we cannot pass on


def line_of(text: str, key: str, value: object) -> int:
    """tomllib keeps no line numbers, so this looks for the value, or else the key."""
    for pattern in f"[\"']{re.escape(str(value))}[\"']", rf"(?<![\w-]){key}[\"']?\s*[=\]]":
        for number, line in enumerate(text.split("\n"), 1):
            if re.search(pattern, line) and not line.lstrip().startswith("#"):
                return number
    return 1


def index_table(table: dict[str, Any], where: str) -> IndexSetting:
    url, name = table.get("url"), table.get("name", "")
    default, explicit = table.get("default", False), table.get("explicit", False)
    if not (isinstance(url, str) and isinstance(default, bool) and isinstance(explicit, bool)):
        raise terminal.Failure(f'{where}: this index is not valid; write url = "URL", and true or false bare')
    if table.get("format") == "flat":
        raise terminal.Failure(f"{where}: add cannot use a flat index; name it in find-links instead")
    others = table.keys() - {"url", "name", "default", "explicit", "format", "authenticate", "publish-url"}
    anonymous = table.get("authenticate") == "never"
    return IndexSetting("index", url, where, str(name), default, explicit, anonymous, tuple(sorted(others)))


def stray_key(table: dict[str, Any], is_read: bool = True) -> str:
    """A key that is meant to name an index, but is misspelt or in the wrong table. uv refuses these."""
    for key, value in table.items():
        if re.match(r"((extra|default|no)[-_])?index|find[-_]links", key, re.IGNORECASE):
            if not is_read or key not in KEYS:
                return key
        elif isinstance(value, dict) and key in ("pip", "tool", "uv", "global", "install"):
            stray = stray_key(value, is_read and key == "pip")
            if stray:
                return stray
    return ""


def parse(path: Path, text: str) -> list[Setting]:
    try:
        top = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+), column \d+\)$", str(error))
        line = at[1] if at else text.rstrip().count("\n") + 1
        raise terminal.Failure(f"{path}:{line}: this is not valid TOML; correct it") from None
    if key := stray_key(top):
        line = line_of(text, re.escape(key), None)
        raise terminal.Failure(f"{path}:{line}: uv knows no {key} here; write [[index]] and then its url")
    found: list[Setting] = []
    tables = [table for table in (top.get("pip"), top) if isinstance(table, dict)]
    for key, values in [(key, table[key]) for key in KEYS for table in tables if key in table]:
        for value in values if isinstance(values, list) else [values]:
            where = f"{path}:{line_of(text, key, value.get('url') if isinstance(value, dict) else value)}"
            if key == "index":
                found.append(index_table(value if isinstance(value, dict) else {}, where))
            else:
                found.append(Setting(key, str(value), where))
    return found


def files() -> list[Path]:
    if named := os.getenv("UV_CONFIG_FILE"):
        if not os.path.exists(named):
            raise terminal.Failure(f"UV_CONFIG_FILE: {named} does not exist; correct the name, or unset it")
        return [Path(named)]
    if os.getenv("UV_NO_CONFIG", "").lower() in TRUE:
        return []
    system = [folder / "uv/uv.toml" for folder in (*settings.config_folders(), settings.ROOT / "etc")]
    if os.getenv("UV_NO_SYSTEM_CONFIG", "").lower() in TRUE:
        system = []
    return [settings.config_home() / "uv/uv.toml", *[path for path in system if os.path.isfile(path)][:1]]


def index_variable(setting: Setting, filed: list[Setting]) -> IndexSetting:
    """It is a URL, NAME=URL, or the name of an index in a file."""
    default = setting.key == "default-index"
    for one in filed:
        if isinstance(one, IndexSetting) and one.name == setting.value:
            return replace(one, default=default, explicit=False)
    named = re.fullmatch(r"([\w.-]+)=(.*)", setting.value)
    name, url = named.groups() if named else ("", setting.value)
    return IndexSetting("index", url, setting.where, name, default)


def read() -> tuple[list[Setting], list[Setting]]:
    """The settings of the files, and those of the environment. Lists add up."""
    filed = [one for path in files() for one in parse(path, settings.read_text(path))]
    filed.sort(key=lambda one: KEYS.index(one.key))
    variables: list[Setting] = []
    for one in settings.from_variables(VARIABLES):
        text = one.value.replace(",", " ") if one.key == "find-links" else one.value
        for word in [text] if one.key == "exclude-newer" else text.split():
            part = replace(one, value=word)
            variables.append(index_variable(part, filed) if one.key in ("index", "default-index") else part)
    return filed, variables
