"""The tests run on the sources, with the settings and the plan helper of a build that need not be installed."""

import importlib.util
import random
import sys
import tempfile
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
# What quoting, escaping and encoding tend to get wrong.
AWKWARD = [*"ab1 \t\"'\\#$`=:;,{}[]/*-~%é\xa0\u3000😀", "//", "/*", "*/", ":=", "\\n", "${A}", " #"]


def load_built_config():
    """The one among the sources is only a template."""
    sys.path.insert(0, str(TOP / "admin"))
    name = "mcp_admin.system.config"
    spec = importlib.util.spec_from_file_location(name, TOP / "build/admin/mcp_admin/system/config.py")
    config = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(config)
    config.HELPER_DIR = TOP / "build"
    importlib.import_module("mcp_admin.system").config = config


load_built_config()


class Dice(random.Random):
    def text(self, also="", without=""):
        pieces = [piece for piece in (*AWKWARD, *also) if not set(piece) & set(without)]
        return "".join(self.choices(pieces, k=self.randrange(9)))

    def words(self, also="", without=""):
        return [self.text(also, without) for _ in range(self.randrange(5))]


@pytest.fixture(params=[1, 2, 3], ids="seed{}".format)
def dice(request):
    return Dice(request.param)


@pytest.fixture
def tmp_path():
    """pytest's own lies in a folder named for the user, which under fakeroot may be the real root's."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture
def tree(tmp_path):
    """Writes {name: text or bytes} into one folder, and returns that."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


@pytest.fixture
def app(tree, tmp_path, monkeypatch):
    """As `tree`, and the steps take that folder for /app."""
    for name, module in list(sys.modules.items()):
        if name.startswith("mcp_admin.install.steps.") and hasattr(module, "APP"):
            monkeypatch.setattr(module, "APP", tmp_path)
    return tree


def pytest_terminal_summary(terminalreporter, config):
    """For tests/tally. No test here has a reason to skip, so one that does has failed."""
    if config.getoption("tap", False):
        outcomes = "passed", "failed", "error", "skipped", "xfailed", "xpassed"
        found = {one.nodeid: outcome for outcome in outcomes for one in terminalreporter.stats.get(outcome, [])}
        for number, (name, outcome) in enumerate(found.items(), 1):
            terminalreporter.write_line(f"{'ok' if outcome == 'passed' else 'not ok'} {number} {name[:150]}")


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="also print a line of TAP for each test")
