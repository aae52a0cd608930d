"""What an entry of a client's config starts, and what that needs."""

from pathlib import Path

import pytest

from mcp_admin.clients import minimal_grants, plan
from mcp_admin.clients.command_lines import Server, Stays, understand
from mcp_admin.install import source
from mcp_admin.install.known import Known
from mcp_admin.system.config import LAUNCHER
from mcp_admin.system.terminal import Misuse

HOME = Path("/home/ann")
FILES = "js/package.json js/dist/i.js js/node_modules/m/i.js py/pyproject.toml py/src/s.py py/.venv/pyvenv.cfg lone.py"


@pytest.fixture
def understood(tree):
    """In the line and in the source, ~ stands for a home that has FILES."""
    home = tree(dict.fromkeys(FILES.split(), ""))

    def read(line):
        command, *words = line.replace("~", str(home)).split()
        found = understand(command, words, None, home)
        return Server(found.source.replace(str(home), "~"), found.arguments, found.entry, found.as_is)

    return read


@pytest.mark.parametrize(
    ("line", "server"),
    [
        ("npx -y @s/p@1 -y a", Server("npm:@s/p@1", ["-y", "a"])),
        ("/usr/bin/npx --package=p -- bin a", Server("npm:p", ["a"], "bin")),
        ("uvx p@latest", Server("pypi:p", [])),
        ("uvx -q --from p@1.2 bin a", Server("pypi:p==1.2", ["a"], "bin")),
        ("uvx git+https://me:pw@a.test/r@feature/x", Server("git:https://me:pw@a.test/r#feature/x", [])),
        ("uvx git+https://me:pw@a.test/r", Server("git:https://me:pw@a.test/r", [])),
        ("uvx git+https://a.test/r@v1#subdirectory=s", Server("git:https://a.test/r#v1&subdirectory=s", [])),
        ("pipx run --spec p bin", Server("pypi:p", [], "bin")),
        ("uv tool run p a", Server("pypi:p", ["a"])),
        ("uv --directory ~/py run src/s.py a", Server("~/py", ["a"], "src/s.py")),
        ("uv run --project ~/py python -m mod", Server("~/py", [], "mod")),
        ("python3 -u ~/py/src/s.py a", Server("~/py", ["a"], "src/s.py", True)),
        ("~/py/.venv/bin/python ~/py/src/s.py", Server("~/py", [], "src/s.py", True)),
        ("node --no-warnings ~/js/dist/i.js a", Server("~/js", ["a"], "dist/i.js", True)),
        ("node ~/js/node_modules/m/i.js", Server("~/js", [], "node_modules/m/i.js", True)),
        ("node ~/js a", Server("~/js", ["a"], "", True)),
        ("node ~/js/dist", Server("~/js", [], "dist", True)),
        ("~/lone.py a", Server("~/lone.py", ["a"])),
    ],
)
def test_command_lines(understood, line, server):
    assert understood(line) == server


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("docker run x", "container"),
        ("npx -y", "names no server"),
        ("npx --registry=https://u:secret@a.test p", "its option --registry$"),
        ("uv pip list", "starts no server"),
        ("python -m mod", "a module"),
        ("~/py/.venv/bin/python ~/lone.py", "not in one folder"),
        ("node i.js", "working directory"),
        ("node ~/none.js", "there is no"),
        ("bash -c x", "not known"),
        ("no-such-program", "there is no program"),
    ],
)
def test_command_lines_that_stay(understood, line, reason):
    with pytest.raises(Stays, match=reason):
        understood(line)


def test_an_entry_has_its_home_and_variables_filled_in():
    entry = {"command": "~/s", "args": ["${userHome}/a", "--b=$HOME", "c~"], "env": {"N": 1}}
    found = plan.read_entry(entry | {"env_vars": ["A", {"name": "B"}]}, HOME)
    assert found == ("/home/ann/s", ["/home/ann/a", "--b=/home/ann", "c~"], {"A": "dummy", "B": "dummy", "N": "1"})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"command": None}, "no command"),
        ({"command": None, "serverUrl": "x"}, "remote"),
        ({"command": str(LAUNCHER)}, "already"),
        *(({key: [1]}, "usual form") for key in ("command", "args", "env", "env_vars")),
        ({"disabled": True}, "turned off"),
        ({"enabled": False}, "turned off"),
        ({"envFile": ".env"}, "envFile"),
        *((change, "surrogate") for change in ({"args": ["\ud800"]}, {"env": {"A": "\udc80"}}, {"cwd": "/\ud800"})),
        *(({"args": [word]}, "variable or a line break") for word in ("${input:key}", "$HOMES", "a\nb")),
    ],
)
def test_entries_that_stay(change, reason):
    with pytest.raises(Stays, match=reason):
        plan.read_entry({"command": "s"} | change, HOME)


