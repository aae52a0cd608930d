"""Reading a Node project, and writing the script that starts any."""

import json
import subprocess

import pytest

from mcp_admin.install.steps import npmrc, package_json, start
from mcp_admin.install.steps.common import Stop
from mcp_admin.install.steps.order import Order

FILES = dict.fromkeys(["a.js", "b.js", "index.js", "lib/index.js"], "")


@pytest.mark.parametrize(
    ("package", "wanted", "file"),
    [
        ({}, "", "index.js"),
        ({"main": "lib"}, "", "lib/index.js"),
        ({"main": "b.js", "bin": "./a"}, "", "a.js"),
        ({"name": "@s/p", "bin": {"x": "a.js", "p": "b.js"}}, "", "b.js"),
        ({"bin": {"x": "a.js", "y": "a.js"}}, "", "a.js"),
        ({"bin": {"x": "a.js", "y": "b.js"}}, "y", "b.js"),
        ({"bin": "a.js"}, "b.js", "b.js"),
    ],
)
def test_entry(app, package, wanted, file):
    top = app(FILES | {"package.json": json.dumps(package).encode("utf-16")})
    assert package_json.entry(top, wanted) == top / file


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "cannot read package.json"),
        ("[]", "no JSON object"),
        ('{"bin": {"x": "a.js", "y": "b.js"}}', r"several programs \(x, y\)"),
        ('{"main": "dist/i.js"}', "there is no dist/i.js"),
    ],
)
def test_no_entry(app, text, said):
    with pytest.raises(Stop, match=said):
        package_json.entry(app(FILES | {"package.json": text}), "")


@pytest.mark.parametrize(
    ("order", "names"),
    [
        (Order(), ["postinstall", "build", "fetch", "pack"]),
        (Order(ignore_scripts=True), ["build", "pack"]),
        (Order(ignore_scripts=True, package="p"), []),
    ],
)
def test_the_scripts_that_would_run(app, order, names):
    scripts = {"postinstall": "npm run fetch", "build": "x&&npm run 'pack'", "pack": "build", "fetch": "y", "test": "z"}
    top = app({"package.json": json.dumps({"scripts": scripts})})
    assert package_json.scripts_run(top, order) == [f"{name}: {scripts[name]}" for name in names]


@pytest.mark.parametrize("listed", [["p/*", "!p/out"], {"packages": ["p/*/", "!p/out"]}])
def test_members_of_a_workspace_come_after_those_they_need(app, listed):
    needs = {"a": ["b", "other"], "b": ["c", "a"], "c": [], "unused": [], "out": []}
    packages = {f"p/{name}": {"name": name, "dependencies": dict.fromkeys(needs[name], "*")} for name in needs}
    packages["."] = {"workspaces": listed}
    top = app({f"{folder}/package.json": json.dumps(package) for folder, package in packages.items()})
    assert package_json.workspace_of(top / "p/a") == (top, [top / "p" / name for name in "cba"])
    assert package_json.workspace_of(top / "p/out") == (top / "p/out", [])


@pytest.mark.parametrize(
    ("line", "kept", "lost"),
    [
        (" @s:registry = https://a.test/ ; ours", "@s:registry = https://a.test/\n", []),
        ("legacy-peer-deps=true", "legacy-peer-deps=true\n", []),
        ("registry=https://me:hunter2@a.test/", "", [2]),
        ("@s:registry=https://${HOST}/", "", [2]),
        ('@s:registry="https://a.test/\\u0024{HOME}"', "", [2]),
        ("//a.test/:_authToken=hunter2", "", []),
        ("git=./program\rproxy=http://a.test", "", []),
        ("omit=${A}", "", []),
    ],
)
def test_the_safe_part_of_an_npmrc(line, kept, lost):
    assert npmrc.safe_part(f"# first\r\n{line}\r\n") == (kept, lost)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("#!/bin/sh -e\r\n", ["/bin/sh", "-e"]),
        ("#! /usr/bin/env tool\n", ["tool"]),
        ("#!/nonexistent/tool -u", ["tool", "-u"]),
        ("#!/usr/bin/env -S node --title='a b'", ["node", "--title=a b"]),
        ("#!/usr/bin/node it's", ["node", "it's"]),
        ("#!/usr/bin/env -S A=1 tool", ["env", "A=1", "tool"]),
        ("#!/usr/bin/env missing", []),
        ("#!", []),
        ("tool x", []),
    ],
)
def test_interpreter(tree, line, words):
    top = tree({"tool": ""})
    (top / "tool").chmod(0o755)
    assert start.interpreter_in(line, str(top)) == words


def test_a_shell_reads_back_quoted_words(dice):
    words = [dice.text("\n\r!") for _ in range(200)]
    script = f"printf '%s\\0' {start.quoted(words)}".encode()
    # Should the quoting break, the shell finds no program to run.
    output = subprocess.check_output(["/bin/sh"], input=script, env={"PATH": "/nonexistent"})
    assert output.decode().split("\0")[:-1] == words
