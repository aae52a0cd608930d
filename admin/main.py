"""What mcp-admin executes. Python runs isolated, so it must be told where our package is."""

import os
import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"mcp-admin: {sys.executable} is too old; install Python 3.11 or later")
sys.path.insert(0, os.path.dirname(__file__))

from mcp_admin.cli import main

sys.exit(main(sys.argv[1:]))
