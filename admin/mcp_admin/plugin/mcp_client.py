"""An MCP client, as far as listing and calling takes. All that the server says is hostile."""

import contextlib
import itertools
import json
from typing import Any

from ..system import bounds
from ..system.config import VERSION
from ..system.pipes import Pipes, TooLong
from ..system.terminal import quote

MAX_MB = 64
MAX_PAGES, MAX_DEPTH = 10000, 100
METHOD_NOT_FOUND, UNSUPPORTED_VERSION = -32601, -32022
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

    def cause(self) -> str:
        """For a message of ours."""
        return str(self)


class ErrorAnswer(BadAnswer):
    def cause(self) -> str:
        """The server wrote this, and it must not pass for our advice."""
        quote(str(self))
        return "see above"


def count_values(message: Json) -> int:
    level: list[object] = [message]
    count = 0
    for _ in range(MAX_DEPTH):
        parts = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = list(itertools.chain.from_iterable(parts))
        count += len(level)
    if level:
        raise BadAnswer(f"it sent a message that is nested more than {MAX_DEPTH} deep")
    return count


class Session:
    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes
        self.ids = itertools.count(1)
        self.extra: Json = {}
        self.values = 0  # in all that it has sent
        self.stray_line = ""  # the first on stdout that was no message
        self.refusal: BadAnswer | None = None  # of `initialize`, while it is not known why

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
                with bounds.parsing("its answer"):
                    message = json.loads(line)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict):
                self.values += count_values(message)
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
                raise ErrorAnswer(f"it answered {method} with: {error.get('message', 'no result')}", error.get("code"))

    def begin(self) -> Json:
        """Returns what the server says of itself."""
        client = {"name": "mcp-admin", "version": VERSION}
        try:
            greeting = self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        except BadAnswer as refusal:
            return self.discover(refusal)
        self.send(method="notifications/initialized")
        return greeting

    def discover(self, refusal: BadAnswer) -> Json:
        """A refusal of `initialize` stands, unless the server speaks a revision that has none."""
        self.extra, self.refusal, greeting = {"_meta": STATELESS}, refusal, {}
        with contextlib.suppress(BadAnswer):
            greeting = self.request("server/discover")
        if "supportedVersions" not in greeting and refusal.code not in (METHOD_NOT_FOUND, UNSUPPORTED_VERSION):
            raise refusal
        self.refusal = None
        return greeting

    def page(self, kind: str, cursors: list[object]) -> tuple[list[Json], object]:
        page = self.request(f"{kind}/list", **({"cursor": cursors[-1]} if cursors else {}))
        listed = page.get(kind)
        if not isinstance(listed, list) or not all(isinstance(one, dict) and "name" in one for one in listed):
            raise BadAnswer(f"its answer to {kind}/list is no list of {kind}")
        return listed, page.get("nextCursor")

    def list_all(self, kind: str) -> list[Json]:
        """Its tools, or its prompts."""
        pages: list[list[Json]] = []
        cursors: list[object] = []
        size = 0
        while True:
            # Some servers end with an empty cursor, but some clients follow it.
            may_be_over = bool(cursors) and not cursors[-1]
            try:
                listed, cursor = self.page(kind, cursors)
            except BadAnswer as fault:
                if may_be_over or (fault.code == METHOD_NOT_FOUND and not cursors):
                    break
                raise
            if may_be_over and listed in pages:
                break
            pages.append(listed)
            size += len(json.dumps(listed))
            if cursor is None or (may_be_over and not cursor):
                break
            if cursor in cursors or size > MAX_MB << 20 or len(cursors) > MAX_PAGES:
                raise BadAnswer(f"its list of {kind} does not end")
            cursors.append(cursor)
        return [one for page in pages for one in page]
