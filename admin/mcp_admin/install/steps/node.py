"""The steps for Node."""

import base64
import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from . import home, npmrc, package_json
from .common import (
    APP,
    AS_IS,
    Stop,
    ask,
    call,
    need_program,
    note,
    project_folder,
    read_text,
    readable_once,
    shown,
    upwards,
    write_afresh,
)
from .order import Answer, Order
from .start import how_to_run, write_start

# npm takes these from the environment without a word, whether or not its version knows them.
SETTINGS = {
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_progress": "false",
    "npm_config_fetch_retry_mintimeout": "500",
    "npm_config_fetch_retry_maxtimeout": "3000",
    # npm 12 refuses these by default, to protect a host. Here the jail does that.
    "npm_config_allow_git": "all",
    "npm_config_allow_remote": "all",
    "HUSKY": "0",
}
ALL_SCRIPTS_RUN = {"npm_config_dangerously_allow_all_scripts": "true"}
# Despite --ignore-scripts, npm builds a git dependency.
NOTHING_RUNS = {"npm_config_script_shell": "/bin/false", "npm_config_git": "/bin/false"}
# If npm is Corepack's stand-in, a project could choose which npm that fetches, and from where.
NOTHING_RUNS |= {"COREPACK_ENABLE_PROJECT_SPEC": "0", "COREPACK_ENV_FILE": "0"}
# npm looks for some modules that it lacks, and would find them in the home, where a package can unpack.
ONLY_NPM_RUNS = f"--no-global-search-paths --require={Path(__file__).with_name('no-children.cjs')}"


def site_npmrc(order: Order) -> str:
    """npm would copy a login in a registry's URL into the lock file, so that gets a line of its own."""
    settings = dict(order.npm)
    for key, url in ((key, urlsplit(value)) for key, value in order.npm.items() if key.endswith("registry")):
        if "@" in url.netloc:
            host, login = url.netloc.rpartition("@")[2], unquote(f"{url.username}:{url.password or ''}")
            settings[key] = url._replace(netloc=host).geturl()
            # npm looks it up by the host as a browser would write it.
            host = host.lower().removesuffix(":443" if url.scheme == "https" else ":80")
            settings.setdefault(f"//{host}{url.path.rstrip('/')}/:_auth", base64.b64encode(login.encode()).decode())
    return "".join(f"{key}={json.dumps(value)}\n" for key, value in settings.items())


@contextlib.contextmanager
def site_settings(order: Order) -> Iterator[tuple[dict[str, str], list[int]]]:
    """The variable that names them, and the descriptors that npm must inherit."""
    if not order.has_credentials:
        Path("/tmp/npmrc").write_text(site_npmrc(order))
        yield {"npm_config_userconfig": "/tmp/npmrc"}, []
        return
    with readable_once(site_npmrc(order)) as reader:
        yield {"npm_config_userconfig": f"/dev/fd/{reader}"}, [reader]


def place_and_selection(order: Order) -> tuple[Path, list[str]]:
    root, members = package_json.workspace_of(project_folder(order))
    flags = [f"--workspace=./{member.relative_to(root)}" for member in members]
    return root, [*flags, "--include-workspace-root"] if members else []


def check_project(root: Path, folder: Path, is_upgrade: bool) -> None:
    if any((above / "pnpm-workspace.yaml").is_file() for above in upwards(root)[1:]):
        raise Stop(f"it is part of a pnpm workspace; {AS_IS}")
    for project in root, folder:
        for name, wanted in package_json.dependencies(project).items():
            if wanted.startswith(("workspace:", "catalog:", "portal:", "link:")):
                raise Stop(f"only pnpm or Yarn can install {name} from '{wanted}'; {AS_IS}")
    if locked_versions(root):
        return
    for name in "pnpm-lock.yaml", "bun.lock", "bun.lockb", "yarn.lock":
        # npm does read the lock file of Yarn 1.
        if (root / name).is_file() and "# yarn lockfile v1" not in read_text(root / name)[:200]:
            fix = "" if is_upgrade else f"; to have the locked ones, {AS_IS}"  # that add would ask nothing
            note(f"npm cannot read {name}, so it may take newer versions{fix}")


def locked_versions(root: Path) -> dict[str, str]:
    for name in "npm-shrinkwrap.json", "package-lock.json":
        if (root / name).is_file():
            try:
                packages = json.loads(read_text(root / name)).get("packages", {})
                return {path: one.get("version") for path, one in packages.items() if "node_modules/" in path}
            except (ValueError, AttributeError) as error:
                raise Stop(f"cannot read {shown(root / name)}: {error}; mend it, or remove it") from None
    return {}


