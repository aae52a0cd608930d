"""The build's settings. The Makefile fills them in."""

from pathlib import Path

VERSION = "@VERSION@"
LAUNCHER = Path("@BINDIR@/mcp-launcher")
HELPER_DIR = Path("@HELPER_DIR@")
SHARE_DIR = Path("@SHARE_DIR@")
CONFIG_DIR = Path("@SYSCONFDIR@/mcp-launcher")
SITE_LIMITS = CONFIG_DIR / "defaults.conf"
PLUGIN_DIR = Path("@PLUGIN_DIR@")
STATE_DIR = Path("@STATE_DIR@")
RUN_DIR = Path("@RUN_DIR@")
CGROUPS = Path("@CGROUPS@")
APPARMOR_DIR = Path("@APPARMORDIR@")
BWRAP = Path("@BWRAP@")
PYTHON = Path("@PYTHON@")

GROUP = "mcp-launch"
UID_OF = {
    "disconnected": int("@UID_DISCONNECTED@"),
    "local": int("@UID_LOCAL@"),
    "external": int("@UID_EXTERNAL@"),
}
PROFILES = tuple(UID_OF)
