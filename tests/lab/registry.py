"""registry.py CERT KEY FOLDER: an npm registry, a Python index and a git host, on HTTPS port 8443.

npm packages are packed from the tests' node_modules and from FOLDER/npm. Wheels are Debian's, those
in FOLDER/pypi, and ones packed from the test Python's packages. Below /private/ all of it needs the
token "sesame". Repositories in FOLDER/git are served as plain files.
"""

import base64
import functools
import glob
import hashlib
import http.server
import importlib.metadata
import io
import json
import os
import pathlib
import re
import socket
import ssl
import sys
import tarfile
import time
import urllib.parse
import zipfile

FOLDER = sys.argv[3]
TOKENS = ("Bearer sesame", "Basic " + base64.b64encode(b"user:sesame").decode())


def normal(name):
    return re.sub(r"[-_.]+", "_", name).lower()


@functools.cache
def installed_npm():
    files = pathlib.Path("/srv/src/tests/node_modules").glob("**/package.json")
    return [file for file in files if re.search(r"node_modules/(@[^/]+/)?[^/]+/package.json$", str(file))]


def npm_versions(name):
    files = [file for file in installed_npm() if str(file.parent).endswith("node_modules/" + name)]
    for file in files + sorted(pathlib.Path(FOLDER).glob("npm/*/package.json")):
        package = json.loads(file.read_text())
        if package["name"] == name:
            yield package, file.parent


def npm(base, path):
    name, _, wanted = path.partition("/-/")
    versions, published = {}, {}
    for package, folder in npm_versions(name):
        if wanted == package["version"] + ".tgz":
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
                tar.add(folder, "package", filter=lambda one: None if "/node_modules" in one.name else one)
            return packed.getvalue()
        versions[package["version"]] = {**package, "dist": {"tarball": f"{base}/npm/{name}/-/{package['version']}.tgz"}}
        published[package["version"]] = time.strftime("%FT%TZ", time.gmtime((folder / "package.json").stat().st_mtime))
    tags = {"latest": max(versions)}
    return json.dumps({"name": name, "versions": versions, "time": published, "dist-tags": tags}).encode()


def pack_wheel(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for inside, outside in files:
            wheel.write(outside, inside)
    return packed.getvalue()


def wheels(name):
    for file in glob.glob("/usr/share/python-wheels/*.whl") + glob.glob(f"{FOLDER}/pypi/*.whl"):
        if normal(os.path.basename(file).split("-")[0]) == name:
            return {os.path.basename(file): pathlib.Path(file).read_bytes}
    for one in importlib.metadata.distributions(path=glob.glob("/opt/python/lib/python3.??/site-packages")):
        if normal(one.name) == name:
            tag = re.search(r"^Tag: (.*)", one.read_text("WHEEL"), re.M)[1].replace("py2-", "py3-")
            files = [(str(file), file.locate()) for file in one.files
                     if not re.search(r"^\.\.|\.pyc$|direct_url|INSTALLER|REQUESTED", str(file)) and file.locate().is_file()]
            return {f"{name}-{one.version}-{tag}.whl": lambda: pack_wheel(files)}
    raise KeyError(name)


def pypi(_base, path):
    name, _, file = path.partition("/")
    found = wheels(normal(name))
    return found[file]() if file else "".join(f'<a href="{one}">{one}</a>' for one in found).encode()


def index(_base, path):
    """/index/NAME/ is a further Python index, with the wheels in FOLDER/index/NAME."""
    shelf, name, file = path.split("/")
    found = sorted(pathlib.Path(FOLDER, "index", shelf).glob(f"{normal(name)}-*"))
    if file or not found:
        return pathlib.Path(FOLDER, "index", shelf, file or "absent").read_bytes()
    return "".join(
        f'<a href="{one.name}#sha256={hashlib.sha256(one.read_bytes()).hexdigest()}">{one.name}</a>' for one in found
    ).encode()


def git(_base, path):
    return pathlib.Path(FOLDER, "git", path).read_bytes()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path = urllib.parse.unquote(self.path.split("?")[0])
        prefix = "/private" * path.startswith("/private/")
        _, kind, rest = path.removeprefix(prefix).split("/", 2)
        try:
            status, body = 200, {"npm": npm, "pypi": pypi, "index": index, "git": git}[kind](f"https://{self.headers['Host']}{prefix}", rest)
        except (KeyError, ValueError, OSError):
            status, body = 404, b"{}"
        if prefix and self.headers["Authorization"] not in TOKENS:
            status, body = 401, b"{}"
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="lab"')
        self.send_header("Content-Type", "text/html" if kind in ("pypi", "index") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Vary", "Authorization")  # npm then keeps that header in its cache
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


http.server.ThreadingHTTPServer.request_queue_size = 128
http.server.ThreadingHTTPServer.address_family = socket.AF_INET6
server = http.server.ThreadingHTTPServer(("::", 8443), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1], sys.argv[2])
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
installed_npm()
server.serve_forever()
