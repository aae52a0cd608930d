"""A setting that knows where it was written. No message quotes a value, which may be a password."""

import codecs
import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ...system import terminal
from ...system.passwords import without_password
from ...system.run import User
from ...system.user_paths import read_file

ROOT = Path("/")
MAX_BYTES = 1 << 20
SET_VARIABLE = "pass it through sudo (only npmrc and registries expand variables), or write its value"
TRUST_STORE = re.compile(
    r"/etc/(ssl/certs|pki/tls/certs|pki/ca-trust/extracted/pem)/(tls-)?ca-(certificates|bundle)\..*"
)


@dataclass(frozen=True)
class Setting:
    key: str
    value: str
    where: str  # FILE:LINE, or a variable's name

    def failure(self, text: str) -> terminal.Failure:
        return terminal.Failure(f"{self.where}: {text}")

    def warn(self, text: str) -> None:
        warn(f"{self.where}: {text}")


@functools.cache
def warn(line: str) -> None:
    """The cache is what makes each warning appear once."""
    terminal.say(line)


def warn_of_certificate(setting: Setting) -> None:
    if not TRUST_STORE.fullmatch(setting.value):
        setting.warn("certificate settings are not used; put a private CA in the host's trust store")


def is_url(text: str, schemes: tuple[str, ...] = ("http", "https")) -> bool:
    if " " in text or not text.isprintable():
        return False
    try:
        parts = urlsplit(text)
        is_shown_truly = urlsplit(without_password(text)).hostname == parts.hostname
        return is_shown_truly and parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def without_unset_password(setting: Setting) -> str:
    """A missing password does not change where packages come from, and may not be needed."""
    bare = without_password(setting.value)
    if "${" not in setting.value or "${" in bare:
        return setting.value
    setting.warn(f"no password is sent, as a variable in it has no value; {SET_VARIABLE}")
    return bare


def checked_url(setting: Setting) -> str:
    url = without_unset_password(setting)
    if url.startswith(("/", ".", "~", "file:")):
        raise setting.failure(f"{setting.key} is a local path, which add cannot use; serve it over HTTP")
    if "${" in url:
        raise setting.failure(f"a variable in {setting.key} has no value; {SET_VARIABLE}")
    if not is_url(url):
        raise setting.failure(
            f"{setting.key} is not a valid URL; write https://HOST/PATH, and percent-encode any password"
        )
    return url


def from_variables(keys: dict[str, str]) -> list[Setting]:
    return [Setting(key, os.environ[name].strip(), name) for name, key in keys.items() if os.getenv(name)]


def config_home() -> Path:
    return Path(os.getenv("XDG_CONFIG_HOME") or Path.home() / ".config")


def config_folders() -> list[Path]:
    return [Path(one) for one in os.getenv("XDG_CONFIG_DIRS", "").split(":") if one] or [ROOT / "etc/xdg"]


def named_file(setting: Setting) -> Path:
    path = Path(os.path.expanduser(setting.value))
    if not os.path.exists(path):
        setting.warn(f"{path} does not exist, so no registry is read from it; correct the name")
    return path


def read_text(path: Path, reader: User | None = None) -> str:
    """A file as an editor may have saved it. A missing file is an empty one."""
    try:
        data = read_file(path, MAX_BYTES, reader, trusts_roots_links=True)
    except OSError as error:
        raise terminal.Failure(f"{path}: {error.strerror}; make it readable, or remove it") from None
    if b"\0" in data[:2]:
        data = (codecs.BOM_UTF16_LE if data[0] else codecs.BOM_UTF16_BE) + data
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return tidy(data.decode("utf-16" if is_wide else "utf-8", errors="replace"))


def tidy(text: str) -> str:
    text = re.sub("[\ufeff\u200b\0]", "", text)
    return re.sub("\r\n?", "\n", re.sub("[\xa0\u2007\u202f]", " ", text))
