"""Reading a Python project: what it needs, its lock file, and what starts it."""

import pytest

from mcp_admin.install.steps import pyproject, python_entry, python_locks
from mcp_admin.install.steps.common import Stop
from mcp_admin.install.steps.order import Order
from mcp_admin.install.steps.python_needs import Needs

A, B = "https://a.test/simple", "https://b.test/simple"
PROJECT = '[project]\nname = "p"\ndependencies = ["My_Dep>=1"]\n'
SOURCE = PROJECT + "[tool.uv.sources]\nmy-dep = "
GIT = "git+https://a.test/r@abc#subdirectory=s"
LOCKS = {
    "uv.lock": f"""package = [
        {{name="a", version="1", source={{registry="{A}"}}, wheels=[{{hash="sha256:1"}}], sdist={{hash="sha256:2"}}}},
        {{name="g", version="1", source={{git="https://a.test/r?subdirectory=s&tag=v#abc"}}}},
        {{name="p", version="1", source={{editable="."}}}}]""",
    "pylock.toml": """packages = [
        {name="a", version="1", wheels=[{hashes={sha256="1"}}], sdist={hashes={sha256="2"}}},
        {name="g", vcs={url="https://a.test/r", commit-id="abc", subdirectory="s"}},
        {name="p", directory={path="."}}]""",
    "poetry.lock": """package = [
        {name="a", version="1", files=[{hash="sha256:1"}, {hash="sha256:2"}]},
        {name="g", source={type="git", url="https://a.test/r", resolved_reference="abc", subdirectory="s"}},
        {name="p", version="1", source={type="directory"}}]""",
    "pdm.lock": """package = [
        {name="a", version="1", files=[{hash="sha256:1"}, {hash="sha256:2"}]},
        {name="g", git="https://a.test/r", revision="abc", subdirectory="s"},
        {name="p", version="1", path="."}]""",
}


@pytest.fixture
def needs(app):
    def read(files, **order):
        app(files)
        return pyproject.read_needs(Order(**order))

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_requirements_are_read_as_pip_does(needs, tmp_path, capsys, encoding):
    text = f"""# note
        a==1 \\
            --hash=sha256:1  # note
        -r more/r.txt
        -e ./lib[x]
        git+https://a.test/r#egg=g
        -i{A}
        --extra-index-url="{B}"
        -f more
        --no-index
        --no-binary :all:"""
    more = {"more/r.txt": "-c c.txt\nmore/w.whl", "more/c.txt": "c<2", "more/w.whl": "", "lib/setup.py": ""}
    assert needs({"requirements.txt": text.replace("\n", "\r\n").encode(encoding), **more}) == Needs(
        requirements=["a==1 --hash=sha256:1", (tmp_path / "more/w.whl").as_uri(), "g @ git+https://a.test/r#egg=g"],
        constraints=["c<2"],
        projects={tmp_path / "lib": "[x]"},
        default_index=A,
        indexes=[B],
        find_links=[str(tmp_path / "more")],
        no_index=True,
    )
    assert "requirements.txt:11: --no-binary is not followed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("requirements.txt", "-r requirements.txt", "includes itself"),
        ("requirements.txt", "\n-e ..", "requirements.txt:2: '..' is not among"),
        ("requirements.txt", "-r /dev/null", "is not among"),
        ("pyproject.toml", "[project", "pyproject.toml: .*; mend it"),
        ("pyproject.toml", "project.dependencies = [1]", "not as expected"),
        ("pyproject.toml", SOURCE + '{path = ".."}', "is not among"),
        ("pyproject.toml", SOURCE + '{index = "x"}', "no index is named 'x'"),
        ("pyproject.toml", SOURCE + "{workspace = true}", "in no workspace"),
        ("pyproject.toml", 'tool.poetry.dependencies.a = "^1"', "have its author run 'poetry lock'"),
        ("pyproject.toml", 'tool.poetry.dependencies.a.path = "a"', "from a path or a URL; build it"),
        ("uv.lock", "[[package]]", "not as expected"),
    ],
)
def test_bad_projects(needs, name, text, said):
    with pytest.raises(Stop, match=said):
        needs({name: text})