@contextlib.contextmanager
def only_safe_settings(file: Path) -> Iterator[None]:
    """Whatever has that name gives way to a plain file: through /proc, a link may lead npm elsewhere than us."""
    if not os.path.lexists(file):
        yield
        return
    original = read_text(file) if file.is_file() and file.resolve().is_relative_to(APP) else ""
    safe, lost = npmrc.safe_part(original)
    if lost:
        raise Stop(f"{shown(file)}:{lost[0]}: this registry cannot be used beside a credential; write a plain URL")
    write_afresh(file, safe)
    try:
        yield
    finally:
        write_afresh(file, original)


def install_packages(order: Order, root: Path, words: list[str]) -> None:
    with contextlib.ExitStack() as stack:
        if order.has_credentials:
            for folder in upwards(root):  # npm may take any of them for the project's top
                stack.enter_context(only_safe_settings(folder / ".npmrc"))
        settings = stack.enter_context(site_settings(order))
        call(["npm", "install", "--ignore-scripts", "--include=dev", *words], root, *settings)


def latest_version(order: Order) -> str | None:
    """None if the order names a version."""
    if "@" in order.package[1:]:
        return None
    with site_settings(order) as settings:
        return ask(["npm", "view", "--", f"{order.package}@latest", "version"], APP, *settings)


def download_published(order: Order) -> Answer:
    write_afresh(APP / "package.json", '{"private": true}\n')
    # First, as no npm may start with a credential once a package is unpacked: a lock file can make some
    # versions of npm unpack settings or code anywhere.
    latest = latest_version(order)
    install_packages(order, APP, ["--save-exact", "--", order.package])
    package = package_json.read(package_json.published_folder())
    version, engine = str(package.get("version")), package_json.table(package, "engines").get("node")
    if latest and latest != version:
        note(f"npm took {version}, not the latest, {latest}, which may need a newer Node; see --runtime")
    if engine:
        print(f"it asks for Node {engine}, and gets {ask(['node', '--version'], APP)}", flush=True)
    return {"version": version}


def download(order: Order) -> Answer:
    need_program("npm", "install it, or give --runtime=PREFIX")
    os.environ.update(SETTINGS)
    if order.has_credentials:
        os.environ.update(NOTHING_RUNS)
        os.environ["NODE_OPTIONS"] += f" {ONLY_NPM_RUNS}"
    if order.package:
        return download_published(order)
    root, selection = place_and_selection(order)
    check_project(root, project_folder(order), order.is_upgrade)
    before = locked_versions(root)
    install_packages(order, root, selection)
    changed = [path for path, version in locked_versions(root).items() if before.get(path) != version]
    if before and changed:
        names = ", ".join(path.rpartition("node_modules/")[2] for path in changed[:5])
        note(f"the lock file does not match package.json, so npm chose {len(changed)} afresh: {names}")
    return {}


def local_headers() -> dict[str, str]:
    """Otherwise node-gyp goes online for them."""
    prefix = Path(ask(["node", "-p", "process.execPath"], APP) or "/").parent.parent
    return {"npm_config_nodedir": str(prefix)} if (prefix / "include/node/node.h").is_file() else {}


def has_packages(root: Path) -> bool:
    return any((above / "node_modules").is_dir() for above in upwards(root))


def run_install_scripts(order: Order) -> Answer:
    root = place_and_selection(order)[0]
    if has_packages(root) or package_json.read(root).get("scripts") or any(root.glob("*.gyp")):
        headers = {} if {"nodedir", "disturl"} & order.npm.keys() else local_headers()
        with site_settings(order) as (settings, _):
            variables = SETTINGS | order.proxies | headers | settings | ALL_SCRIPTS_RUN | order.build_env
            call(["npm", "rebuild", "--foreground-scripts"], root, variables)
    home.keep_downloads()
    return {}


def build_project(order: Order) -> None:
    folder = project_folder(order)
    home.restore_downloads()
    for member in package_json.workspace_of(folder)[1] or [folder]:
        if script := package_json.build_script(member, order):
            call(["npm", "run", script], member, {**local_headers(), **order.build_env})
    root, selection = place_and_selection(order)
    if not has_packages(root):
        return
    try:
        call(["npm", "prune", "--omit=dev", "--ignore-scripts", "--offline", *selection], root)
    except subprocess.CalledProcessError:
        note("the packages that only the build needed could not be removed, so they stay")


def build(order: Order) -> Answer:
    os.environ.update(SETTINGS)
    if not order.package:
        build_project(order)
    folder = package_json.published_folder() if order.package else project_folder(order)
    write_start(order, how_to_run(order, package_json.entry(folder, order.entry), "node"))
    return {}
