"""Reading, editing and writing the configs of MCP clients."""

import codecs
import contextlib
import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from mcp_admin.clients import config_file, formats, jsonc, rewrite
from mcp_admin.system import bounds
from mcp_admin.system.config import LAUNCHER
from mcp_admin.system.run import User
from mcp_admin.system.terminal import Failure

ME = User(os.getuid(), os.getgid())
JSON = '{"mcpServers": {"a": {"command": "npx", "args": ["x"]}, "b": {"command": "b"}}, "kept": 1.50}'
JSONC = """// kept
{"servers": {
  "a": {"args": [/* gone */ "x",], "command": "npx" /* kept */,},
  "b": {"command": "b"}, // kept
}}
"""
TOML = """# kept
[mcp_servers.a]
command = "npx"  # kept
args = ["x"]

[mcp_servers.b]
command = 'b'
[mcp_servers.b.env]
A = "kept"
"""
SAMPLES = {"json": JSON, "jsonc": JSONC, "toml": TOML}


def config_of(data, is_toml=False):
    return config_file.Config(Path("config"), ME, data, 0o600, is_toml)


def any_value(dice, depth=0):
    kind = dice.randrange(4 if depth < 3 else 2)
    if kind < 2:
        return dice.text("\n\0") if kind else dice.choice([None, True, False, 0, -12, 1.5e-9, 1e30])
    members = {word: any_value(dice, depth + 1) for word in dice.words()}
    return members if kind == 2 else list(members.values())


def with_comments(dice, value):
    def gap():
        return dice.choice(["", " ", "\r\n", '/* "}, */', '// ]" /*\n'])

    if isinstance(value, dict):
        ends, parts = "{}", [f"{json.dumps(key)}{gap()}:{with_comments(dice, one)}" for key, one in value.items()]
    elif isinstance(value, list):
        ends, parts = "[]", [with_comments(dice, one) for one in value]
    else:
        return gap() + json.dumps(value, ensure_ascii=dice.random() < 0.5) + gap()
    return gap() + ends[0] + ",".join(parts) + dice.choice(["", ","]) * bool(parts) + gap() + ends[1]


def test_jsonc_finds_each_value_among_comments(dice):
    for _ in range(100):
        value = any_value(dice)
        text = with_comments(dice, value)
        top = jsonc.parse(text)
        assert top.value == value
        for member in top.members.values():
            assert jsonc.parse(text[member.start : member.end]).value == member.value


@pytest.mark.parametrize("text", ["", " // nothing", "/* */"])
def test_an_empty_config_has_no_entries(text):
    assert config_of(text.encode()).entries() == {}


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b'{\n"a": }', "config:2: a value is missing"),
        (b'{"a": "b', "config:1: a value is missing"),
        (b"{1: 2}", "a name in quotes"),
        (b'{"a": 1\n\n"b": 2}', "config:3: a comma or }"),
        (b"{} {}", "something follows"),
        pytest.param(b"[" * 5000, "nests too deeply", id="deep"),
        (b'{"\xff": 1}', "stray byte"),
    ],
)
def test_a_broken_config_is_refused(data, said):
    with pytest.raises(Failure, match=said):
        config_of(data).entries()


def test_entries_of_projects_are_found():
    data = b'{"context_servers": {"a": 1}, "projects": {"/p": {"mcpServers": {"b": {"command": "c"}}}, "/q": 1}}'
    wanted = {("context_servers", "a"): {}, ("projects", "/p", "mcpServers", "b"): {"command": "c"}}
    assert config_of(data).entries() == wanted


@pytest.mark.parametrize("kind", SAMPLES)
def test_an_edit_changes_only_the_start(dice, kind):
    for _ in range(40):
        mark, encoding = dice.choice(list(config_file.MARKS.items()))
        text = SAMPLES[kind].replace("\n", dice.choice(["\n", "\r\n"]))
        before = config_of(mark + text.encode(encoding), kind == "toml")
        changes = {place: (dice.text(), dice.words("\n")) for place in before.entries() if dice.random() < 0.7}
        after = before.edited(changes)
        starts = {place: rewrite.start_of(entry) for place, entry in before.entries().items()}
        assert {place: rewrite.start_of(entry) for place, entry in after.entries().items()} == starts | changes
        assert (after.mark, after.text.count("kept")) == (mark, text.count("kept"))
        assert "\r" not in text or "\n" not in after.text.replace("\r\n", "")


@pytest.fixture(params=SAMPLES)
def imported(request, tree):
    """The file's path, and its bytes from before the import."""
    name, data = f"config.{request.param}", codecs.BOM_UTF8 + SAMPLES[request.param].encode()
    path = tree({name: data}) / name
    path.chmod(0o640)
    config = config_file.read(path, ME)
    rewrite.point_at_launcher(config, {place: (str(LAUNCHER), ["local", place[-1]]) for place in config.entries()})
    assert path.read_text().count(str(LAUNCHER)) == 2
    return path, data


def test_undo_restores_every_byte(imported):
    path, data = imported
    rewrite.undo(config_file.read(path, ME))
    assert (path.read_bytes(), path.stat().st_mode & 0o777, list(path.parent.iterdir())) == (data, 0o640, [path])


def test_undo_keeps_a_later_change(imported):
    path, _ = imported
    path.write_bytes(path.read_bytes().replace(b"kept", b"later"))
    rewrite.undo(config_file.read(path, ME))
    after = config_file.read(path, ME)
    assert list(map(rewrite.start_of, after.entries().values())) == [("npx", ["x"]), ("b", [])]
    assert "later" in after.text and after.backup()