@pytest.mark.parametrize(
    ("more", "is_built"),
    [
        ("", False),
        ("[build-system]", True),
        ('scripts.p = "p:main"', True),
        ("[build-system]\n[tool.uv]\npackage = false", False),
    ],
)
def test_only_a_package_is_built(needs, tmp_path, more, is_built):
    wanted = Needs(projects={tmp_path: ""}) if is_built else Needs(requirements=["My_Dep>=1"])
    assert needs({"pyproject.toml": PROJECT + more, "requirements.txt": "unused"}) == wanted


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ('{git = "https://a.test/r", tag = "abc", subdirectory = "s"}', {"overrides": [f"my-dep @ {GIT}"]}),
        (f'[{{url = "{A}", marker = "os_name == \'nt\'"}}, {{url = "{B}"}}]', {"overrides": [f"my-dep @ {B}"]}),
        (f'{{index = "x"}}\n[[tool.uv.index]]\nname = "x"\nurl = "{A}"\nexplicit = true', {"pinned": {"my-dep": A}}),
        ('{index = "site"}', {"pinned": {"my-dep": B}}),
    ],
)
def test_where_a_dependency_comes_from(needs, source, wanted):
    found = needs({"pyproject.toml": SOURCE + source}, indexes=[{"name": "site", "url": B}])
    assert found == Needs(requirements=["My_Dep>=1"], **wanted)


def test_no_index_stands_in_for_a_member_of_the_workspace(needs, tmp_path):
    root = 'tool.uv = {workspace.members = ["m/*"], sources.my-dep.workspace = true}'
    files = {"pyproject.toml": root, "m/p/pyproject.toml": PROJECT, "m/d/pyproject.toml": 'project.name = "my.dep"'}
    assert needs(files, subdirectory="m/p") == Needs(projects={tmp_path / "m/d": ""})


def test_a_script_says_what_it_needs(needs):
    script = '# /// script\r\n# requires-python = ">=3.12"\r\n# dependencies = [\r\n#   "a",\r\n# ]\r\n# ///\r\n'
    assert needs({"s.py": script}, entry="s.py") == Needs(">=3.12", ["a"])


@pytest.mark.parametrize("name", python_locks.LOCK_FILES)
def test_every_kind_of_lock_means_the_same(needs, name):
    wanted = Needs(constraints=["a==1 --hash=sha256:1 --hash=sha256:2"], overrides=[f"g @ {GIT}"], lock_file=name)
    assert needs({name: LOCKS[name]}) == wanted


@pytest.mark.parametrize(("version", "constraints"), [("1.5", ["my-dep==1.5"]), ("0.9", [])])
def test_a_stale_version_is_let_go(needs, version, constraints):
    lock = f'package = [{{name = "my-dep", version = "{version}"}}]'
    assert needs({"pyproject.toml": PROJECT, "poetry.lock": lock}).constraints == constraints


def test_forks_need_a_marker_and_files_without_hashes_their_own_index():
    found, locked = Needs(), python_locks.Locked
    packages = [locked("a", "1", "m"), locked("a", "2"), locked("b", "1", "m", (), A), locked("c", "1", "", ("h",), B)]
    python_locks.constrain(found, packages, {B})
    assert found == Needs(constraints=["a==1 ; m", "b==1", "c==1 --hash=h"], pinned={"b": A, "c": B})


def started_by(tree, files, scripts="", record="", wanted=""):
    lines = "".join(f"{name} = m:f\n" for name in scripts.split())
    about = {"METADATA": "Name: My_Pkg", "entry_points.txt": f"[console_scripts]\n{lines}", "RECORD": record}
    site = "env/lib/python3/site-packages"
    files = [*files.split(), *(f"env/bin/{name}" for name in scripts.split()), *[f"{site}/{record}"] * bool(record)]
    top = tree(dict.fromkeys(files, "") | {f"{site}/my_pkg-1.dist-info/{name}": about[name] for name in about})
    found = python_entry.find(top, top / "env", python_entry.installed(top / "env", "my-pkg"), wanted)
    return " ".join(found).replace(f"{top}/", "")


@pytest.mark.parametrize(
    ("files", "given", "words"),
    [
        ("main.py server.py", {}, "server.py"),
        ("src/__main__.py src/__init__.py", {}, "-m src"),
        ("server.py", {"scripts": "a"}, "env/bin/a"),
        ("", {"scripts": "a my.pkg"}, "env/bin/my.pkg"),
        ("", {"scripts": "a b", "wanted": "b"}, "env/bin/b"),
        ("", {"record": "a/b/__main__.py"}, "-m a.b"),
        ("src/a/b.py", {"wanted": "a.b"}, "-m a.b"),
    ],
)
def test_what_starts_it(tree, files, given, words):
    assert started_by(tree, files, **given) == words


@pytest.mark.parametrize(("given", "said"), [({"scripts": "a b"}, "several programs"), ({"wanted": "x"}, "is no x;")])
def test_what_starts_it_is_not_guessed(tree, given, said):
    with pytest.raises(Stop, match=said):
        started_by(tree, "server.py", **given)
