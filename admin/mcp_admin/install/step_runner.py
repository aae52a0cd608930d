"""Running one step. Each is a launch, with the tree on a capped tmpfs at /app, where the plugin will
find it. The manifest holds only words of ours, and a step's answer is checked before it is used."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from ..plugin import runtimes
from ..plugin.edit import written
from ..plugin.staging import WORK, launch_command, stand_in_for_step
from ..system import kernel
from ..system.config import PYTHON, UID_OF
from ..system.files import mount_table, paths_of, remove_trees
from ..system.passwords import without_password
from ..system.pipes import Pipes, TooLong
from ..system.run import SYSTEM_PATH, Stream, run, started
from ..system.terminal import Failure, say
from ..system.user_paths import Opened, way_to
from . import advice, steps
from .registries import Registries
from .steps.common import AS_IS
from .steps.order import EXPLAINED, MAX_ADVISED, Answer, Order
from .transcript import Transcript

TREE = WORK / "tree"
TOOLS = WORK / "tools"
REPOSITORY = WORK / "repository"  # the copy of one on this host, until it has been cloned
TIMED_OUT, REFUSED = 124, 125
STEP_SCRIPT = f"""#!{PYTHON} -IBXutf8
import sys
sys.path.insert(0, "/mcp-add")
from steps.main import main
sys.exit(main())
"""
UNPACK_SCRIPT = """#!/bin/sh
rm /app/.mcp-step && exec tar --extract --warning=none --directory=/app
"""
ANSWERS = {
    "version": r"[A-Za-z0-9.:+!_-]{1,64}",
    "python": r"/(runtime|usr|usr/local)/bin/python3(\.\d{1,3})?",
    "language": "node|python",
    "builds": "yes|no",
    "libraries": r"[A-Za-z0-9_.+ -]*",
    "inner": r"(?s)(?!/|(.*/)?\.\.(/|$))[^\0]{1,512}",
    "more": "yes",
    "alarming": "yes",
    "advised": rf"(?s).{{0,{MAX_ADVISED}}}",
}
ANOTHER_SOURCE = re.compile("add the (folder|whole repository|repository)")
MUST_RUN_CODE = re.compile(
    r"no program may run|/bin/false|git error|git dep|Git operation failed|"
    r"(?i:no-build|building (from )?source (distributions )?(for \S+ )?is disabled|no usable wheels)"
)


class StepFailed(Failure):
    def __init__(self, text: str, evidence: str, advises_option: bool) -> None:
        super().__init__(text, advises_option=advises_option)
        self.evidence = evidence


def checked_answer(line: bytes | None) -> Answer | None:
    try:
        answer = json.loads(line or b"")
    except (ValueError, RecursionError):
        return None
    is_sound = isinstance(answer, dict) and all(
        key in ANSWERS and isinstance(value, str) and re.fullmatch(ANSWERS[key], value) for key, value in answer.items()
    )
    return dict(answer) if is_sound else None


def is_tree_full() -> bool:
    room = os.statvfs(TREE)
    return room.f_bavail * 100 < room.f_blocks or room.f_favail * 100 < room.f_files


def fix_for_login(order: Order) -> str:
    """A clone that fails leaves no .git. After that the author chooses what is fetched, and what is printed."""
    if os.path.lexists(TREE / ".git"):
        fix = "if the plugin may have it, clone both, and add the repository"
        return f"a submodule wants a password; {fix}" if os.path.lexists(TREE / ".gitmodules") else ""
    if order.git_url != without_password(order.git_url):
        return "the repository refused the password in its URL; check that"
    fix = {
        "add": "put USER:PASSWORD@ before the host in its URL",
        "import": "have the config's user put their own USER:PASSWORD@ before the host in its URL",
        "upgrade": "add --source=git:https://USER:PASSWORD@HOST/PATH",
    }[order.command]
    return f"the repository wants a password, and none is recorded; {fix}"


def may_change_source(registries: Registries) -> bool:
    """An index that hides its packages from strangers would let the next one answer in its place."""
    return any(index.url != without_password(index.url) and not index.default for index in registries.indexes)


@dataclass
class Steps:
    name: str
    order: Order
    build_env: dict[str, str]
    runtime: Path | None
    network: str  # the profile for downloads
    time_limit: int
    size_limit: int
    source: Path | None = None  # if it is on this host
    has_users_uv: bool = False  # a project's, or a user's who is not the operator
    has_run_online: bool = False  # a package's code, which may have sent a user a descriptor of the tree
    copied: dict[Path, set[int]] = field(default_factory=dict)  # what has been read on this host, and its owners
    way: tuple[Path, ...] = ()  # the links and pointers that led to all that

    @property
    def has_users_runtime(self) -> bool:
        """One that comes with the source counts too."""
        return bool(self.runtime and (runtimes.is_copy(self.runtime) or self.is_in_source(self.runtime)))

    def note_copy(self, found: Opened) -> None:
        self.copied[found.path] = found.owners
        self.way += found.way

    def is_in_source(self, path: Path) -> bool:
        """Or is reached through it, by whichever mount. A repository stands for its work tree."""
        mounts, read = mount_table(), filter(None, (self.source, *self.copied))
        tops = [top for one in read for top in paths_of(one.parent if one.name == ".git" else one, mounts)]
        return any(step.is_relative_to(top) for one in (path, *path.parents) for step in way_to(one) for top in tops)

    def prepare(self) -> None:
        TREE.mkdir()
        kernel.mount_tmpfs(TREE, f"mode=755,size={self.size_limit}m,nr_inodes={self.size_limit * 1000}")
        shutil.copytree(Path(steps.__file__).parent, TOOLS / "steps")
        for name, script in ("step", STEP_SCRIPT), ("unpack", UNPACK_SCRIPT):
            (TOOLS / name).write_text(script)
            (TOOLS / name).chmod(0o755)
        (TOOLS / "no-git").mkdir()
        (TOOLS / "no-git/git").symlink_to("/bin/false")

    def manifest(self, tree: Path, runtime: Path | None) -> bytes:
        settings = [("command", "/app/.mcp-step"), ("bind", f"{tree}:/app"), ("ro-bind", f"{TOOLS}:/mcp-add")]
        settings += [("ro-bind", f"{runtime}:/runtime")] if runtime else []
        settings += [("bind", f"{REPOSITORY}:/mcp-source")] if tree == TREE and REPOSITORY.exists() else []
        limits = {
            "timeout-seconds": self.time_limit,
            "tmp-mb": 2 * self.size_limit,
            "file-size-mb": self.size_limit,
            # Files in memory count against it: the tree, and the caches in /tmp and the home.
            "memory-mb": 4096 + 3 * self.size_limit,
            "open-files": 8192,
            "processes": 1024,
            "log-lines-per-second": 100000,
        }
        settings += [("env", "CI=true"), *((key, str(value)) for key, value in limits.items())]
        return os.fsencode("".join(written(*setting) + "\n" for setting in settings))

    def too_large(self) -> str:
        return f"its files do not fit; raise --size-limit from {self.size_limit} MB"

    def hand_over(self, tree: Path, script: str, profile: str) -> None:
        """No process of the last step is left, and nothing here follows a link."""
        remove_trees(tree / ".mcp-step")
        try:
            (tree / ".mcp-step").symlink_to(f"/mcp-add/{script}")
        except OSError:
            raise Failure(self.too_large(), advises_option=True) from None
        result = run(["chown", "-hR", f"{UID_OF[profile]}:{UID_OF[profile]}", tree])
        if result.status != 0:
            raise Failure(result.last_error)
        tree.chmod(0o755)

    @contextlib.contextmanager
    def unpacking(self, tree: Path, archive: Stream) -> Iterator["subprocess.Popen[bytes]"]:
        self.hand_over(tree, "unpack", "disconnected")
        command = launch_command(self.name, "disconnected")
        with stand_in_for_step(self.name, self.manifest(tree, None)), started(command, stdin=archive) as child:
            yield child

    def launch(self, order: Order, profile: str, transcript: Transcript) -> tuple[int, Answer | None]:
        self.hand_over(TREE, "step", profile)
        manifest = self.manifest(TREE, None if order.has_credentials and self.has_users_runtime else self.runtime)
        try:
            with stand_in_for_step(self.name, manifest), started(launch_command(self.name, profile)) as child:
                pipes = Pipes(child, transcript.hear, transcript.tick)
                pipes.send(json.dumps(asdict(order)).encode())
                pipes.close_input()
                answer = checked_answer(pipes.read_line(4096))
                return pipes.wait(), answer
        except TooLong:
            return 0, None
        finally:
            transcript.wipe()

    def fix_for(self, status: int, text: str, order: Order, profile: str, site: Registries | None) -> str:
        if status == TIMED_OUT:
            return f"it took more than {self.time_limit} seconds; raise --time-limit"
        if status in (EXPLAINED, REFUSED):
            return ""
        if is_tree_full() or re.search(advice.NO_SPACE, text):
            return self.too_large()
        if order.step == "git.clone" and site and re.search(advice.NO_LOGIN, text):
            return fix_for_login(order)
        urls = [*(site.urls() if site else []), order.git_url]
        if order.has_credentials and self.has_users_runtime and "EBADENGINE" in text:
            return "it asks for another Node than the host's; with --runtime, name one that is root's and open to all"
        text += advice.proxies_behind(text, urls, site.public().proxies) if site else ""
        return advice.for_step(text, profile, urls, order.step == "node.run_install_scripts")

    def carry_out(self, what: str, order: Order, site: Registries | None) -> Answer:
        """With `site`, the step has a network and those settings."""
        if site:
            indexes = [asdict(index) for index in site.indexes]
            order = replace(order, npm=site.npm, indexes=indexes, uv=site.uv, proxies=site.proxies)
        if not order.has_credentials:
            order = replace(order, build_env=self.build_env)
        profile = self.network if site else "disconnected"
        transcript = Transcript(what, site.secrets() if site else ())
        status, answer = self.launch(order, profile, transcript)
        if status == 0 and answer is not None:
            return answer
        transcript.show_last_lines()
        how = f"with exit status {status}" if status else "with an answer that makes no sense"
        fix = self.fix_for(status, transcript.text, order, profile, site)
        advised = fix or (answer or {}).get("advised", "")
        text = f"{what} failed {how}, so nothing was changed; {fix or 'see above'}"
        if order.is_upgrade and ANOTHER_SOURCE.search(advised):
            text += "; use a new name for that, as an add would get this one's grants and ask nothing"
        raise StepFailed(text, transcript.text, "--" in advised.replace(AS_IS, ""))

    def offline(self, what: str, step: str) -> Answer:
        return self.carry_out(what, replace(self.order, step=step), None)

    def online(self, what: str, step: str, site: Registries) -> Answer:
        """A package's code may run, so it gets no credential."""
        self.has_run_online = True
        return self.carry_out(what, replace(self.order, step=step), site.public())

    def users_tool_in(self, step: str) -> str:
        """The host's npm can download for a user's Node, but nothing can stand in for a Python."""
        if step.startswith("node."):
            return "Node" if self.has_users_runtime and not shutil.which("npm", path=SYSTEM_PATH) else ""
        if self.runtime and self.has_users_runtime:
            return "Python" if any(self.runtime.glob("bin/python*")) else "runtime"
        return "uv" if self.has_users_uv else ""

    def download(self, step: str, site: Registries) -> Answer:
        """No code of a package's or a user's runs while it has a credential."""
        if site == site.public():
            return self.online("the download", step, site)
        if tool := self.users_tool_in(step):
            obstacle = f"that {tool} is a user's, or not open to all, and never runs"
            fix = f"install a {tool} that is root's, with no closed folder in it or above it"
        elif self.has_run_online:
            say("going on without the registry credential, as a package has run with a network")
            return self.online("the download", step, site)
        else:
            if self.has_users_runtime:
                say("beside a credential a user's Node never runs, so npm chooses versions for the host's")
            try:
                return self.carry_out("the download", replace(self.order, step=step, has_credentials=True), site)
            except StepFailed as failure:
                if not MUST_RUN_CODE.search(failure.evidence):
                    raise
            obstacle = "a package must be built from source, which is never done"
            fix = "put a wheel of it on your index"
        if may_change_source(site):
            raise Failure(
                f"{obstacle} beside a credential, and without that another index might answer for yours; {fix}"
            )
        withheld = [urlsplit(index.url).hostname or "" for index in site.indexes if "@" in urlsplit(index.url).netloc]
        self.order = replace(self.order, hosts_without_login=withheld)
        say(f"trying {'' if tool else 'again '}without the registry credential, as {obstacle} beside one")
        return self.online("the download", step, site)
