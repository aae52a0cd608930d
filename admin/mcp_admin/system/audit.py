"""Events for the audit log, in the launcher's form."""

import contextlib
import json
import os
import socket

AUTHPRIV_INFO = 86
PATIENCE_SECONDS = 0.2
MAX_EVENT = 150_000  # the kernel refuses a datagram of much more
MAX_TEXT, MAX_ITEMS = 100, 50


def shortened(value: object) -> object:
    if isinstance(value, list):
        return [*map(shortened, value[:MAX_ITEMS]), *["..."] * (len(value) > MAX_ITEMS)]
    return value[:MAX_TEXT] + "..." if isinstance(value, str) and len(value) > MAX_TEXT else value


def log(operation: str, plugin: str, **more: object) -> None:
    """A missing or stuck syslog loses the event, and stops nothing."""
    uid = os.environ.get("SUDO_UID", "")
    event: dict[str, object] = {
        "operation": operation,
        "pid": os.getpid(),
        "caller_uid": int(uid) if uid.isdecimal() else os.getuid(),
    }
    event.update({"profile": "", "plugin": plugin, "instance": "", "cause": ""}, **more)
    if len(json.dumps(event)) > MAX_EVENT:
        event = {key: shortened(value) for key, value in event.items()}
    text = f"<{AUTHPRIV_INFO}>mcp-launcher: {json.dumps(event, separators=(',', ':'))}"
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.settimeout(PATIENCE_SECONDS)
        syslog.sendto(text.encode(), "/dev/log")
