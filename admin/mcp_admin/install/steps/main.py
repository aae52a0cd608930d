"""Takes one order, carries it out, and prints its answer. Nothing else goes to stdout."""

import importlib
import json
import os
import subprocess
import sys
import tempfile

from .common import APP, Stop
from .order import EXPLAINED, MAX_ADVISED, Answer, Order

# A tool may leave a credential in these, or load code from them, and a package can have npm put a link at
# any path that it can foresee.
PLACES = "HOME", "TMPDIR", "XDG_CACHE_HOME", "npm_config_cache", "UV_CACHE_DIR"


def prepare_environment(order: Order) -> None:
    os.environ["PATH"] = "/mcp-add:" + os.environ["PATH"]  # its uv is the one whose owner was checked
    # A build needs the runtime's own search paths, and more heap than a server.
    os.environ["NODE_OPTIONS"] = "--use-openssl-ca"
    os.environ.update(order.build_env)
    if order.has_credentials:
        os.environ.update({name: tempfile.mkdtemp() for name in PLACES}, NODE_DISABLE_COMPILE_CACHE="1")


def main() -> int:
    (APP / ".mcp-step").unlink()
    order = Order(**json.load(sys.stdin))
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    prepare_environment(order)
    module, function = order.step.split(".")
    try:
        answer: Answer = getattr(importlib.import_module(f".{module}", __package__), function)(order)
    except subprocess.CalledProcessError as error:
        status = error.returncode if error.returncode > 0 else 128 - error.returncode
        return 1 if status == EXPLAINED else status
    except ModuleNotFoundError as error:
        print(f"Python lacks its module {error.name}; install python3-{error.name}", file=sys.stderr)
        return EXPLAINED
    except Stop as stop:
        print(stop, file=sys.stderr)
        # The logger breaks a long line anywhere, so root cannot read the fix from there.
        print(json.dumps({"advised": str(stop)[-MAX_ADVISED:]}), file=results, flush=True)
        return EXPLAINED
    except OSError as error:
        print(error, file=sys.stderr)
        return 1
    with results:
        json.dump(answer, results)
    return 0