def test_undo_bears_half_of_a_surrogate_pair(tree):
    path = tree({"c.json": JSON}) / "c.json"
    rewrite.point_at_launcher(config_file.read(path, ME), {("mcpServers", "a"): (str(LAUNCHER), ["odd"])})
    path.write_text(path.read_text().replace("odd", "\\ud800"))
    rewrite.undo(config_file.read(path, ME))
    assert path.read_text() == JSON


@pytest.mark.parametrize("step", ["import", "undo"])
@pytest.mark.parametrize("moment", ["restored", "replace_file"])
def test_a_folder_that_becomes_a_link_leads_no_write_elsewhere(tree, monkeypatch, step, moment):
    top = tree({"shared/c.json": JSON, "own/c.json": "mine", "own/c.json.before-mcp-launcher": "mine"})
    path, changes = top / "shared/c.json", {("mcpServers", "a"): (str(LAUNCHER), [])}
    if step == "undo":
        rewrite.point_at_launcher(config_file.read(path, ME), changes)
    module = rewrite if moment == "restored" else config_file
    real = getattr(module, moment)

    def then_swap(*given):
        result = real(*given)
        if not path.parent.is_symlink():
            path.parent.rename(top / "moved")
            path.parent.symlink_to("own")
        return result

    monkeypatch.setattr(module, moment, then_swap)
    config = config_file.read(path, ME)
    with pytest.raises(Failure, match="has just been changed") if moment == "restored" else contextlib.nullcontext():
        rewrite.undo(config) if step == "undo" else rewrite.point_at_launcher(config, changes)
    assert [file.read_text() for file in (top / "own").iterdir()] == ["mine", "mine"]
    assert (str(LAUNCHER) in (top / "moved/c.json").read_text()) == ((step == "undo") == (moment == "restored"))


def test_an_entry_that_changed_meanwhile_is_left(tree):
    planned = config_file.read(tree({"c.json": JSON}) / "c.json", ME)
    planned.path.write_text(JSON.replace("npx", "uvx"))
    with pytest.raises(Failure, match="has just been changed"):
        rewrite.point_at_launcher(planned, {("mcpServers", "a"): (str(LAUNCHER), [])})
    assert planned.path.read_text() == JSON.replace("npx", "uvx")


@pytest.mark.parametrize("client", [name for name in formats.CLIENTS if name != "librechat"])
def test_a_written_entry_is_read_back(dice, client):
    # Its arguments are a profile and names, so none is outside the BMP.
    entries = {f"p-{number}": formats.Entry(dice.words(without="😀"), ("A",) * (number % 2)) for number in range(20)}
    found = config_of(formats.written(entries, client).encode(), client == "codex").entries()
    key = formats.CLIENTS[client].key
    assert found == {(key, name): formats.members(entry, client) for name, entry in entries.items()}


def test_each_client_gets_variables_in_its_own_way():
    entries, start = {"p": formats.Entry(["x"], ("A",))}, {"command": str(LAUNCHER), "args": ["x"]}
    assert tomllib.loads(formats.written(entries, "codex"))["mcp_servers"]["p"] == start | {"env_vars": ["A"]}
    assert formats.members(entries["p"], "vscode") == start | {"type": "stdio", "env": {"A": "${env:A}"}}
    assert '\n    args: ["x"]\n    env: {"A": "{{A}}"}\n    startup: false\n' in formats.written(entries, "librechat")
    assert formats.written({}, "librechat") == "mcpServers: {}"


def test_a_user_of_librechat_cannot_set_the_name_of_their_instance():
    entry = formats.members(formats.Entry(["x"], ("A", "LIBRECHAT_USER_ID")), "librechat")
    assert list(entry["customUserVars"]) == ["A"]
    assert entry["env"]["LIBRECHAT_USER_ID"] == "{{LIBRECHAT_USER_ID}}"


@pytest.mark.parametrize("text", ["{} /* open", '/* {"a": 1}', '{"a": "open}'])
def test_jsonc_refuses_what_is_not_closed(text):
    with pytest.raises(ValueError):
        jsonc.parse(text)


def test_the_editing_of_a_config_is_held_to_the_memory_limit(monkeypatch):
    config, change = config_of(TOML.encode(), True), {("mcp_servers", "a"): ("new", [])}
    assert config.edited(change).data != config.data
    editor = config_file.edit_toml
    monkeypatch.setattr(config_file, "edit_toml", lambda *given: bytes(bounds.MAX_MEMORY) and editor(*given))
    with pytest.raises(Failure, match="too much memory"):
        config.edited(change)


def test_parsing_that_has_no_end_is_given_up(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_CPU_SECONDS", 0.01)
    with pytest.raises(Failure, match="too much time"), bounds.parsing("file"):
        re.match("(a+)+b", "a" * 100)


def test_a_file_that_only_the_editor_refuses_is_left_alone():
    config = config_of(f"[[p]]\n[q]\n[p.r]\n{TOML}[[p]]\n[p.r]\n".encode(), True)
    with contextlib.suppress(Failure):  # a later tomlkit may take it
        config = config.edited({("mcp_servers", "a"): ("new", [])})
    assert config.values()["p"] == [{"r": {}}, {"r": {}}]
