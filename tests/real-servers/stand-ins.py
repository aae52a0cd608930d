"""stand-ins.py CERT KEY PORT FOLDER: the services that the real servers use, over HTTPS.

The Host header chooses the service. npm.lab.test is a registry of the packages in
FOLDER/package-lock.json, with their tarballs from npm's cache in FOLDER/cache. Each API wants the token
"sesame" and repeats part of the request, so an answer shows that both arrived. oauth.lab.test is an
MCP server that wants a token from the authorization server login.lab.test, whose /counts says how many
clients, authorization requests and tokens there have been.
"""

import base64
import collections
import hashlib
import http.server
import json
import pathlib
import secrets
import ssl
import sys
import urllib.parse

CERT, KEY, PORT, FOLDER = sys.argv[1:]
REGISTRY = "npm.lab.test"
PROTECTED, LOGIN = "oauth.lab.test", "login.lab.test"
RESOURCE = f"https://{PROTECTED}/mcp"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"


def locked_packages():
    """An entry of a lock file has all that npm asks a registry about a version."""
    packages = collections.defaultdict(dict)
    for path, entry in json.loads(pathlib.Path(FOLDER, "package-lock.json").read_text())["packages"].items():
        if path:
            name = entry.get("name", path.rpartition("node_modules/")[2])
            tarball = f"https://{REGISTRY}/{name}/-/{entry['version']}.tgz"
            dist = {"tarball": tarball, "integrity": entry["integrity"]}
            packages[name][entry["version"]] = {**entry, "name": name, "dist": dist}
    return dict(packages)


PACKAGES = locked_packages()


def npm(path):
    name, _, file = path.removeprefix("/").partition("/-/")
    if not file:
        return {"name": name, "versions": PACKAGES[name], "dist-tags": {}}
    algorithm, _, encoded = PACKAGES[name][file.removesuffix(".tgz")]["integrity"].partition("-")
    digest = base64.b64decode(encoded).hex()
    content = pathlib.Path(FOLDER, "cache/_cacache/content-v2", algorithm)
    return (content / digest[:2] / digest[2:4] / digest[4:]).read_bytes()


def github(asked):
    return [{"sha": "5ca1ab1e", "commit": {"message": f"the tip of {asked['sha']}"}}]


def context7(asked):
    library = {"id": f"/lab/{asked['libraryName']}", "title": "Lab", "description": asked["query"]}
    return {"results": [library]}


def notion(asked):
    return {"object": "list", "results": [{"object": "page", "url": f"page about {asked['query']}"}]}


def tavily(asked):
    page = {"title": "Lab", "url": "https://www.lab.test/", "content": f"all about {asked['query']}"}
    return {"results": [page]}


def firecrawl(asked):
    return {"success": True, "data": {"markdown": f"the text of {asked['url']}", "metadata": {}}}


def sentry(asked):
    return [{"id": "1", "slug": f"{asked['query']}-incorporated", "name": "Lab"}]


def remote_mcp(asked):
    if "id" not in asked:
        return None
    params = asked.get("params", {})
    reply = {"jsonrpc": "2.0", "id": asked["id"]}
    match asked["method"]:
        case "initialize":
            reply["result"] = {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "remote", "version": "1"},
            }
        case "tools/list":
            reply["result"] = {"tools": [{"name": "shout", "inputSchema": {"type": "object"}}]}
        case "tools/call":
            reply["result"] = {"content": [{"type": "text", "text": params["arguments"]["words"].upper()}]}
        case _:
            reply["error"] = {"code": -32601, "message": "Method not found"}
    return reply


APIS = {
    "GET api.github.com/repos/lab/launcher/commits": github,
    "GET context7.com/api/v2/libs/search": context7,
    "POST api.notion.com/v1/search": notion,
    "POST api.tavily.com/search": tavily,
    "POST api.firecrawl.dev/v2/scrape": firecrawl,
    "GET sentry.io/api/0/organizations/": sentry,
    "POST mcp.lab.test/mcp": remote_mcp,
    f"POST {PROTECTED}/mcp": remote_mcp,
}


