"""The step that says which shared libraries a runtime's programs link."""

import re
import subprocess

from .common import APP
from .order import Answer, Order


def linked(_order: Order) -> Answer:
    """Their names, without .so and what follows it."""
    files = [*APP.glob("bin/*"), *APP.glob("lib/python3*/lib-dynload/*.so")]
    listed = subprocess.run(["ldd", *files], capture_output=True, text=True, errors="replace", check=False).stdout
    return {"libraries": " ".join(sorted(set(re.findall(r"(?am)^\t([\w.+-]+?)\.so[\d.]* =>", listed))))}
