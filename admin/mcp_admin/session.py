"""An MCP client, as far as listing and calling tools takes. All that the server says is hostile."""

import itertools
import json
from typing import Any

from .config import VERSION
from .pipes import Pipes, TooLong

MAX_MB = 64
METHOD_NOT_FOUND = -32601
# From this revision on there is no `initialize`, and each request says what it speaks.
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}

Json = dict[str, Any]


class Ended(Exception):
    """The server closed stdout."""


class BadAnswer(Exception):
    def __init__(self, text: str, code: object = None) -> None:
        super().__init__(text[:1000])
        self.code = code


class Session:
    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes
        self.ids = itertools.count(1)
        self.extra: Json = {}
        self.stray_line = ""  # the first on stdout that was no message

    def send(self, **message: object) -> None:
        self.pipes.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def receive(self) -> Json:
        while True:
            try:
                line = self.pipes.read_line(MAX_MB << 20)
            except TooLong:
                raise BadAnswer(f"it sent a message of more than {MAX_MB} MB") from None
            if line is None:
                raise Ended
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict):
                return message
            self.stray_line = self.stray_line or line[:200].decode(errors="replace").strip()

    def answer(self, request: Json) -> None:
        if "id" not in request or len(self.pipes.unsent) > 1 << 20:
            return
        if request["method"] == "ping":
            self.send(id=request["id"], result={})
        else:
            self.send(id=request["id"], error={"code": METHOD_NOT_FOUND, "message": "Method not found"})

    def request(self, method: str, **params: object) -> Json:
        number = next(self.ids)
        self.send(id=number, method=method, params={**params, **self.extra})
        while True:
            message = self.receive()
            if "method" in message:
                self.answer(message)
            elif message.get("id") == number and isinstance(message.get("result"), dict):
                return dict(message["result"])
            elif message.get("id") == number:
                error = message["error"] if isinstance(message.get("error"), dict) else {}
                raise BadAnswer(f"it answered {method} with: {error.get('message', 'no result')}", error.get("code"))

    def begin(self) -> BadAnswer | None:
        """Returns its refusal of `initialize`, which matters only if the newer way fails too."""
        client = {"name": "mcp-admin", "version": VERSION}
        try:
            self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        except BadAnswer as refusal:
            self.extra = {"_meta": STATELESS}
            return refusal
        self.send(method="notifications/initialized")
        return None

    def pages_of_tools(self) -> dict[str, Json]:
        tools: dict[str, Json] = {}
        cursors: list[object] = []
        size = 0
        while True:
            page = self.request("tools/list", **({"cursor": cursors[-1]} if cursors else {}))
            listed = page.get("tools")
            if not isinstance(listed, list) or not all(isinstance(one, dict) and "name" in one for one in listed):
                raise BadAnswer("its answer to tools/list is no list of tools")
            tools.update({str(tool["name"]): tool for tool in listed})
            size += len(json.dumps(page))
            if not page.get("nextCursor"):
                return tools
            if page["nextCursor"] in cursors or size > MAX_MB << 20 or len(cursors) > 10000:
                raise BadAnswer("its list of tools does not end")
            cursors.append(page["nextCursor"])

    def list_tools(self) -> dict[str, Json]:
        refusal = self.begin()
        try:
            return self.pages_of_tools()
        except BadAnswer as fault:
            if fault.code == METHOD_NOT_FOUND:  # a server may have only resources or prompts
                return {}
            raise refusal or fault from None