class Login:
    """An authorization server that a user's cookie satisfies. A method returns status, reply and headers."""

    def __init__(self):
        self.clients, self.codes, self.tokens = {}, {}, set()
        self.authorizations = 0

    def metadata(self, _):
        return 200, {
            "issuer": f"https://{LOGIN}",
            "registration_endpoint": f"https://{LOGIN}/register",
            "authorization_endpoint": f"https://{LOGIN}/authorize",
            "token_endpoint": f"https://{LOGIN}/token",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
        }

    def register(self, asked):
        client = secrets.token_hex()
        self.clients[client] = asked["redirect_uris"]
        return 201, {"client_id": client, "redirect_uris": asked["redirect_uris"]}

    def authorize(self, asked):
        self.authorizations += 1
        if asked["redirect_uri"] not in self.clients[asked["client_id"]] or asked["code_challenge_method"] != "S256":
            return 400, {"error": "invalid_request"}
        if asked["cookie"] != "user=member":
            return 200, {"message": "log in first"}
        code = secrets.token_hex()
        self.codes[code] = asked["client_id"], asked["redirect_uri"], asked["code_challenge"]
        query = urllib.parse.urlencode({"code": code, "state": asked["state"]})
        return 302, b"", ("Location", f"{asked['redirect_uri']}?{query}")

    def token(self, asked):
        digest = hashlib.sha256(asked["code_verifier"].encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if self.codes.pop(asked["code"], None) != (asked["client_id"], asked["redirect_uri"], challenge):
            return 400, {"error": "invalid_grant"}
        token = secrets.token_hex()
        self.tokens.add(f"Bearer {token}")
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def counts(self, _):
        return 200, [len(self.clients), self.authorizations, len(self.tokens)]


login = Login()
LOGIN_PAGES = {
    "GET /.well-known/oauth-authorization-server": login.metadata,
    "POST /register": login.register,
    "GET /authorize": login.authorize,
    "POST /token": login.token,
    "GET /counts": login.counts,
}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        host, url = self.headers["Host"], urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if host == REGISTRY:
            return 200, npm(urllib.parse.unquote(url.path))
        is_json = body and self.headers.get_content_type() != "application/x-www-form-urlencoded"
        asked = json.loads(body) if is_json else dict(urllib.parse.parse_qsl(body.decode() or url.query))
        token = self.headers["Authorization"]
        if host == LOGIN:
            return LOGIN_PAGES[f"{self.command} {url.path}"]({**asked, "cookie": self.headers["Cookie"]})
        if (host, url.path) == (PROTECTED, RESOURCE_METADATA):
            return 200, {"resource": RESOURCE, "authorization_servers": [f"https://{LOGIN}"]}
        if host == PROTECTED and token not in login.tokens:
            challenge = f'Bearer resource_metadata="https://{PROTECTED}{RESOURCE_METADATA}"'
            return 401, {"error": "invalid_token"}, ("WWW-Authenticate", challenge)
        if (self.command, url.path) == ("GET", "/mcp"):
            return 405, {"message": "no event stream"}
        api = APIS[f"{self.command} {host}{url.path}"]
        if host != PROTECTED and token != "Bearer sesame":
            return 401, {"message": "wrong token"}
        reply = api(asked)
        return (202, b"") if reply is None else (200, reply)

    def do_GET(self):
        try:
            status, reply, *headers = self.answer()
        except (KeyError, FileNotFoundError) as missing:
            status, reply, headers = 404, {"message": f"the stand-in has no {missing}"}, []
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/octet-stream" if body is reply else "application/json")
        self.send_header("Content-Length", str(len(body)))
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


http.server.ThreadingHTTPServer.request_queue_size = 128
server = http.server.ThreadingHTTPServer(("", int(PORT)), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERT, KEY)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