def test_only_variables_that_can_be_passed_are_asked_for():
    assert plan.passed_names({"PATH": "", "API_KEY": "", "LD_PRELOAD": ""}) == ["API_KEY"]
    with pytest.raises(Stays):
        plan.passed_names({"A\nbind": ""})


@pytest.mark.parametrize(
    ("known", "arguments", "variables", "profile", "hosts"),
    [
        (None, [], {}, "external", ["*"]),
        (None, ["/usr"], {}, "disconnected", []),
        (None, ["/usr"], {"API_KEY": ""}, "external", ["*"]),
        (None, ["/usr", "--token=x"], {}, "external", ["*"]),
        (None, ["--db=postgres://localhost/x"], {"U": "http://[::1]:81"}, "local", ["localhost:5432", "[::1]:81"]),
        (None, ["https://a.test", "http://localhost:bad"], {}, "external", ["*"]),
        (Known(), [], {}, "disconnected", []),
        (Known(profile="external", hosts=["a.test"]), ["http://localhost"], {}, "external", ["a.test"]),
    ],
)
def test_least_network(known, arguments, variables, profile, hosts):
    grants = minimal_grants.choose(known, arguments, variables)
    assert (grants.profile, grants.hosts) == (profile, hosts)


def test_only_outermost_folders_are_shared(tree):
    top = tree({"a/b/file": "", "c/file": ""})
    (top / "link").symlink_to("c")
    grants = minimal_grants.choose(None, [f"{top}/a/b", f"--in={top}/a/", f"/{top}/link", f"{top}/none"], {})
    assert grants.shares == {top / "a": f"{top}/a", top / "c": f"{top}/link"}
    assert minimal_grants.path_out_of_reach(grants, [f"{top}/a/b/file"], {"HOME": str(top)}) is None
    assert minimal_grants.path_out_of_reach(grants, [], {"DB": f"{top}/c/file"}) == f"{top}/c/file"


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        (".", "is a whole home"),
        ("ann/.ssh/keys", "is a dot-folder of a home"),
        ("ann/project", "holds a client's config"),
        ("ann/named", "holds a client's config"),
        ("ann/other/.cursor", "holds a client's config"),
        ("ann/other/src", None),
        ("ann/notes", None),
    ],
)
def test_ways_out(tree, folder, reason):
    top = tree({"ann/project/.mcp.json": "", "ann/other/.cursor/mcp.json": ""})
    assert minimal_grants.way_out(top / folder, top / "ann", [top / "ann/named/c.json"]) == reason


def test_a_url_whose_host_would_pass_for_a_login_is_refused():
    assert source.parse("git:https://me:pw@good.test/r").origin == "git:https://good.test/r"
    for url in "https://other.test?@good.test/r", "https://other.test:8444?@good.test/r":
        with pytest.raises(Misuse):
            source.parse(f"git:{url}")


@pytest.mark.parametrize("rest", ["sesame", "-sesame", "subdirectory=../sesame"])
def test_the_rest_of_a_password_is_not_repeated_as_a_ref(rest):
    with pytest.raises(Misuse, match="%23") as refusal:
        source.parse(f"git:https://me:open#{rest}@good.test/r")
    assert "sesame" not in str(refusal.value)


def test_a_link_on_the_way_to_a_config_is_a_way_out(tree):
    top = tree({"ann/dotfiles/cursor/notes": "", "ann/private/mcp.json": ""})
    (top / "ann/.cursor").symlink_to("dotfiles/cursor")
    (top / "ann/dotfiles/cursor/mcp.json").symlink_to("../../private/mcp.json")
    (top / "ann/.claude.json").symlink_to(".claude.json")
    reasons = {
        name: minimal_grants.way_out(top / "ann" / name, top / "ann", []) for name in ("dotfiles", "private", "other")
    }
    assert reasons == {"dotfiles": "holds a client's config", "private": "holds a client's config", "other": None}


@pytest.mark.parametrize(("mode", "copied"), [(0o755, "public"), (0o1777, "public/mine"), (0o1770, "public/mine")])
def test_a_mark_that_anyone_can_make_does_not_choose_the_project(tree, mode, copied):
    top = tree({"public/package.json": "{}", "public/mine/server.js": ""})
    (top / "public").chmod(mode)
    assert understand("node", [f"{top}/public/mine/server.js"], None, Path("/home/x")).source == str(top / copied)
