"""The words that mcp-admin reads, and those that it prints for a terminal."""

import os
import subprocess

import pytest

from mcp_admin.commands import add
from mcp_admin.commands.arguments import Parser, split_at_dashes
from mcp_admin.install import source
from mcp_admin.install.request import Options, Request, as_command
from mcp_admin.install.source import Kind
from mcp_admin.plugin.grants import Grants
from mcp_admin.system import terminal
from mcp_admin.system.terminal import Misuse


def pasted(advice):
    assert advice[0] == advice[-1] == "'"
    command = ["bash", "-c", r"printf '%s\0' " + terminal.harmless(advice[1:-1])]
    return os.fsdecode(subprocess.run(command, capture_output=True, check=True).stdout).split("\0")[:-1]


def test_options_and_words_come_in_any_order():
    parser = Parser("x", None)
    parser.add_argument("words", nargs=2)
    parser.add_argument("--flag", action="store_true")
    assert vars(parser.read(["a", "--flag", "b"])) == {"words": ["a", "b"], "flag": True}
    with pytest.raises(Misuse, match="'c' is one word too many"):
        parser.read(["a", "b", "c"])


@pytest.mark.parametrize(
    ("line", "own", "rest"), [("a", ["a"], None), ("a --", ["a"], []), ("-- b --", [], ["b", "--"])]
)
def test_split_at_dashes(line, own, rest):
    assert split_at_dashes(line.split()) == (own, rest)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("p", "a NAME and a SOURCE"),
        ("../p npm:p", "bad plugin name"),
        ("p npm:p --token=hunter2", "^unknown option '--token'$"),
        ("p npm:p --no-tri", "unknown option"),
        ("p npm:p --as-is", "for a folder"),
        ("p npm:p --time-limit=0", "above 0"),
        ("p npm:p --profile=all", "no profile"),
        ("p npm:p --build-env=A", "NAME=VALUE"),
        ("p npm:p -- a\nb", "line break"),
    ],
)
def test_misuse_of_add(line, said):
    with pytest.raises(Misuse, match=said):
        add.parse(line.split(" "))


def test_an_advised_command_asks_for_the_same(dice):
    origin = source.parse("git:https://a.test/r.git#v1&subdirectory=a b")
    for _ in range(40):
        flags = "as_is", "ignore_scripts", "allow_scripts", "local_registry", "no_trial"
        limits = {name: dice.choice([None, 7]) for name in ("time_limit", "size_limit")}
        options = Options(entry=dice.text(), **{name: dice.random() < 0.5 for name in flags}, **limits)
        settings = [("profiles", "local"), ("callers", "7"), ("host", "*"), ("share", "/a b:/c"), ("env", "A")]
        grants = Grants(dice.sample(settings, dice.randrange(6)), [one.strip(" \t") for one in dice.words()] or None)
        request = Request("p", origin, options, grants)
        words = pasted(as_command(request, origin.origin))
        assert words[:3] == ["sudo", "mcp-admin", "add"]
        assert add.parse(words[3:]) == request


@pytest.mark.parametrize(
    ("text", "kind", "identity"),
    [
        ("npm:@s/p@^1.2", Kind.NPM, "npm:@s/p"),
        ("pypi:My_Pkg.x[a,b]==1.*", Kind.PYPI, "pypi:my-pkg-x"),
        ("git:https://a.test/r.git/#main", Kind.GIT, "git:https://a.test/r"),
        ("git://a.test/r", Kind.GIT, "git:git://a.test/r"),
        ("git:file://~/folder#subdirectory=s", Kind.LOCAL_GIT, "git:~/folder#s"),
        ("git:~/folder.git", Kind.LOCAL_GIT, "git:~/folder.git"),
        ("~/folder/", Kind.FOLDER, "~/folder"),
        ("~/program", Kind.EXECUTABLE, "~/program"),
        ("~/p.so", Kind.LIBRARY, "~/p.so"),
    ],
)
def test_sources(tree, text, kind, identity):
    top = str(tree({"folder/file": "", "folder.git/file": "", "program": "#!/bin/sh", "p.so": ""}))
    found = source.parse(text.replace("~", top))
    assert (found.kind, found.identity) == (kind, identity.replace("~", top))


def test_only_the_location_has_the_password():
    found = source.parse("git:https://me:hunter2@a.test/r#v1&subdirectory=/a/b/")
    assert (found.location, found.ref, found.subdirectory) == ("https://me:hunter2@a.test/r", "v1", "a/b")
    assert (found.origin, found.identity) == ("git:https://a.test/r#v1&subdirectory=/a/b/", "git:https://a.test/r#a/b")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("npm:--global", "not npm:"),
        ("npm:p@file:../q", "not npm:"),
        ("pypi:p>=1", "not pypi:"),
        ("git:https://a.test/r#--force", "no branch"),
        ("git:https://a.test/r#subdirectory=a/../..", "leads out"),
        ("git:me@a.test:r", "https URL"),
        ("https://me:hunter2@a.test/r", "there is no 'https://a.test/r'"),
        ("", "there is no ''"),
        ("~/notes", "not a folder"),
        ("~/a\nb", "line break"),
    ],
)
def test_bad_sources(tree, text, said):
    top = str(tree({"notes": "text", "a\nb/file": ""}))
    with pytest.raises(Misuse, match=said):
        source.parse(text.replace("~", top))


@pytest.mark.parametrize(
    ("text", "shown"),
    [("é 😀", "é 😀"), ("a\x1b[2J\r\n\x9b", "a?[2J???"), ("a\t\xa0b", "a  b"), ("\u202e\u2028\udcff", "???")],
)
def test_a_terminal_only_displays_what_is_harmless(text, shown):
    assert terminal.harmless(text) == shown


def test_advice_can_be_pasted(dice):
    for words in (dice.words("\n") for _ in range(100)):
        assert pasted(terminal.sudo(*words, 7)) == ["sudo", *words, "7"]


@pytest.mark.parametrize("password", ["hun#ter", "12#34", "hun[ter", "hun/ter"])
def test_a_git_password_that_breaks_its_url_is_not_repeated(password):
    with pytest.raises(Misuse) as refusal:
        source.parse(f"git:https://me:{password}@a.test/x")
    assert password not in str(refusal.value)
