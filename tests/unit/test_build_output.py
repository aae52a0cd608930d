"""What is made of a build's output: the lines shown, the advice, and the links kept."""

import pytest

from mcp_admin.install import advice, copying, transcript
from mcp_admin.install.transcript import Transcript
from mcp_admin.plugin.manifest import Manifest, Setting


@pytest.mark.parametrize(
    ("text", "profile", "runs_scripts", "fix"),
    [
        ("npm error code E401", "external", False, "wants a credential"),
        ("npm error code E401", "external", True, ""),
        ("Hash mismatch for p", "external", False, "the lock file names"),
        ("ECONNREFUSED lan.test", "external", False, "lan.test is on this host or the LAN"),
        ("ECONNREFUSED far.test", "external", False, "did not answer"),
        ("ECONNREFUSED far.test", "local", False, "outside the LAN"),
        ("ECONNREFUSED lan.test", "local", False, "did not answer"),
        ("EAI_AGAIN", "external", False, "DNS"),
        ("EAI_AGAIN", "external", True, "--ignore-scripts"),
        ("ENOTCACHED", "disconnected", True, "has no network"),
        ("sh: 1: pnpm: not found", "disconnected", True, "other than npm"),
        ("it broke", "external", False, ""),
    ],
)
def test_advice_for_a_step(monkeypatch, text, profile, runs_scripts, fix):
    monkeypatch.setattr(advice, "is_on_lan", lambda host: host == "lan.test")
    found = advice.for_step(text, profile, ["https://far.test", "https://lan.test"], runs_scripts)
    assert fix in found if fix else not found


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("Usage: s DIR\n  set OTHER_KEY", "go after --"),
        ("OTHER_KEY is not set\nUsage: s", "--env=OTHER_KEY"),
        ("MY_KEY is wrong", "a real value for MY_KEY"),
        ("mcp-launcher: killed; raise memory-mb in /p.conf", "raise --memory-mb"),
        ("mcp-launcher: denied it; run 'sudo mcp-admin set p --host=[::1]:80' [host-denied]", "add '--host=[::1]:80'"),
        (
            "mcp-launcher: denied it; run 'sudo mcp-admin set p --host=a.test' [host-denied]",
            "--host=a.test (that is port 443",
        ),
        ("getaddrinfo ENOTFOUND", "has none"),
        ("EROFS: open '/app/logs/a.log'", "--scratch=/app/logs"),
        ("EROFS: open '/app/src/a.log'", "its own files"),
        ("EROFS: open '/app/counter'", "its own files"),
        (f"EROFS: mkdir '/app/{'a' * 300}'", "its own files"),
        ("EROFS: mkdir '/app/../x'", "its own files"),
        ("ERR_INVALID_URL", "a real value"),
        ("set LD_AUDIT_KEY", ""),
        ("set OTHER_KEY", "add --env=OTHER_KEY"),
        ("it broke", ""),
    ],
)
def test_advice_for_a_trial(tree, text, fix):
    files, manifest = (
        tree({"logs/.gitkeep": "", "src/i.js": "", "counter": ""}),
        Manifest(settings=(Setting(1, "env", "MY_KEY"),)),
    )
    found = advice.for_trial(text, manifest, files, ["MY_KEY"], has_network=False, is_upgrade=False)
    assert fix in found if fix else not found


def shown(capsys, lines, **options):
    heard = Transcript("working", ["hunter2"], **options)
    for line in lines:
        heard.hear(line)
    heard.show_last_lines()
    assert "hunter2" not in heard.text
    return [line.removeprefix("    ") for line in capsys.readouterr().err.splitlines()]


def test_a_log_gets_no_secret_and_no_escape(capsys):
    lines = ["a hunter2\x1b[2J", "note: b", "killed; raise memory-mb in /x/p.conf"]
    assert shown(capsys, lines) == ["a ***?[2J", "b", "killed"]


def test_no_piece_of_a_split_line_is_shown_beside_a_secret(capsys):
    lines = ["before", "é" * 509 + "hun", "ter2" + "a" * 1020, "rest", "after"]
    assert shown(capsys, lines) == ["before", transcript.WITHHELD, "after"]
    without_secrets = Transcript("working")
    for line in lines:
        without_secrets.hear(line)
    assert capsys.readouterr().err.split() == lines


def test_a_flood_is_cut_in_the_middle(capsys):
    lines = [f"line {number}" for number in range(1000)]
    assert shown(capsys, lines) == lines[: transcript.MAX_SHOWN] + lines[-transcript.TAIL :]
    assert shown(capsys, lines, streams=False) == [*lines[: transcript.HEAD], "...", *lines[-transcript.TAIL :]]


def test_noise_does_not_push_out_the_cause(capsys):
    noise = ["    at f (/app/i.js:1:2)", "", "  ^^^", "}", "Node.js v22", "npm error A complete log is in x"]
    assert shown(capsys, ["Error: why", *noise * 20], streams=False) == ["Error: why"]


@pytest.mark.parametrize(
    ("link", "inside", "outside"),
    [
        ("a", "b/c", "../b"),
        ("a/b/c", "../../d", "../../../d"),
        ("a/b/c", "../d", "d/../e"),
        ("a", "/usr/bin/python3", "/usr/../etc"),
        ("a", "/app", "/apple"),
        ("a", "/runtime/bin/node", "/etc/passwd"),
    ],
)
def test_links(link, inside, outside):
    assert copying.stays_inside(link, inside) and not copying.stays_inside(link, outside)


def test_advice_looks_only_among_the_plugins_own_files(tmp_path):
    files, outside = tmp_path / "files", tmp_path / "outside"
    for folder in files / "empty", files / "hidden", outside / "empty":
        folder.mkdir(parents=True)
    (files / "hidden/.settings").touch()
    (files / "link").symlink_to(outside)
    assert "--scratch=/app/empty" in advice.for_scratch("EROFS mkdir /app/empty", files)
    for path in f"{outside}/empty", "link/empty", "../outside/empty", "hidden":
        assert "--scratch" not in advice.for_scratch(f"EROFS mkdir /app/{path}", files)


def test_no_scratch_folder_is_advised_for_a_library(tree):
    assert "--scratch" not in advice.for_scratch("EROFS: mkdir '/app/data'", tree({"p.so": ""}) / "p.so")
