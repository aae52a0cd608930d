"""Events for the audit log, in the launcher's form."""

import contextlib
import json
import os
import socket

AUTHPRIV_INFO = 86
PATIENCE_SECONDS = 0.2


def log(operation: str, plugin: str, **more: object) -> None:
    """A missing or stuck syslog loses the event, and stops nothing."""
    uid = os.environ.get("SUDO_UID", "")
    event: dict[str, object] = {
        "operation": operation,
        "pid": os.getpid(),
        "caller_uid": int(uid) if uid.isdecimal() else os.getuid(),
    }
    event.update({"profile": "", "plugin": plugin, "instance": "", "cause": ""}, **more)
    text = f"<{AUTHPRIV_INFO}>mcp-launcher: {json.dumps(event, separators=(',', ':'))}"
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.settimeout(PATIENCE_SECONDS)
        syslog.sendto(text.encode(), "/dev/log")
